package repourl

import (
	"regexp"
	"strings"
	"sync"
)

// secretForms match as text, since a password often holds characters that url.Parse refuses.
// Each has three groups: what leads up to the secret, the secret, and what follows it.
var secretForms = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		// After a scheme: a token, or a user and a password, which unlike a port is more than digits up to a slash.
		regexp.MustCompile(`([a-zA-Z][a-zA-Z0-9+.-]*:(?://|\\/\\/))([^/\s"]*|[^/\s":\[]*:(?:/|[0-9]*[^\s"0-9/])[^\s"]*)(@)`),
		// A registry has no scheme. A dot in the host tells it from an image's digest, and no leading star from a glob.
		regexp.MustCompile(`(^|[\s"])([^\s"/:@]+:[^\s"/*][^\s"/]*)(@[\w-]+\.)`),
		regexp.MustCompile(`(?i)([?&][\w-]*(?:token|password|secret|signature|api_?key)=)([^\s"&]+)()`),
	}
})

// replaceCredentials rewrites each secret in text. The function is told what follows the secret.
func replaceCredentials(text string, with func(secret, after string) string) string {
	if !strings.ContainsAny(text, "@?") {
		return text
	}
	for _, form := range secretForms() {
		text = form.ReplaceAllStringFunc(text, func(match string) string {
			m := form.FindStringSubmatch(match)
			before, secret, after := m[1], m[2], m[3]
			if after == "@" && !strings.Contains(secret, ":") && isAccountName(text, match, before, secret) {
				return match
			}
			return before + with(secret, after)
		})
	}
	return text
}

// isAccountName knows the URLs in which a bare user is no token: SSH, and the clone URLs that Azure DevOps and
// Bitbucket hand out.
func isAccountName(text, match, scheme, user string) bool {
	return strings.Contains(strings.ToLower(scheme), "ssh") ||
		strings.Contains(text, match+"dev.azure.com/"+user+"/") || strings.Contains(text, match+"bitbucket.org/")
}

// WithoutCredentials drops a password or token from a URL.
func WithoutCredentials(raw string) string {
	return replaceCredentials(raw, func(_, after string) string { return strings.TrimPrefix(after, "@") })
}

// HasCredentials reports whether a URL carries a password or token.
func HasCredentials(raw string) bool { return WithoutCredentials(raw) != raw }

// Redact masks the credentials of every URL in text and keeps its length, so that columns still hold.
func Redact(text string) string {
	return replaceCredentials(text, func(secret, after string) string {
		return strings.Repeat("*", len([]rune(secret))) + after
	})
}
