package serve

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"unicode"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// token is a secret from the environment, or from a file that is read at each use so that it can rotate.
type token struct {
	name, fixed, file string
	required          bool
}

func (t token) read() (string, error) {
	text := t.fixed
	if t.file != "" {
		data, err := os.ReadFile(t.file)
		if err == nil {
			data, err = jsondoc.Decode(data)
		}
		if err != nil {
			return "", fmt.Errorf("%s_FILE: %w", t.name, err)
		}
		text = string(data)
	}
	switch text = strings.TrimSpace(text); {
	case text == "" && t.required:
		return "", fmt.Errorf("there is no token: set %s, or %[1]s_FILE to a file that holds one", t.name)
	case strings.ContainsFunc(text, unicode.IsControl):
		return "", fmt.Errorf("%s: a token is one line of text", t.name)
	}
	return text, nil
}

// secrets are the tokens as they stand for one call.
type secrets struct{ auth, pat string }

func (s *Settings) secrets() (current secrets, err error) {
	if current.auth, err = s.authToken.read(); err == nil {
		current.pat, err = s.patToken.read()
	}
	return current, err
}

// admits compares digests, so that not even the token's length shows in the time taken.
func (s secrets) admits(r *http.Request) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(s.auth))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

// basicCredentials name the user that GitHub wants for an app's token. A personal token goes with any name.
func (s secrets) basicCredentials() string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + s.pat))
}

// hide masks the tokens in text from outside: a git server may repeat what it was sent.
func (s secrets) hide(text string) string {
	for _, secret := range []string{s.basicCredentials(), s.pat, s.auth} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}
