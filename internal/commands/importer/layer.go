package importer

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

const (
	confirmOptions = "Prune=confirm,Delete=confirm"
	// hydratorKey is the one field of a spec that Argo CD knows and the key table does not.
	hydratorKey, drySourceKey = "sourceHydrator", "drySource"
)

// layer is the Application's authored or marked fields in the keys of an app file, without its name.
func (a *application) layer(fields *argo.Application) *view.Layer {
	known, patch := splitUnknown(keys.Spec, fields.Spec().Node())
	layer := (*view.Layer)(known)
	if dry := patch.Get(hydratorKey, drySourceKey); dry != nil && layer.Source() == nil && layer.Sources() == nil {
		// An app needs a source, so the dry source stands in until the patch removes it.
		dry, _ = splitUnknown(keys.Source, dry)
		layer = layer.WithSource((*argo.Source)(dry))
		patch = (*argo.Spec)(patch).WithSource(&argo.Source{Kind: jsondoc.Null}).Node()
	}
	destination, readdress := a.cluster.destination(layer.Destination())
	if spec := (*argo.Spec)(patch); readdress != nil {
		patch = spec.WithDestination(destination.Of(jsondoc.Overlay(spec.Destination().Node(), readdress))).Node()
	}
	policy := layer.SyncPolicy()
	layer = layer.WithDestination(destination).WithPatch(patch).
		WithPaused(jsondoc.NewBool(policy.Automated().Enabled().IsFalse())).
		WithSyncPolicy(policy.WithAutomated(policy.Automated().WithEnabled(nil)))
	if s := layer.Source(); s != nil && s.Kustomize() == nil && s.Directory() == nil && s.Plugin() == nil {
		layer = layer.WithValues((*view.Values)(jsondoc.NewBool(false)))
	}
	return layer.Of(escape(withMetadata(layer, fields.Metadata()).Node(), false))
}

func withMetadata(layer *view.Layer, metadata *argo.Metadata) *view.Layer {
	annotations := metadata.Annotations()
	if wave, err := strconv.Atoi(annotations.Get(names.SyncWaveAnnotation).Str()); err == nil {
		layer, annotations = layer.WithSyncWave(jsondoc.NewInt(wave)), annotations.With(names.SyncWaveAnnotation, nil)
	}
	onRemove := "keep"
	cascades := func(finalizer string) bool { return strings.HasPrefix(finalizer, names.CascadeFinalizer) }
	if slices.ContainsFunc(metadata.Finalizers().Strings(), cascades) {
		onRemove = "delete"
		if annotations.Get(names.SyncOptionsAnnotation).Str() == confirmOptions {
			onRemove, annotations = "confirm", annotations.With(names.SyncOptionsAnnotation, nil)
		}
	}
	return layer.WithLabels(metadata.Labels()).WithAnnotations(orNil(annotations)).
		WithOnRemove(jsondoc.NewString(onRemove))
}

// splitUnknown parts a value into what the layer keys can hold and a merge patch for the rest.
// A merge patch cannot reach into a list, so a list with an unknown field goes into it whole.
func splitUnknown(t *keys.Type, n *jsondoc.Node) (known, patch *jsondoc.Node) {
	if n.Is(jsondoc.Array) && t.Elem != nil {
		return n.Map(func(_ string, item *jsondoc.Node) *jsondoc.Node {
			item, unknown := splitUnknown(t.Elem, item)
			if unknown != nil {
				patch = n
			}
			return item
		}), patch
	}
	if !n.Is(jsondoc.Object) || t.Keys == nil {
		return n, nil
	}
	known = n.Map(func(name string, value *jsondoc.Node) *jsondoc.Node {
		var kept *jsondoc.Node
		if key := t.Lookup(name); key != nil {
			kept, value = splitUnknown(key.Type, value)
		}
		patch = patch.With(name, value)
		return kept
	})
	return known, patch
}

var foreignKeys = []string{"helm", "kustomize", "plugin", "annotations", "patch"}

// escape keeps braces as text. In the foreign parts of a layer, only those that look like our placeholders need it.
func escape(n *jsondoc.Node, foreign bool) *jsondoc.Node {
	if n.Is(jsondoc.String) {
		return jsondoc.NewString(placeholder.Escape(n.Text, foreign))
	}
	return n.Map(func(key string, value *jsondoc.Node) *jsondoc.Node {
		isForeign := value.Is(jsondoc.Object) && slices.Contains(foreignKeys, key)
		return escape(value, foreign || isForeign)
	})
}

// withValues rewrites a chart and its $values source as "source" and "values", for an app whose folder is dir.
func withValues(layer *view.Layer, dir, cluster, configRepo string) *view.Layer {
	sources := layer.Sources().Items()
	if len(sources) != 2 {
		return layer
	}
	chart, ref, helm := sources[0], sources[1], sources[0].Helm()
	own, files := splitValueFiles(helm.ValueFiles().Strings(), dir)
	if len(files) == 0 || chart.Chart() == nil || ref.Ref().Str() != "values" || ref.Node().Len() != 3 {
		return layer
	}
	var values *view.Values
	if ref.RepoURL().Str() != configRepo {
		values = values.WithRepoURL(ref.RepoURL())
	}
	isDefault := func(name string) bool {
		return slices.Equal(files, []string{"values.yaml", "values." + name + ".yaml"})
	}
	if !isDefault(cluster) && !isDefault("{{cluster}}") {
		values = values.WithFiles(jsondoc.NewStrings(files...))
	}
	if helm.IgnoreMissingValueFiles() == nil {
		values = values.WithRequired(jsondoc.NewBool(true))
	}
	helm = helm.WithValueFiles(orNil(jsondoc.NewStrings(own...))).WithIgnoreMissingValueFiles(nil)
	return layer.WithSources(nil).WithSource(chart.WithHelm(helm.Of(orNil(helm.Node())))).
		WithValues(values).WithValuesRevision(ref.TargetRevision())
}

// splitValueFiles parts the $values files at the end of a list from the source's own, which come first.
func splitValueFiles(all []string, dir string) (own, files []string) {
	for len(all) > 0 {
		file, found := strings.CutPrefix(all[len(all)-1], "$values/")
		if !found {
			break
		}
		if file, found = strings.CutPrefix(file, path.Clean(dir)+"/"); !found {
			file = "/" + file
		}
		all, files = all[:len(all)-1], slices.Insert(files, 0, file)
	}
	return all, files
}

// unknownField names the first field of a spec that the layer keys lack, or gives "".
func unknownField(t *keys.Type, n *jsondoc.Node) string {
	for name, value := range n.All() {
		member := t.Elem
		if t.Keys != nil && n.Is(jsondoc.Object) {
			key := t.Lookup(name)
			if key == nil {
				return name
			}
			member = key.Type
		}
		if member == nil {
			break
		}
		if below := unknownField(member, value); below != "" {
			return strings.TrimPrefix(name+"."+below, ".")
		}
	}
	return ""
}
