package policy

import (
	"net/url"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// pattern is a glob as an AppProject reads it. It uses the library, and the version, that Argo CD does.
type pattern struct {
	// text is the glob without its "!".
	text     string
	deny     bool
	compiled glob.Glob
}

func compile(n *jsondoc.Node, findings *diag.List) pattern {
	text, deny := strings.CutPrefix(n.Str(), "!")
	return compileText(n, text, deny, findings)
}

// compileRepo reads a glob of repos, in which "*" stops at a slash unless it is the whole glob.
func compileRepo(n *jsondoc.Node, findings *diag.List) pattern {
	text, deny := strings.CutPrefix(n.Str(), "!")
	if text = normalRepo(text); text == "*" && !deny {
		return compileText(n, text, deny, findings)
	}
	return compileText(n, text, deny, findings, '/')
}

func compileText(n *jsondoc.Node, text string, deny bool, findings *diag.List, separators ...rune) pattern {
	compiled, err := CompileGlob(text, separators...)
	if err != nil {
		findings.Add(diag.BadValue, n.Pos(), "%q is not a glob: %v", n.Str(), err).
			WithHint("close each [ and {, or put a backslash before it")
	}
	return pattern{text, deny, compiled}
}

// hits reports whether the glob matches, whether it allows or denies.
func (p pattern) hits(value string) bool { return p.compiled != nil && p.compiled.Match(value) }

// passes is Argo CD's match: a deny pattern passes all that it does not hit.
func (p pattern) passes(value string) bool { return p.hits(value) != p.deny }

type patterns []pattern

func compileAll(list *jsondoc.Node, with func(*jsondoc.Node, *diag.List) pattern, findings *diag.List) patterns {
	var all patterns
	for _, item := range list.All() {
		all = append(all, with(item, findings))
	}
	return all
}

// allow is a policy's rule: a value must match a plain pattern, if there is one, and no deny pattern.
// It takes several values for something that goes by several names.
func (ps patterns) allow(values ...string) bool {
	needsMatch, matched := len(ps) == 0, false
	for _, p := range ps {
		hit := slices.ContainsFunc(values, p.hits)
		if p.deny && hit {
			return false
		}
		needsMatch, matched = needsMatch || !p.deny, matched || hit
	}
	return matched || !needsMatch
}

// pass is an AppProject's rule, by which a deny pattern also allows all that it does not hit.
func (ps patterns) pass(value string) bool {
	passed := false
	for _, p := range ps {
		if p.passes(value) {
			passed = true
		} else if p.deny {
			return false
		}
	}
	return passed
}

// slashAdvice ends a hint if a glob of repos misses a URL only because its "*" stops at a slash.
func (ps patterns) slashAdvice(url string) string {
	if slices.ContainsFunc(ps, func(p pattern) bool { return p.hits(url) }) {
		return ""
	}
	for _, p := range ps {
		if loose, err := CompileGlob(p.text); err == nil && !p.deny && loose.Match(url) {
			return `; in a repo's glob "*" stops at a slash, and "**" does not`
		}
	}
	return ""
}

// normalRepo is a repo's URL as an AppProject compares it.
func normalRepo(repo string) string {
	repo = strings.ToLower(strings.TrimSpace(repo))
	user, host, found := strings.Cut(repo, "@")
	if found && host != "" && !strings.ContainsAny(user, "/:") && !strings.Contains(host, "@") {
		repo = "ssh://" + strings.Replace(repo, ":", "/", 1)
	}
	parsed, err := url.Parse(strings.TrimSuffix(repo, ".git"))
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(parsed.String(), "ssh://")
}

// CompileGlob compiles a glob of Argo CD's dialect.
func CompileGlob(text string, separators ...rune) (glob.Glob, error) {
	compiled, err := glob.Compile(text, separators...)
	if err != nil {
		return nil, err
	}
	return guarded{compiled}, nil
}

// guarded takes a panic of the library, which some odd globs cause, as no match.
type guarded struct{ glob glob.Glob }

func (g guarded) Match(text string) (matched bool) {
	defer func() { _ = recover() }()
	return g.glob.Match(text)
}
