package serve

import (
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

// passage finds what the ApplicationSet controller would drop or change. It decodes a reply's numbers as
// float64, applies templatePatch as a strategic merge patch, and deletes an Application without asking.
type passage struct {
	findings diag.List
	// object is the place cited for a value that no file set.
	object diag.Pos
	// seen keeps a value that a thousand clusters share from being reported for each.
	seen map[diag.Pos]bool
}

// CheckPassage reports what would not reach Argo CD unchanged. The objects come from a run with Scope.Details.
func CheckPassage(objects []expand.Object) diag.List {
	p := &passage{seen: map[diag.Pos]bool{}}
	for _, object := range objects {
		p.object = object.At
		if object.Placement == nil || object.Placement.IsEnvironment {
			p.refuse(object.At, "the fleet's "+object.Kind+" "+strconv.Quote(object.Name), "it makes only the Applications of apps",
				"set the parameter kinds to applications, and deliver the fleet's objects with a root or with `render --kinds`")
			continue
		}
		application := object.Placement.Detail.Application
		p.checkValues(application)
		p.checkDeletion(application.Get("metadata"))
		if object.Placement.Patched {
			p.checkCase(application.Get("spec"))
		}
	}
	return p.findings
}

func (p *passage) refuse(at diag.Pos, what, why, hint string) {
	if at = at.Or(p.object); !p.seen[at] {
		p.seen[at] = true
		p.findings.Add(diag.NotForApplicationSet, at, "%s cannot pass through an ApplicationSet: %s", what, why).WithHint("%s", hint)
	}
}

func (p *passage) checkValues(n *jsondoc.Node) {
	const asText = "move it to a values file or into the string helm.values"
	if n.Kind == jsondoc.Number && !survivesFloat64(n.Text) {
		p.refuse(n.At, "the number "+n.Text, "it would be rounded", "write it in quotes, or "+asText)
	}
	for _, m := range n.Members {
		switch {
		case n.Kind == jsondoc.Object && m.Value.Kind == jsondoc.Null:
			p.refuse(m.Value.At, "null", "templatePatch drops its key", asText)
		case m.Key == "$patch":
			p.refuse(m.Value.KeyPos(), `the key "$patch"`, "templatePatch drops the object that holds it", asText)
		default:
			p.checkValues(m.Value)
		}
	}
}

// survivesFloat64 is strict only with whole numbers: Kubernetes stores any other as a float64 too.
func survivesFloat64(number string) bool {
	value, err := strconv.ParseFloat(number, 64)
	return err == nil && (strings.ContainsAny(number, ".eE") || strconv.FormatFloat(value, 'f', -1, 64) == number)
}

// checkDeletion refuses a guard that only a root would honour, where workloads go with the Application.
func (p *passage) checkDeletion(metadata *jsondoc.Node) {
	if metadata.Get("finalizers") == nil {
		return
	}
	options := metadata.Get("annotations", names.SyncOptionsAnnotation)
	for option := range strings.SplitSeq(options.Str(), ",") {
		switch option = strings.TrimSpace(option); option {
		case "Prune=confirm", "Prune=false", "Delete=confirm", "Delete=false":
			p.refuse(options.At, option, "it would delete the Application and its workloads at once", `set "onRemove" to "keep", or use the sidecar`)
		}
	}
}

func (p *passage) checkCase(spec *jsondoc.Node) {
	if twin := keys.Spec.CaseTwin(spec); twin != nil {
		p.refuse(twin.KeyPos(), "a key in the wrong case", "it would be read as the field of that name, or dropped", "spell it as Argo CD does")
	}
}
