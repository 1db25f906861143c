package importer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

var passwordKey = regexp.MustCompile(`(?i)(password|passwd|token|(api|access|private)_?key|client_?secret)$`)

// warnOfPasswords names what may never have been in git, and would be with the files. They must have it, or the
// Applications would change.
func (im *importer) warnOfPasswords(applications []*application) {
	for _, a := range applications {
		var keys []string
		for _, source := range a.authored.Spec().AllSources() {
			values, _ := argo.ParseValuesDocument([]byte(source.Helm().Values().Str())) // Helm reports that
			keys = slices.Concat(keys, passwordsIn("", source.Node()), passwordsIn("", values))
		}
		if keys != nil {
			const mostNamed = 5
			im.caveat(a.place, "the Application %q seems to hold a password, which is copied into its file: %s", a.name,
				text.Printable(text.Some(slices.Compact(keys), mostNamed))).
				WithHint("before you commit, move it into a Secret and import again")
		}
	}
}

func passwordsIn(key string, n *jsondoc.Node) (keys []string) {
	if pair := (*argo.HelmParameter)(n); pair.Name() != nil && pair.Value() != nil { // or a variable, which looks alike
		key, n = pair.Name().Text, pair.Value()
	}
	isReference := strings.ContainsAny(n.Str(), "$<{") || strings.Contains(n.Str(), "vault:")
	isSwitch := n.Str() == "" || n.Str() == "true" || n.Str() == "false"
	if n.Is(jsondoc.String) && passwordKey.MatchString(key) && !isReference && !isSwitch {
		return []string{key}
	}
	for name, member := range n.All() {
		keys = append(keys, passwordsIn(name, member)...)
	}
	return keys
}
