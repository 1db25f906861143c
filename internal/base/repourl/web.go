package repourl

import (
	"net/url"
	"strings"
)

// CommitPages is the address under which a git host shows a repo's commits, each by its ID. It is "" for a repo that
// no host serves.
func CommitPages(raw string) string {
	u, err := parse(strings.TrimSuffix(strings.TrimRight(raw, "/"), ".git"))
	if err != nil || u.Host == "" {
		return ""
	}
	web := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path + "/commit/"}
	switch u.Scheme {
	case "ssh":
		web.Scheme, web.Host = "https", u.Hostname()
	case "http", "https":
	default:
		return ""
	}
	if web.Host == "bitbucket.org" {
		web.Path = u.Path + "/commits/"
	}
	return web.String()
}
