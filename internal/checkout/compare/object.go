package compare

import (
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// object reads the finished JSON and not the files, since Argo CD acts on that, whatever a patch did to it.
type object struct {
	*expand.Object
	// doc is an Application, or an object of the fleet, of which only the metadata is read.
	doc *argo.Application
	// sources render something, and refs only lend their files. Those inside our plugin's parameter are unwrapped.
	sources, refs []*argo.Source
	main          *argo.Source
}

func view(o *expand.Object) *object {
	if o == nil {
		return nil
	}
	v := &object{Object: o, doc: o.Parsed()}
	sources := v.doc.Spec().UnwrappedSources()
	for _, source := range sources {
		if source.IsRefOnly() || source.IsGuard() {
			v.refs = append(v.refs, source)
		} else {
			v.sources = append(v.sources, source)
		}
	}
	v.main = argo.MainSource(sources)
	return v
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
	folder, own := path.Clean(o.main.Path().Str()), path.Dir(o.Placement.File)
	if release := o.Placement.Locked; release != nil {
		own = release.Dir
	}
	if inside, found := strings.CutPrefix(folder+"/", own+"/"); found {
		folder = "./" + inside
	}
	return repourl.Key(o.main.RepoURL().Str()) + " " + o.main.Chart().Str() + " " + folder
}

// anonymous is the Application without its app's name, which a namespace or a project may repeat.
// A source inside the app's folder says nothing of what is deployed, so such an Application stays unlike any other.
func (o *object) anonymous() string {
	if o.Placement.IsEnvironment || strings.Contains(o.origin(), " ./") {
		return string(o.JSON)
	}
	spec := strings.ReplaceAll(o.doc.Spec().WithSource(nil).WithSources(nil).Node().JSON(), o.Placement.App, "")
	return o.Zone + o.owner() + o.Placement.OnRemove + o.origin() + spec
}

// place is where an Application deploys.
type place struct{ cluster, namespace string }

func (o *object) place() place {
	destination := o.doc.Spec().Destination()
	return place{destination.Cluster(), destination.Namespace().Str()}
}

// zonedPlace tells one zone's in-cluster from another's.
func (o *object) zonedPlace() place {
	p := o.place()
	return place{o.Zone + "/" + p.cluster, p.namespace}
}

func (o *object) prunes() bool { return o.doc.Spec().SyncPolicy().Automated().Prune().IsTrue() }

func (o *object) cascades() bool {
	return slices.Contains(o.doc.Metadata().Finalizers().Strings(), names.CascadeFinalizer)
}

func (o *object) hasSyncOption(option string) bool {
	annotation := o.doc.Metadata().Annotations().Get(names.SyncOptionsAnnotation).Str()
	return slices.Contains(argo.SplitSyncOptions(annotation), option)
}

// sparedBy notes an option of the Application's own syncPolicy that only a recent Argo CD honours.
func (o *object) sparedBy(option string) string {
	if slices.Contains(o.doc.Spec().SyncPolicy().SyncOptions().Strings(), option) {
		return ", unless Argo CD is new enough to honour the sync option " + option + ", as 3.4 does"
	}
	return ""
}

func (o *object) deletesWorkloads() bool { return o.cascades() && !o.hasSyncOption("Prune=false") }

// Cascades reports whether the change removes an Application that takes its workloads with it.
func (c *Change) Cascades() bool {
	return (c.Action == Removed || c.Action == Renamed) && !c.stays && view(c.Before).deletesWorkloads()
}

// Prunes reports whether the Application, as it will be, deletes by itself what it no longer renders.
func (c *Change) Prunes() bool { return c.After != nil && view(c.After).prunes() }

// LeavesCluster reports whether the Application will deploy to another cluster.
// A name and a server may mean the same one.
func (c *Change) LeavesCluster() bool {
	return c.Before != nil && c.After != nil && leavesCluster(view(c.Before), view(c.After))
}

func leavesCluster(before, after *object) bool {
	byName := func(o *object) bool { return o.doc.Spec().Destination().Name().Str() != "" }
	return before.place().cluster != after.place().cluster && byName(before) == byName(after)
}

// valueFiles lists the main source's, from the repo's root where they are written so.
func (o *object) valueFiles() []string {
	files := o.main.Helm().ValueFiles().Strings()
	for i, file := range files {
		files[i] = strings.TrimPrefix(strings.TrimPrefix(file, "$values/"), "/")
	}
	return files
}

// valuesListing says which of the forms the list of values files has.
func (o *object) valuesListing() string {
	switch {
	case slices.ContainsFunc(o.refs, (*argo.Source).IsGuard), o.main.Helm().WithoutNeeds() != o.main.Helm():
		return "every name, with a guard"
	case o.skipsMissingValues():
		return "every name"
	}
	return "those that exist"
}

func (o *object) skipsMissingValues() bool {
	return o.main.Helm().IgnoreMissingValueFiles().IsTrue()
}
