package workload

import (
	"regexp"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
)

// quoting matches the errors in which the YAML parsers, Kustomize and Go's templates quote their input. The groups are the words around it.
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

// redacted hides the credentials in any URL that an error quotes, and quoted input, which may be a secret.
type redacted struct{ error }

func (e redacted) Error() string {
	text := repourl.Redact(e.error.Error())
	for _, quote := range quoting() {
		text = quote.ReplaceAllString(text, "$1(hidden)$2")
	}
	return text
}

func (e redacted) Unwrap() error { return e.error }
