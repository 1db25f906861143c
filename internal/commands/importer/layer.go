package importer

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
)

const confirmOptions = "Prune=confirm,Delete=confirm"

// layer is the Application in the keys of an app file, without its name.
func (a *application) layer() *jsondoc.Node {
	layer, patch := splitUnknown(keys.Spec, a.essence.Get("spec"))
	if hydrator := patch.Get("sourceHydrator"); hydrator != nil && layer.Get("source").Or(layer.Get("sources")) == nil {
		// An app needs a source, so the dry source stands in until the patch removes it.
		dry, _ := splitUnknown(keys.Source, hydrator.Get("drySource"))
		layer, patch = layer.With("source", dry), patch.With("source", &jsondoc.Node{Kind: jsondoc.Null})
	}
	destination, readdress := a.cluster.destination(layer.Get("destination"))
	if readdress != nil {
		patch = patch.With("destination", jsondoc.Overlay(patch.Get("destination"), readdress))
	}
	automated := layer.Get("syncPolicy", "automated")
	layer = layer.With("destination", destination).With("patch", patch).
		With("paused", jsondoc.NewBool(a.essence.Get("spec", "syncPolicy", "automated", "enabled").IsFalse())).
		With("syncPolicy", layer.Get("syncPolicy").With("automated", automated.With("enabled", nil)))
	if source := layer.Get("source"); source != nil && source.Get("kustomize").Or(source.Get("directory")).Or(source.Get("plugin")) == nil {
		layer = layer.With("values", jsondoc.NewBool(false))
	}
	return escape(withMetadata(layer, a.essence.Get("metadata")), false)
}

func withMetadata(layer, metadata *jsondoc.Node) *jsondoc.Node {
	annotations := metadata.Get("annotations")
	if wave, err := strconv.Atoi(annotations.Get(names.SyncWaveAnnotation).Str()); err == nil {
		layer, annotations = layer.With("syncWave", jsondoc.NewInt(wave)), annotations.With(names.SyncWaveAnnotation, nil)
	}
	onRemove := "keep"
	if slices.ContainsFunc(metadata.Get("finalizers").Strings(), func(name string) bool { return strings.HasPrefix(name, names.CascadeFinalizer) }) {
		onRemove = "delete"
		if annotations.Get(names.SyncOptionsAnnotation).Str() == confirmOptions {
			onRemove, annotations = "confirm", annotations.With(names.SyncOptionsAnnotation, nil)
		}
	}
	return layer.With("labels", metadata.Get("labels")).With("annotations", orNil(annotations)).With("onRemove", jsondoc.NewString(onRemove))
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

// escape keeps braces as text. In the foreign parts of a layer, only those that look like our placeholders need it.
func escape(n *jsondoc.Node, foreign bool) *jsondoc.Node {
	if n.Is(jsondoc.String) {
		return jsondoc.NewString(placeholder.Escape(n.Text, foreign))
	}
	return n.Map(func(key string, value *jsondoc.Node) *jsondoc.Node {
		isForeign := value.Is(jsondoc.Object) && slices.Contains([]string{"helm", "kustomize", "plugin", "annotations", "patch"}, key)
		return escape(value, foreign || isForeign)
	})
}

// withValues rewrites a chart and its $values source as "source" and "values", for an app whose folder is dir.
func withValues(layer *jsondoc.Node, dir, cluster, configRepo string) *jsondoc.Node {
	sources := layer.Get("sources").Items()
	if len(sources) != 2 || sources[0].Get("chart") == nil || sources[1].Get("ref").Str() != "values" || sources[1].Len() != 3 {
		return layer
	}
	helm := sources[0].Get("helm")
	own, files := splitValueFiles(helm.Get("valueFiles").Strings(), dir)
	if len(files) == 0 {
		return layer
	}
	var values *jsondoc.Node
	if repo := sources[1].Get("repoURL"); repo.Str() != configRepo {
		values = values.With("repoURL", repo)
	}
	if !slices.Equal(files, []string{"values.yaml", "values." + cluster + ".yaml"}) {
		values = values.With("files", jsondoc.NewStrings(files...))
	}
	if helm.Get("ignoreMissingValueFiles") == nil {
		values = values.With("required", jsondoc.NewBool(true))
	}
	helm = helm.With("valueFiles", orNil(jsondoc.NewStrings(own...))).With("ignoreMissingValueFiles", nil)
	return layer.With("sources", nil).With("source", sources[0].With("helm", orNil(helm))).
		With("values", values).With("valuesRevision", sources[1].Get("targetRevision"))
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
