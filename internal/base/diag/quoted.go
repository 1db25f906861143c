package diag

import (
	"regexp"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
)

// quoting matches the errors in which the YAML parsers, Kustomize and Go's templates quote their input.
// The groups are the words around it.
var quoting = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, pattern := range []string{
		`(anchor )'[^']*'( referenced| value contains)`,
		"(cannot (?:decode|unmarshal) )!\\S* `.*`( as a | into )",
		"(with config: )`.*`(: )",
		`(\[patch: )"(?:[^"\\]|\\.)*"(\])`,
		`(Json6902Transformer.*decoding |StrategicMergeTransformer.*open )[^\n]*[\n{].*(: )`,
		`(line )\[[\d ]*\]( has invalid utf8 bytes).*`,
		`(invalid map key: |unsupported map key |invalid Yaml document separator: |literal sources? |must specify a target for patch |range can't iterate over ).*()`,
	} {
		all = append(all, regexp.MustCompile("(?s)"+pattern))
	}
	return all
})

// HideQuoted is an error's text without the input that it quotes, which may be a secret, and without credentials.
func HideQuoted(err error) string {
	message := repourl.Redact(err.Error())
	for _, quote := range quoting() {
		message = quote.ReplaceAllString(message, "$1(hidden)$2")
	}
	return message
}
