package expand

import (
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

// changeFinder finds what the ApplicationSet controller would drop or change. It decodes a reply's numbers as
// float64, applies templatePatch as a strategic merge patch, and deletes an Application without asking.
type changeFinder struct {
	findings diag.List
	// object is the place cited for a value that no file set.
	object diag.Pos
	// seen keeps a value that a thousand clusters share from being reported for each.
	seen map[diag.Pos]bool
}

func (r *run) checkForApplicationSet() {
	if r.scope.ForApplicationSet {
		r.findings = append(r.findings, changedByApplicationSet(r.result.Objects)...)
	}
	if r.lendsDetails {
		r.result.Apps = nil
		for _, p := range r.result.Placements {
			p.Detail = nil
		}
	}
}

// changedByApplicationSet reports what would not reach Argo CD as it is printed. The objects have their details.
func changedByApplicationSet(objects []Object) diag.List {
	c := &changeFinder{seen: map[diag.Pos]bool{}}
	for _, object := range objects {
		c.object = object.At
		if object.Placement == nil || object.Placement.IsEnvironment {
			what := "the fleet's " + object.Kind + " " + strconv.Quote(object.Name)
			c.refuse(object.At, what, "it makes only the Applications of apps",
				"set the parameter kinds to applications, and deliver the fleet's objects with a root or with `render --kinds`")
			continue
		}
		application := object.Placement.Detail.Application
		c.checkValues(application.Node())
		c.checkDeletion(application.Metadata())
		if !object.Placement.Patched {
			continue
		}
		if twin := keys.Spec.CaseTwin(application.Spec().Node()); twin != nil {
			c.refuse(twin.KeyPos(), "a key in the wrong case", "it would be read as the field of that name, or dropped",
				"spell it as Argo CD does")
		}
	}
	return c.findings
}

func (c *changeFinder) refuse(at diag.Pos, what, why, hint string) {
	if at = at.Or(c.object); !c.seen[at] {
		c.seen[at] = true
		c.findings.Add(diag.NotForApplicationSet, at, "%s cannot pass through an ApplicationSet: %s", what, why).
			WithHint("%s", hint)
	}
}

func (c *changeFinder) checkValues(n *jsondoc.Node) {
	const asText = "move it to a values file or into the string helm.values"
	if n.Kind == jsondoc.Number && !survivesFloat64(n.Text) {
		c.refuse(n.At, "the number "+n.Text, "it would be rounded", "write it in quotes, or "+asText)
	}
	for _, m := range n.Members {
		switch {
		case m.Value.Kind == jsondoc.Null && m.Value.At.File == nil: // ours, and meant to drop the key
		case n.Kind == jsondoc.Object && m.Value.Kind == jsondoc.Null:
			c.refuse(m.Value.At, "null", "templatePatch drops its key", asText)
		case m.Key == "$patch":
			c.refuse(m.Value.KeyPos(), `the key "$patch"`, "templatePatch drops the object that holds it", asText)
		default:
			c.checkValues(m.Value)
		}
	}
}

// survivesFloat64 is strict only with whole numbers: Kubernetes stores any other as a float64 too.
func survivesFloat64(number string) bool {
	value, err := strconv.ParseFloat(number, 64)
	return err == nil && (strings.ContainsAny(number, ".eE") || strconv.FormatFloat(value, 'f', -1, 64) == number)
}

// checkDeletion refuses a guard that only a root would honour, where workloads go with the Application.
func (c *changeFinder) checkDeletion(metadata *argo.Metadata) {
	if metadata.Finalizers() == nil {
		return
	}
	options := metadata.Annotations().Get(names.SyncOptionsAnnotation)
	for _, option := range argo.SplitSyncOptions(options.Str()) {
		switch option {
		case "Prune=confirm", "Prune=false", "Delete=confirm", "Delete=false":
			c.refuse(options.At, option, "it would delete the Application and its workloads at once",
				`set "onRemove" to "keep", or use the sidecar`)
		}
	}
}
