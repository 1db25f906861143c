package diff

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// object reads the finished JSON and not the files, since Argo CD acts on that, whatever a patch did to it.
type object struct {
	*expand.Object
	doc *jsondoc.Node
	// sources render something, and refs only lend their files. Those inside our plugin's parameter are unwrapped.
	sources, refs []*jsondoc.Node
}

func view(o *expand.Object) *object {
	if o == nil {
		return nil
	}
	doc, _ := jsondoc.FromJSON(o.JSON) // the run has just encoded it
	v := &object{Object: o, doc: doc}
	sources := doc.Get("spec", "sources").Items()
	if single := doc.Get("spec", "source"); len(sources) == 0 && single != nil {
		sources = append(sources, single)
		if wrapped, err := jsondoc.FromJSON([]byte(ownParameter(single, names.SourcesParameter).Get("string").Str())); err == nil {
			sources = wrapped.Items()
		}
	}
	for _, source := range sources {
		if source.Get("ref") != nil && source.Get("path") == nil && source.Get("chart") == nil {
			v.refs = append(v.refs, source)
		} else {
			v.sources = append(v.sources, source)
		}
	}
	return v
}

func ownParameter(source *jsondoc.Node, name string) *jsondoc.Node {
	for _, parameter := range source.Get("plugin", "parameters").All() {
		if parameter.Get("name").Str() == name && source.Get("plugin", "name").Str() == names.Plugin {
			return parameter
		}
	}
	return nil
}

func (o *object) mainSource() *jsondoc.Node {
	if len(o.sources) == 0 {
		return nil
	}
	return o.sources[0]
}

// owner tells apart the Applications of one file on one cluster.
func (o *object) owner() string {
	if o.Placement.IsEnvironment {
		return "environment of " + o.Placement.Team
	}
	return "item " + o.Placement.Item
}

// origin is the chart or folder that is deployed, in a form that survives a move of the app's own folder.
func (o *object) origin() string {
	source := o.mainSource()
	folder := path.Clean(source.Get("path").Str())
	if inside, found := strings.CutPrefix(folder+"/", path.Dir(o.Placement.File)+"/"); found {
		folder = "./" + inside
	}
	return repourl.Key(source.Get("repoURL").Str()) + " " + source.Get("chart").Str() + " " + folder
}

// anonymous is the Application without its app's name, which a namespace or a project may repeat.
// A source inside the app's folder says nothing of what is deployed, so such an Application stays unlike any other.
func (o *object) anonymous() string {
	if o.Placement.IsEnvironment || strings.Contains(o.origin(), " ./") {
		return string(o.JSON)
	}
	spec := o.doc.Get("spec").With("source", nil).With("sources", nil)
	return o.Zone + o.owner() + o.Placement.OnRemove + o.origin() + strings.ReplaceAll(spec.JSON(), o.Placement.App, "")
}

// place is where an Application deploys.
type place struct{ cluster, namespace string }

func (o *object) place() place {
	destination := o.doc.Get("spec", "destination")
	cluster := cmp.Or(destination.Get("name").Str(), strings.TrimSuffix(destination.Get("server").Str(), "/"))
	if cluster == names.InClusterServer {
		cluster = names.InCluster
	}
	return place{cluster, destination.Get("namespace").Str()}
}

// zonedPlace tells one zone's in-cluster from another's.
func (o *object) zonedPlace() place {
	p := o.place()
	return place{o.Zone + "/" + p.cluster, p.namespace}
}

func (o *object) prunes() bool { return o.doc.Get("spec", "syncPolicy", "automated", "prune").IsTrue() }

func (o *object) cascades() bool {
	return slices.Contains(o.doc.Get("metadata", "finalizers").Strings(), names.CascadeFinalizer)
}

func (o *object) hasSyncOption(option string) bool {
	return HasSyncOption(o.doc.Get("metadata", "annotations", names.SyncOptionsAnnotation).Str(), option)
}

// HasSyncOption reports whether the value of Argo CD's sync-options annotation holds an option.
func HasSyncOption(annotation, option string) bool {
	return slices.ContainsFunc(strings.Split(annotation, ","), func(o string) bool { return strings.TrimSpace(o) == option })
}

// sparedBy notes an option of the Application's own syncPolicy that only a recent Argo CD honours.
func (o *object) sparedBy(option string) string {
	if slices.Contains(o.doc.Get("spec", "syncPolicy", "syncOptions").Strings(), option) {
		return ", unless Argo CD is new enough to honour the sync option " + option + ", as 3.4 does"
	}
	return ""
}

func (o *object) deletesWorkloads() bool { return o.cascades() && !o.hasSyncOption("Prune=false") }

// Cascades reports whether the change removes an Application that takes its workloads with it.
func (c *Change) Cascades() bool {
	return (c.Action == Removed || c.Action == Renamed) && view(c.Before).deletesWorkloads()
}

// Prunes reports whether the Application, as it will be, deletes by itself what it no longer renders.
func (c *Change) Prunes() bool { return c.After != nil && view(c.After).prunes() }

// LeavesCluster reports whether the Application will deploy to another cluster. A name and a server may mean the same one.
func (c *Change) LeavesCluster() bool {
	return c.Before != nil && c.After != nil && leavesCluster(view(c.Before), view(c.After))
}

func leavesCluster(before, after *object) bool {
	byName := func(o *object) bool { return o.doc.Get("spec", "destination", "name").Str() != "" }
	return before.place().cluster != after.place().cluster && byName(before) == byName(after)
}

// valueFiles lists the main source's, from the repo's root where they are written so.
func (o *object) valueFiles() []string {
	files := o.mainSource().Get("helm", "valueFiles").Strings()
	for i, file := range files {
		files[i] = strings.TrimPrefix(strings.TrimPrefix(file, "$values/"), "/")
	}
	return files
}

func (o *object) skipsMissingValues() bool {
	return o.mainSource().Get("helm", "ignoreMissingValueFiles").IsTrue()
}
