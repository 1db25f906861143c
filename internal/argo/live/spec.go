package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
)

// SameSpec reports whether Argo CD would make the same of two specs.
func SameSpec(a, b *argo.Spec) bool { return specDifference(a, b) == "" }

// specDifference names a field in which the live spec is not the wanted one, or is "".
func specDifference(wanted, actual *argo.Spec) string {
	d := differ(effective(wanted).Node(), effective(actual).Node(), false)
	if d == nil {
		return ""
	}
	field := strings.TrimPrefix(d.path, ".")
	// Other values may be secrets.
	if strings.HasSuffix(field, ".targetRevision") {
		return fmt.Sprintf("Argo CD still has the revision %s, not %s", cmp.Or(d.actual.Str(), "HEAD"), d.wanted.Str())
	}
	return "Argo CD still has another " + field
}

// sameComparison reports whether status.sync.comparedTo is of the wanted spec.
func sameComparison(wanted, compared *argo.Spec) bool {
	if wanted.Destination().Name() != nil && wanted.Destination().Server() == nil {
		// Argo CD 2 may fill in the server that it found for the name.
		compared = compared.WithDestination(compared.Destination().WithServer(nil))
	}
	return differ(wanted.Destination().Node(), compared.Destination().Node(), false) == nil &&
		differ(wanted.IgnoreDifferences().Node(), compared.IgnoreDifferences().Node(), false) == nil &&
		differ(sourceList(wanted), sourceList(compared), false) == nil
}

// sameSources reports whether a sync was of the wanted sources, or does not say.
// A git revision does not count: another one may have the same files.
func sameSources(wanted *argo.Spec, target *Target) bool {
	anyRevision := func(sources []*argo.Source) *jsondoc.Node {
		return jsondoc.NewList(sources...).Map(func(s *argo.Source) *argo.Source {
			if s.IsGit() {
				return s.WithTargetRevision(nil)
			}
			return s
		}).Node()
	}
	synced := target.sources()
	return len(synced) == 0 || differ(anyRevision(wanted.AllSources()), anyRevision(synced), false) == nil
}

func sourceList(spec *argo.Spec) *jsondoc.Node { return jsondoc.NewList(spec.AllSources()...).Node() }

func isAutomated(spec *argo.Spec) bool {
	automated := spec.SyncPolicy().Automated()
	return automated != nil && !automated.Enabled().IsFalse()
}

// effective gives one form to the spellings of a spec that Argo CD treats alike.
func effective(spec *argo.Spec) *argo.Spec {
	if spec.Sources().Len() > 0 {
		spec = spec.WithSource(nil)
	}
	if spec.Project().Str() == names.DefaultProject {
		spec = spec.WithProject(nil)
	}
	// An empty "automated" switches syncs on, so it must not pass for a zero value.
	var automated *argo.SyncPolicyAutomated
	if isAutomated(spec) {
		automated = spec.SyncPolicy().Automated().WithEnabled(jsondoc.NewBool(true))
	}
	return spec.WithSyncPolicy(spec.SyncPolicy().WithAutomated(automated))
}

type difference struct {
	path           string
	wanted, actual *jsondoc.Node
}

// differ finds the first difference. Argo CD drops and adds zero values as it rewrites an object, so those count as
// absent, except in a chart's values, where exact is set.
func differ(wanted, actual *jsondoc.Node, exact bool) *difference {
	if !exact && isZero(wanted) && isZero(actual) {
		return nil
	}
	if wanted == nil || actual == nil || wanted.Kind != actual.Kind ||
		wanted.Is(jsondoc.Array) && wanted.Len() != actual.Len() {
		return &difference{wanted: wanted, actual: actual}
	}
	switch wanted.Kind {
	case jsondoc.Array:
		for i, item := range wanted.Members {
			if d := differ(item.Value, actual.Members[i].Value, exact); d != nil {
				d.path = fmt.Sprintf("[%d]%s", i, d.path)
				return d
			}
		}
	case jsondoc.Object:
		for _, m := range slices.Concat(wanted.Members, actual.Members) {
			if d := differAt(m, wanted, actual, exact); d != nil {
				d.path = "." + m.Key + d.path
				return d
			}
		}
	default:
		if wanted.Text != actual.Text && !jsondoc.SameNumber(wanted, actual) {
			return &difference{wanted: wanted, actual: actual}
		}
	}
	return nil
}

// differAt compares one member of either object, and passes over the second sight of a key that both have.
func differAt(m jsondoc.Member, wanted, actual *jsondoc.Node, exact bool) *difference {
	w, a := wanted.Raw(m.Key), actual.Raw(m.Key)
	if w != nil && w != m.Value {
		return nil
	}
	switch {
	case exact:
	case m.Key == "repoURL" && repourl.Same(w.Str(), a.Str()): // each clone spells its origin in its own way
		return nil
	case m.Key == "string" && (*argo.PluginParameter)(wanted).Name().Str() == names.SourcesParameter:
		w, a = parsedOr(w), parsedOr(a)
	}
	return differ(w, a, exact || m.Key == valuesObject && w.Len()+a.Len() > 0)
}

// parsedOr is the JSON that a string holds, or else the string.
func parsedOr(text *jsondoc.Node) *jsondoc.Node {
	if parsed, err := jsondoc.FromJSON([]byte(text.Str())); err == nil {
		return parsed
	}
	return text
}

const valuesObject = "valuesObject"

func isZero(n *jsondoc.Node) bool {
	switch {
	case n.Is(jsondoc.Object):
		return !slices.ContainsFunc(n.Members, func(m jsondoc.Member) bool {
			return !isZero(m.Value) || m.Key == valuesObject && m.Value.Len() > 0
		})
	case n.Is(jsondoc.Number):
		return n.Text == "0"
	}
	return n.IsFalse() || n.Str() == "" && n.Len() == 0
}
