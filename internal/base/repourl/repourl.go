// Package repourl compares and cleans the URLs of git repos and chart registries.
package repourl

import (
	"net/url"
	"path"
	"regexp"
	"strings"
)

var scpForm = regexp.MustCompile(`^([^/:@]+@)([^/:]+):(.*)$`)

// parse reads a URL, taking git's scp form as ssh.
func parse(raw string) (*url.URL, error) {
	if m := scpForm.FindStringSubmatch(raw); m != nil {
		raw = "ssh://" + m[1] + m[2] + "/" + strings.TrimPrefix(m[3], "/")
	}
	return url.Parse(raw)
}

// Key is equal for every spelling of one repo: case, ".git", a trailing slash,
// and the SSH and HTTPS forms of one host and path. It is for comparing, never for printing.
func Key(raw string) string {
	raw = strings.TrimRight(strings.ToLower(strings.TrimSpace(raw)), "/")
	raw = strings.TrimSuffix(raw, ".git")
	u, err := parse(raw)
	if err != nil || u.Host == "" {
		return raw
	}
	switch u.Scheme {
	case "ssh": // an SSH port says nothing of the HTTPS one
		return u.Hostname() + u.Path
	case "https":
		return strings.TrimSuffix(u.Host, ":443") + u.Path
	}
	return u.Scheme + "://" + u.Host + u.Path
}

// Same reports whether two URLs name one repo.
func Same(a, b string) bool { return a == b || Key(a) == Key(b) }

// Name is the last element of the repo's path, without ".git".
func Name(raw string) string {
	raw = strings.TrimSuffix(strings.TrimRight(raw, "/"), ".git")
	return path.Base(raw[strings.LastIndex(raw, ":")+1:])
}
