package compare

import (
	"fmt"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// NamespaceDeleted is the code of the effect that an environment takes its namespace with it.
const NamespaceDeleted = "namespace-deleted"

// doomedNamespaces lists those that are deleted because their environment goes or moves.
func doomedNamespaces(changes []*Change) map[place]bool {
	doomed := map[place]bool{}
	for _, c := range changes {
		if c.Before == nil || c.Before.Placement == nil || !c.Before.Placement.IsEnvironment {
			continue
		}
		before, after := view(c.Before), view(c.After)
		pruned := c.Action == Changed && !c.LeavesCluster() && before.place().namespace != after.place().namespace
		if before.deletesWorkloads() && (c.Action != Changed || pruned) {
			doomed[before.zonedPlace()] = true
		}
	}
	return doomed
}

// DeleteWithNamespaces corrects the fate of each removed object whose namespace is deleted, since nothing spares it
// then.
func (r *Report) DeleteWithNamespaces() {
	doomed := doomedNamespaces(r.Changes())
	removed := map[place][]*Resource{}
	for _, c := range r.Changes() {
		if c.Before == nil || c.Workloads == nil {
			continue
		}
		cluster := view(c.Before).zonedPlace().cluster
		for i, resource := range c.Workloads.Resources {
			if resource.Group == "" && resource.Kind == "Namespace" && resource.Fate == Deleted {
				if namespace := (place{cluster, resource.Name}); !doomed[namespace] { // for an environment's, all is said already
					r.nameNeighbours(c, namespace)
					doomed[namespace] = true
				}
			} else if at := (place{cluster, resource.Namespace}); resource.Action == Removed {
				removed[at] = append(removed[at], &c.Workloads.Resources[i])
			}
		}
	}
	for at := range doomed {
		for _, resource := range removed[at] {
			resource.Fate = Deleted
		}
	}
}

// nameNeighbours says whose workloads go with a Namespace among a change's objects.
func (r *Report) nameNeighbours(owner *Change, namespace place) {
	var users []string
	for _, o := range applicationsOf(r.head) {
		if o.Object != owner.After && o.zonedPlace() == namespace {
			users = append(users, o.Name)
		}
	}
	if len(users) > 0 {
		owner.Effects = append(owner.Effects, deletion(NamespaceDeleted,
			"the namespace %s is DELETED with all in it; still deploying there: %s", namespace.namespace,
			text.Some(users, maxNamed)))
	}
}

// applicationRemoved goes by the Application as it was: Argo CD acts on the live object.
func (c *comparison) applicationRemoved(before *object) Effect {
	isEnvironment := before.Placement.IsEnvironment
	switch doomed := c.doomed[before.zonedPlace()]; {
	case isEnvironment && doomed:
		return c.namespaceDeleted(before)
	case before.Placement.SparedByFreeze() && !doomed:
		return warning("workloads-kept", "its workloads are left running, unmanaged: a frozen Application deletes nothing")
	case isEnvironment:
		return warning("workloads-kept",
			"the namespace %s, its quota and all in it are left in place (the fleet's onRemove: keep)",
			before.place().namespace)
	case doomed:
		return deletion("workloads-deleted",
			"its workloads are DELETED with the namespace %s, whose environment goes", before.place().namespace)
	case before.hasSyncOption("Prune=false"):
		return warning("application-kept",
			"the Application stays in Argo CD with its workloads (Prune=false), "+
				"and its root is OutOfSync until somebody deletes it")
	case !before.cascades():
		return warning("workloads-kept", "its workloads are left running, unmanaged (onRemove: keep)")
	case before.hasSyncOption("Prune=confirm"):
		return deletion("workloads-deleted-on-confirm",
			"its workloads are DELETED once somebody confirms it in Argo CD; "+
				"the root's sync waits until then (onRemove: confirm)")
	}
	return deletion("workloads-deleted", "its workloads are DELETED (onRemove: delete)%s",
		before.sparedBy("Delete=false"))
}

// RemovedWhileFrozen is the code of the effect that an Application which asks for deletion goes under a freeze.
const RemovedWhileFrozen = "removed-while-frozen"

func (c *comparison) removedWhileFrozen(before *object) []Effect {
	p, fleet := before.Placement, c.head.Fleet
	if !before.deletesWorkloads() && !p.SparedByFreeze() || fleet.HasInventory && fleet.Cluster(p.Cluster) == nil {
		return nil
	}
	freeze := expand.FreezeAt(fleet, p.Freezable(), fleet.ClusterNamed(p.Cluster, diag.Pos{}),
		before.doc.Spec().Destination())
	if freeze == nil {
		return nil
	}
	return []Effect{warning(RemovedWhileFrozen,
		"it asks for its workloads to be deleted, and is FROZEN (%s); remove it once the freeze is lifted",
		text.Printable(freeze.Reason.Str()))}
}

// WithEffect lists the changes that have an effect.
func (r *Report) WithEffect(code string) (changes []*Change) {
	for _, c := range r.Changes() {
		if slices.ContainsFunc(c.Effects, func(e Effect) bool { return e.Code == code }) {
			changes = append(changes, c)
		}
	}
	return changes
}

func (c *comparison) namespaceDeleted(environment *object) Effect {
	effect := deletion(NamespaceDeleted,
		"the namespace %s is DELETED with all in it (the fleet's onRemove: delete)", environment.place().namespace)
	deploysThere := func(o *object) bool {
		return !o.Placement.IsEnvironment && o.zonedPlace() == environment.zonedPlace()
	}
	if users := c.applicationsWhere(deploysThere); len(users) > 0 {
		effect.Message += "; still deploying there: " + text.Some(users, maxNamed)
	}
	return effect
}

func (c *comparison) applicationsWhere(fits func(*object) bool) []string {
	var found []string
	for _, o := range c.remaining() {
		if fits(o) {
			found = append(found, o.Name)
		}
	}
	return found
}

func (c *comparison) fleetObjectRemoved(before *object) []Effect {
	kept := before.hasSyncOption("Prune=false")
	switch isProject := before.Kind == "AppProject"; {
	case isProject && kept:
		return []Effect{warning("project-kept",
			"the project stays in Argo CD with its roles, unmanaged (the fleet's onRemove: keep)")}
	case kept:
		return []Effect{warning("credentials-kept",
			"it stays, so the cluster stays registered in Argo CD (the fleet's onRemove: keep)")}
	case !isProject:
		return []Effect{deletion("credentials-deleted",
			"it is DELETED, and Argo CD loses its way to the cluster (the fleet's onRemove: delete)")}
	}
	effect := deletion("project-deleted",
		"the project is DELETED once no Application uses it (the fleet's onRemove: delete)")
	if users := c.applicationsWhere(func(o *object) bool {
		return o.Zone == before.Zone && o.doc.Spec().Project().Str() == before.Name
	}); len(users) > 0 {
		effect.Message += "; still using it: " + text.Some(users, maxNamed)
	}
	return []Effect{effect}
}

// renamed says what follows from the fact that Argo CD cannot rename: it removes one Application and adds another.
func (c *comparison) renamed(before, after *object) Effect {
	effect := c.applicationRemoved(before)
	switch {
	case effect.Code != "workloads-kept":
		effect.Message = "Argo CD removes the old Application and adds a new one: " + effect.Message
	case before.place() != after.place() || namespaceChanged(before, after):
		effect = warning("second-copy",
			"the new Application deploys to another destination, and the old workloads are LEFT RUNNING (onRemove: keep)")
	case releaseChanged(before, after):
		effect = warning("second-copy", "the Helm release gets another name, so a SECOND COPY starts beside the old "+
			`workloads, which are left running; to take them over, set "releaseName" to the old name`)
	default:
		effect = warning("taken-over", "the old Application leaves its workloads running (onRemove: keep), "+
			"and the new one takes over those that keep their names")
	}
	was, is := before.Placement, after.Placement
	if was.App != is.App && before.Name != after.Name && is.App == path.Base(path.Dir(is.File)) {
		effect.Message += fmt.Sprintf(`; to keep the Application as it is, set "name": %q in the app file`, was.App)
	}
	return effect
}
