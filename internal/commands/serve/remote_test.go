package serve

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

func settingsOf(t *testing.T, given env) *Settings {
	given["AUTH_TOKEN"] = authToken
	settings, err := ReadSettings(func(name string) string { return given[name] })
	must(t, err)
	return settings
}

// These two tests only decide; they run no git.
func TestWhichReposAreTaken(t *testing.T) {
	const taken, bad, forbidden = 0, http.StatusBadRequest, http.StatusForbidden
	for allowed, repos := range map[string]map[string]int{
		"": {
			"https://git.example.com/a/b.git": taken, "git@git.example.com:a/b": taken, "ssh://git@git.example.com:2222/a": taken,
			"https://[::1]:8443/a": taken, "https://git.example.com/My%20Project/_git/a": taken,
			"http://git.example.com/a": forbidden, "file:///srv/a": forbidden, "git://git.example.com/a": forbidden,
			"/srv/a": bad, "../a": bad, "file:a": bad, "ext::false": bad, "-a": bad, "ftp://git.example.com/a": bad, "HTTPS://git.example.com/a": bad,
			"ssh://-a/b": bad, "git@-a:b": bad, "https://me:secret@git.example.com/a": bad, "https://secret@git.example.com/a": bad,
			"https://git.example.com/a b": bad, "https://git.example.com/a?b": bad, "https:///a": bad,
		},
		"*": {"https://git.example.com/a/b": taken, "file:///srv/a": forbidden, "http://git.example.com/a": forbidden},
		"https://git.example.com/{a,b}/*, git@git.example.com:a/**, file:///srv/*, https://*.example.org/c.git": {
			"https://git.example.com/a/x.git": taken, "https://GIT.example.com/B/x/": taken, "https://git.example.com/c/x": forbidden,
			"https://git.example.com/a/x/y": forbidden, "http://git.example.com/a/x": forbidden,
			"ssh://git@git.example.com/a/x/y": taken, "git@git.example.com:b/x": forbidden, "git@git.example.com:a/../b/x": bad,
			"https://git.example.com/a/%2e%2e": bad, "https://git.example.com/a/x%2Fy": bad, `https://git.example.com/a/x\y`: bad,
			"file:///srv/a": taken, "file:///srv/../etc": bad, "file:///etc/a": forbidden,
			"https://git.example.org/c": taken, "https://a.test/.example.org/c": forbidden, "https://a.test#.example.org/c": bad,
		},
	} {
		settings := settingsOf(t, env{"ALLOWED_REPOS": allowed})
		for repo, want := range repos {
			got := taken
			if _, err := settings.remote(repo, secrets{}); err != nil {
				if got = asRefusal(err).status; strings.Contains(err.Error(), "secret") {
					t.Errorf("the message repeats a secret: %v", err)
				}
			}
			if got != want {
				t.Errorf("%s under %q: status %d, want %d", repo, allowed, got, want)
			}
		}
	}
}

func TestWhichReposGetTheToken(t *testing.T) {
	current := secrets{pat: patToken}
	for hosts, repos := range map[string]map[string]bool{
		"": {"https://github.com/a/b": true, "https://GitHub.com:443/a/b": true, "https://github.com.example.com/a": false, "git@github.com:a/b": false},
		"Git.example.com, other.example.com:8443": {
			"https://git.example.com/a": true, "https://other.example.com:8443/a": true, "https://github.com/a/b": false,
			"https://git.example.com:8443/a": false, "https://other.example.com/a": false, "https://a.git.example.com/a": false,
		},
	} {
		for repo, want := range repos {
			r, err := settingsOf(t, env{"PAT_HOSTS": hosts}).remote(repo, current)
			must(t, err)
			if got := strings.Contains(fmt.Sprint(r.git.Env), current.basicCredentials()); got != want {
				t.Errorf("%s under %q: gets the token: %v", repo, hosts, got)
			}
		}
	}
}

// demandToken returns the count of requests that carried any credentials.
func (h *host) demandToken(token string) *atomic.Int64 {
	var authorised atomic.Int64
	h.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		_, password, given := r.BasicAuth()
		if given {
			authorised.Add(1)
		}
		if password != token {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		}
		return password != token
	})
	return &authorised
}

func TestTheTokenGoesOnlyToItsHostsOverHTTPS(t *testing.T) {
	listed, other, plain := newHost(t, httptest.NewTLSServer, webApp("")), newHost(t, httptest.NewTLSServer, nil), newHost(t, httptest.NewServer, nil)
	s := startService(t, env{"PAT_TOKEN": patToken, "PAT_HOSTS": listed.address + "," + plain.address})
	listed.demandToken(patToken)
	s.call(inputs{"repo": listed.url}).want(t, http.StatusOK, "web-prod")
	for _, h := range []*host{other, plain} {
		authorised := h.demandToken(patToken)
		s.call(inputs{"repo": h.url}).want(t, http.StatusBadGateway, "wants credentials", "PAT_TOKEN was not sent")
		if authorised.Load() != 0 {
			t.Errorf("%s got the token", h.url)
		}
	}
}

func TestRedirects(t *testing.T) {
	moved, target := newHost(t, httptest.NewTLSServer, nil), newHost(t, httptest.NewTLSServer, webApp(""))
	moved.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, "https://"+target.address+r.URL.RequestURI(), http.StatusMovedPermanently)
		return true
	})
	for _, settings := range []env{{"ALLOWED_REPOS": "", "PAT_TOKEN": patToken, "PAT_HOSTS": moved.address}, {"ALLOWED_REPOS": moved.url}} {
		s := startService(t, settings)
		for _, revision := range []string{"main", target.Git("rev-parse", "HEAD")} {
			s.call(inputs{"repo": moved.url, "revision": revision}).want(t, http.StatusBadGateway, "redirects are not followed")
		}
	}
	if asked := target.contacts.Load(); asked != 0 {
		t.Errorf("the redirect was followed %d times", asked)
	}
	startService(t, env{"ALLOWED_REPOS": ""}).call(inputs{"repo": moved.url}).want(t, http.StatusOK, "web-prod")
}

func TestTokensShowNowhere(t *testing.T) {
	h := newHost(t, httptest.NewTLSServer, webApp(""))
	trace := filepath.Join(t.TempDir(), "trace") // git writes each process's arguments here, with these variables
	t.Setenv("GIT_TRACE2_EVENT", trace)
	t.Setenv("GIT_TRACE2_ENV_VARS", "AUTH_TOKEN,PAT_TOKEN")
	t.Setenv("AUTH_TOKEN", authToken)
	t.Setenv("PAT_TOKEN", patToken)
	s := startService(t, env{"PAT_TOKEN": patToken, "PAT_HOSTS": h.address})
	shown := s.call(inputs{"repo": h.url}).want(t, http.StatusOK).body
	h.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		_, password, _ := r.BasicAuth()
		http.Error(w, "refused "+password+" in "+r.Header.Get("Authorization"), http.StatusForbidden)
		return true
	})
	shown += s.call(inputs{"repo": h.url}).want(t, http.StatusBadGateway, "refused … in Basic …").body
	shown += s.call(inputs{"repo": h.url, authToken: "a"}).want(t, http.StatusBadRequest).body
	shown += s.call(inputs{"repo": "https://me:in-url@" + h.address + "/config.git"}).want(t, http.StatusBadRequest, "credentials").body
	shown += s.send(http.MethodGet, "/metrics", "", "").want(t, http.StatusOK).body + s.logged()
	traced, err := os.ReadFile(trace)
	must(t, err)
	stored, err := os.ReadFile(filepath.Join(s.dir, cacheFolder, "1", "repo", "config"))
	must(t, err)
	if shown += string(traced) + string(stored); !strings.Contains(shown, "--depth=1") {
		t.Fatal("git's arguments were not traced")
	}
	for _, secret := range []string{authToken, patToken, secrets{pat: patToken}.basicCredentials(), "in-url"} {
		if strings.Contains(shown, secret) {
			t.Errorf("%s shows in:\n%s", secret, shown)
		}
	}
}

func TestTheOperatorsGitSettingsStay(t *testing.T) {
	h := newHost(t, httptest.NewServer, webApp(""))
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "http.extraHeader")
	t.Setenv("GIT_CONFIG_VALUE_0", "Authorization: Basic "+secrets{pat: "theirs"}.basicCredentials())
	h.demandToken("theirs")
	startService(t, env{"GIT_CONFIG_COUNT": "1"}).call(inputs{"repo": h.url}).want(t, http.StatusOK)
}

func TestTokensRotate(t *testing.T) {
	h, dir := newHost(t, httptest.NewTLSServer, webApp("")), t.TempDir()
	write := func(name, text string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	write("auth", "\ufeffold\r\n")
	write("pat", "pat-old\n")
	s := startService(t, env{
		"AUTH_TOKEN": "", "AUTH_TOKEN_FILE": filepath.Join(dir, "auth"), "PAT_TOKEN_FILE": filepath.Join(dir, "pat"), "PAT_HOSTS": h.address,
	})
	given := inputs{"repo": h.url}
	h.demandToken("pat-old")
	s.callAs("bearer old", given).want(t, http.StatusOK)
	for _, wrong := range []string{"", "old", "Bearer", "Bearer ol", "Bearer older", "Basic old"} {
		s.callAs(wrong, given).want(t, http.StatusUnauthorized)
	}
	write("auth", "fresh")
	h.demandToken("pat-fresh")
	s.callAs("Bearer old", given).want(t, http.StatusUnauthorized)
	s.callAs("Bearer fresh", given).want(t, http.StatusBadGateway, "refuses those in PAT_TOKEN")
	write("pat", "pat-fresh")
	s.callAs("Bearer fresh", given).want(t, http.StatusOK)
	write("auth", "")
	s.callAs("Bearer ", given).want(t, http.StatusInternalServerError, "cannot read its tokens")
}

// A shell stands in for ssh, and runs git's command here.
func TestSSHUsesTheOperatorsCommand(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit(webApp(""))
	t.Setenv("GIT_SSH_VARIANT", "simple")
	t.Setenv("GIT_SSH_COMMAND", `sh -c 'test "$0" = git@127.0.0.1 && eval "$1"'`)
	s := startService(t, env{"ALLOWED_REPOS": ""})
	for _, url := range []string{"git@127.0.0.1:" + repo.Dir, "ssh://git@127.0.0.1" + repo.Dir} {
		s.call(inputs{"repo": url}).want(t, http.StatusOK, `"repoURL":"`+url+`"`)
	}
}
