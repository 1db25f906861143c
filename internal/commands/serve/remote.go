package serve

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/gobwas/glob"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
	"github.com/argocd-fanout/argocd-fanout/internal/core/policy"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// remote is a repo that may be read, and the way to run git for it.
type remote struct {
	url, host string
	git       gitrepo.Git
	// authorization is the header with the token, if this repo gets it.
	authorization string
	// advice says what this service's settings may have to do with a failure to reach it.
	advice string
}

// remote decides whether a repo may be read, and whether it gets the token.
func (s *Settings) remote(raw string, current secrets) (*remote, error) {
	address, err := parseRepo(raw)
	if err != nil {
		return nil, err
	}
	if err := s.allowedRepos.check(raw, address.Scheme); err != nil {
		return nil, err
	}
	r := &remote{url: raw, host: httpsHost(address.Host)}
	// One pack takes less disk than loose objects, and keeps its deltas.
	config := [][2]string{{"fetch.unpackLimit", "1"}}
	getsToken := current.pat != "" && address.Scheme == "https" && slices.Contains(s.patHosts, httpsHost(address.Host))
	if getsToken {
		r.authorization = "Basic " + current.basicCredentials()
		forThisHost := "http.https://" + address.Host + "/.extraHeader"
		config = append(config, [2]string{forThisHost, "Authorization: " + r.authorization})
	} else if current.pat != "" && strings.HasPrefix(address.Scheme, "http") {
		r.advice = "PAT_TOKEN was not sent: it goes only to the hosts in PAT_HOSTS, over HTTPS"
	}
	if getsToken || s.allowedRepos != nil {
		// Git would repeat the header to the new place, which nothing has checked.
		config = append(config, [2]string{"http.followRedirects", "false"})
	}
	r.git = s.git(address.Scheme, config)
	return r, nil
}

// git passes its settings through the environment, where other users cannot read them.
func (s *Settings) git(scheme string, config [][2]string) gitrepo.Git {
	env := []string{
		"AUTH_TOKEN=", "PAT_TOKEN=", "GIT_ALLOW_PROTOCOL=https:ssh:" + scheme,
		fmt.Sprintf("GIT_CONFIG_COUNT=%d", s.inheritedConfig+len(config)),
	}
	for i, entry := range config {
		n := s.inheritedConfig + i
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, entry[0]),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, entry[1]))
	}
	// A file just over the limit of an app file still gets the finding that says so.
	return gitrepo.Git{Env: env, Timeout: s.timeout, MaxFileBytes: 4 * jsondoc.MaxBytes}
}

// failed explains an error of git's, or returns nil for none.
func (r *remote) failed(err error) error {
	refused, is := errors.AsType[*gitrepo.Error](err)
	switch {
	case !is:
		return err
	case strings.Contains(refused.Stderr, "returned error: 30"):
		return refuse(http.StatusBadGateway, "%v\nredirects are not followed with PAT_TOKEN or ALLOWED_REPOS: "+
			"give the repo's exact URL, which may end in .git", err)
	case strings.Contains(refused.Stderr, "could not read Username"):
		return refuse(http.StatusBadGateway, "%s wants credentials, or refuses those in PAT_TOKEN\n%s", r.url, r.advice)
	}
	steady := refuse(http.StatusBadGateway, "%s", r.withoutWhatVaries(err.Error()))
	steady.logged = err.Error()
	return steady
}

// numbered matches a length of time, and a word with a digit in it.
var numbered = regexp.MustCompile(`\d+ ms\b|\S*\d\S*`)

// withoutWhatVaries takes request ids, times and the like out of a host's words. Argo CD writes each new message
// into the ApplicationSet, and that makes it call again.
func (r *remote) withoutWhatVaries(message string) string {
	name, _, _ := strings.Cut(r.host, ":")
	return numbered.ReplaceAllStringFunc(message, func(word string) string {
		isStatus := len(strings.Trim(word, ".,:()")) == len("404")
		if isStatus || strings.Contains(strings.ToLower(word), name) {
			return word
		}
		return "…"
	})
}

func httpsHost(host string) string { return strings.TrimSuffix(strings.ToLower(host), ":443") }

// parseRepo takes only URLs that git, a server and a glob all read the same way.
func parseRepo(raw string) (*url.URL, error) {
	if repourl.HasCredentials(raw) {
		return nil, refuse(http.StatusBadRequest,
			"the repo's URL holds credentials; remove them, and set PAT_TOKEN on the generator")
	}
	address, err := url.Parse(withScheme(raw))
	if err != nil || gitrepo.CheckURL(raw) != nil || strings.ContainsFunc(raw, unicode.IsSpace) ||
		!isPlain(raw, address) {
		return nil, refuse(http.StatusBadRequest,
			"%q is not the URL of a git repo; write it as https://HOST/PATH or USER@HOST:PATH", raw)
	}
	return address, nil
}

func isPlain(raw string, address *url.URL) bool {
	hidesPath := strings.ContainsAny(raw, "?#") || strings.Contains(strings.ToLower(raw), "%2f") ||
		strings.Contains(address.Path, `\`) || strings.Contains(address.Path+"/", "/../")
	// Git decodes an SSH URL before it looks for the host, and ssh would take a leading dash for an option.
	user := address.User.Username()
	hidesHost := strings.HasPrefix(address.Host, "-") || strings.HasPrefix(user, "-") || strings.ContainsAny(user, "@[")
	knownScheme := slices.Contains([]string{"https", "ssh", "http", "git", "file"}, address.Scheme) &&
		strings.HasPrefix(withScheme(raw), address.Scheme+"://")
	return !hidesPath && !hidesHost && knownScheme && (address.Host != "" || address.Scheme == "file")
}

// withScheme writes git's short form USER@HOST:PATH as an ssh:// URL.
func withScheme(raw string) string {
	login, path, found := strings.Cut(raw, ":")
	if found && strings.Contains(login, "@") && !strings.Contains(login, "/") {
		return "ssh://" + login + "/" + strings.TrimPrefix(path, "/")
	}
	return raw
}

// allowList is ALLOWED_REPOS. Nil allows every repo over HTTPS or SSH.
type allowList []allowed

type allowed struct {
	text string
	glob glob.Glob
}

func comparableRepo(text string) string {
	return strings.TrimSuffix(strings.TrimRight(strings.ToLower(withScheme(text)), "/"), ".git")
}

func parseAllowList(setting string) (allowList, error) {
	var list allowList
	for _, written := range params.SplitList(setting) {
		text := comparableRepo(written)
		if text == "*" { // as in an AppProject
			text = "**"
		}
		compiled, err := policy.CompileGlob(text, '/')
		if err != nil || strings.HasPrefix(text, "!") {
			return nil, fmt.Errorf("ALLOWED_REPOS: %q is not a glob of repos to allow, such as https://github.com/example/*", written)
		}
		list = append(list, allowed{text, compiled})
	}
	if list == nil && strings.TrimSpace(setting) != "" {
		return nil, fmt.Errorf("ALLOWED_REPOS is %q, which lists nothing; unset it to allow any HTTPS or SSH repo",
			setting)
	}
	return list, nil
}

func (l allowList) check(raw, scheme string) error {
	secure := scheme == "https" || scheme == "ssh"
	covers := func(a allowed) bool {
		return a.glob.Match(comparableRepo(raw)) && (secure || strings.HasPrefix(a.text, scheme+"://"))
	}
	switch {
	case l == nil && secure, slices.ContainsFunc(l, covers):
		return nil
	case secure:
		return refuse(http.StatusForbidden,
			"ALLOWED_REPOS does not list %s; in a glob, * stops at a slash and ** does not", raw)
	}
	return refuse(http.StatusForbidden,
		"%s is neither HTTPS nor SSH, so it needs an entry in ALLOWED_REPOS that starts with %s://", raw, scheme)
}
