package expand

import (
	"slices"
	"strconv"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/policy"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// expandFleet makes the fleet file's own objects.
// Those that are not printed are still made, since apps are checked against them.
func (r *run) expandFleet() {
	if r.fleet.Broken {
		return
	}
	for _, zone := range r.filter.zones {
		for _, project := range r.fleet.Projects {
			if spec := r.projectSpecIn(zone, project); spec != nil {
				r.addProject(project.Name, zone, spec, project.Spec.Node().KeyPos(), r.filter.kinds[KindProjects])
			}
		}
	}
	r.expandEnvironments()
	for _, cluster := range r.fleet.Clusters {
		if cluster.Credentials != nil && r.filter.kinds[KindClusters] && r.filter.takesCluster(cluster) {
			r.add(r.encode(r.credentials(cluster), cluster.Zone, cluster.At), true)
		}
	}
}

func (r *run) add(object Object, printed bool) {
	if printed {
		r.result.Objects = append(r.result.Objects, object)
	} else {
		r.withheld = append(r.withheld, object)
	}
}

// projectSpecIn is a project as one zone sees it, or nil if all its destinations lie in other zones.
func (r *run) projectSpecIn(zone string, project config.Project) *view.Project {
	written := project.Spec.Destinations()
	var destinations []*jsondoc.Node
	elsewhere := false
	for _, destination := range written.All() {
		match, selects := project.Matches[destination]
		if !selects {
			if r.onlyInOtherZones(zone, destination) {
				elsewhere = true
			} else {
				destinations = append(destinations, destination.Node().With("optional", nil))
			}
			continue
		}
		for _, cluster := range r.fleet.Clusters {
			if match.Has(cluster) && cluster.Zone == zone {
				destinations = append(destinations, cluster.Destination.WithNamespace(destination.Namespace()).Node())
			} else if match.Has(cluster) {
				elsewhere = true
			}
		}
	}
	if elsewhere && len(destinations) == 0 {
		return nil
	}
	inZone := written.Node().Rebuilt(jsondoc.Array, jsondoc.NewArray(destinations...).Members)
	return project.Spec.Of(keys.Project.Clean(project.Spec.Node().With("destinations", inZone)))
}

// onlyInOtherZones reports whether a destination names a cluster of the inventory, and none of this zone.
func (r *run) onlyInOtherZones(zone string, destination *view.ProjectDestination) bool {
	named := func(c *config.Cluster) bool {
		where := c.Destination.Members[0]
		return !c.IsOwn() && where.Value.Text == destination.Node().Get(where.Key).Str()
	}
	return slices.ContainsFunc(r.fleet.Clusters, named) &&
		!slices.ContainsFunc(r.fleet.Clusters, func(c *config.Cluster) bool { return c.Zone == zone && named(c) })
}

func (r *run) addProject(name, zone string, spec *view.Project, at diag.Pos, printed bool) {
	if names.Object(name) != name || name == "" || len(name) > maxNameLength {
		r.findings.Add(diag.BadName, at, "%q cannot be a project's name", name).
			WithHint("use lower-case letters, digits, '-' and '.'")
	}
	r.projects[zoned{zone, name}] = policy.NewProject(name, at, spec, &r.findings)
	metadata := r.fleetMetadata(name, projectWave, true)
	if r.fleet.DeleteOnRemove {
		// The project then outlasts its Applications, which cannot be deleted without it.
		metadata = metadata.With("finalizers", cascadeFinalizers)
	}
	r.add(r.encode(manifest(names.ArgoAPIVersion, "AppProject", metadata, spec.Node()), zone, at), printed)
}

// fleetMetadata is the metadata of an object that a root prints from the fleet file.
func (r *run) fleetMetadata(name string, wave int, precious bool) *jsondoc.Node {
	annotations := jsondoc.NewObject(jsondoc.T(names.FileAnnotation, r.fleet.File),
		jsondoc.T(names.SyncWaveAnnotation, strconv.Itoa(wave)))
	if precious {
		annotations = r.protected(annotations)
	}
	return jsondoc.NewObject(jsondoc.T("name", name), jsondoc.M("namespace", r.namespace),
		jsondoc.M("annotations", annotations))
}

// protected keeps an object when it leaves the fleet file, unless that says to delete.
// What is kept must not leave its root OutOfSync.
func (r *run) protected(annotations *jsondoc.Node) *jsondoc.Node {
	if r.fleet.DeleteOnRemove {
		return annotations
	}
	return annotations.With(names.SyncOptionsAnnotation, jsondoc.NewString("Prune=false,Delete=false")).
		With("argocd.argoproj.io/compare-options", jsondoc.NewString("IgnoreExtraneous"))
}

func manifest(apiVersion, kind string, metadata, spec *jsondoc.Node) *jsondoc.Node {
	return jsondoc.NewObject(jsondoc.T("apiVersion", apiVersion), jsondoc.T("kind", kind),
		jsondoc.M("metadata", metadata), jsondoc.M("spec", spec))
}
