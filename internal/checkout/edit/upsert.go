package edit

import (
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

// Upsert merges settings into the object at a path. Each of unset is a dotted key, such as "labels.env",
// under which only what the settings give stays.
func Upsert(
	document *jsonedit.Document, at jsonedit.Path, t *keys.Type, settings jsonedit.Value, unset []string,
) error {
	document.Set(at, settings)
	for _, dotted := range unset {
		below, err := pathIn(t, dotted)
		if err != nil {
			return err
		}
		if !document.Has(at.Join(below)) {
			continue
		}
		document.Replace(at.Join(below), settings.At(below))
		deleteEmptyAbove(document, at, below)
	}
	return nil
}

// pathIn reads a dotted key. A name in a map takes all the rest, since labels have dots.
func pathIn(t *keys.Type, dotted string) (jsonedit.Path, error) {
	var at jsonedit.Path
	for rest, more := dotted, true; more; {
		if t.Keys == nil && len(at) > 0 && t.Kind == keys.Layer.Kind {
			return at.Name(rest), nil
		}
		var name string
		name, rest, more = strings.Cut(rest, ".")
		key := t.Lookup(name)
		if key == nil {
			return nil, Refuse("there is no key %q to unset", dotted).WithHint("%s", diag.Suggest(name, t.Names()))
		}
		at, t = at.Key(name), key.Type
	}
	return at, nil
}

func deleteEmptyAbove(document *jsonedit.Document, top, below jsonedit.Path) {
	for n := len(below) - 1; n > 0; n-- {
		document.DeleteIfEmpty(top.Join(below[:n]))
	}
}
