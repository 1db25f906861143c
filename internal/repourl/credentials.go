package repourl

import (
	"regexp"
	"strings"
)

// userinfo is matched as text, since a password often holds characters that url.Parse refuses.
var userinfo = regexp.MustCompile(`([a-zA-Z][a-zA-Z0-9+.-]*:(?://|\\/\\/))([^/\s"]*|[^/\s":]*:[^\s"0-9][^\s"]*)@`)

// replaceCredentials rewrites each secret userinfo in text. A bare SSH user is no secret.
func replaceCredentials(text string, with func(secret string) string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return userinfo.ReplaceAllStringFunc(text, func(match string) string {
		m := userinfo.FindStringSubmatch(match)
		scheme, user := m[1], m[2]
		if !strings.Contains(user, ":") && (strings.Contains(strings.ToLower(scheme), "ssh") || isAccountName(text, match)) {
			return match
		}
		return scheme + with(user)
	})
}

// Azure DevOps and Bitbucket put an account's name before the host in the clone URLs that they hand out.
func isAccountName(text, match string) bool {
	_, user, _ := strings.Cut(strings.TrimSuffix(match, "@"), "//")
	return strings.Contains(text, match+"dev.azure.com/"+user+"/") || strings.Contains(text, match+"bitbucket.org/")
}

// WithoutCredentials drops a password or token from a URL.
func WithoutCredentials(raw string) string {
	return replaceCredentials(raw, func(string) string { return "" })
}

// HasCredentials reports whether a URL carries a password or token.
func HasCredentials(raw string) bool { return WithoutCredentials(raw) != raw }

// Redact masks the credentials of every URL in text and keeps its length, so that columns still hold.
func Redact(text string) string {
	return replaceCredentials(text, func(secret string) string {
		return strings.Repeat("*", len([]rune(secret))) + "@"
	})
}
