package compare

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

func warning(code, format string, args ...any) Effect {
	return Effect{Code: code, Message: fmt.Sprintf(format, args...)}
}

func deletion(code, format string, args ...any) Effect {
	return Effect{Code: code, Message: fmt.Sprintf(format, args...), Deletes: true}
}

func (c *comparison) effects(before, after *object) []Effect {
	switch {
	case before == nil:
		return nil
	case before.Kind == "ApplicationSet" && after == nil:
		return []Effect{applicationSetRemoved(before)}
	case before.Placement == nil && after == nil:
		return c.fleetObjectRemoved(before)
	case before.Placement == nil:
		return nil
	case c.staysWithItsSet(before.Object) && (after == nil || before.Name != after.Name):
		return []Effect{warning("application-kept",
			"its repo leaves the list; the Application stays with its workloads, and no longer follows its app file or the fleet")}
	case after == nil:
		return append([]Effect{c.applicationRemoved(before)}, c.removedWhileFrozen(before)...)
	case before.Name != after.Name || before.Zone != after.Zone:
		return slices.Concat([]Effect{c.renamed(before, after)}, c.removedWhileFrozen(before), c.valuesLost(before, after))
	}
	return slices.Concat(c.movedBetweenRepos(before, after), c.moved(before, after),
		c.valuesLost(before, after), syncChanged(before, after))
}

// moved covers an Application that keeps its name, and whose objects will have other identities.
func (c *comparison) moved(before, after *object) []Effect {
	var effects []Effect
	if before.place().cluster != after.place().cluster {
		effects = append(effects, warning("cluster-changed",
			"if the new destination is another cluster, the workloads on the old one are LEFT RUNNING, whatever onRemove says"))
	}
	switch {
	case leavesCluster(before, after):
		return effects
	case !namespaceChanged(before, after):
	case before.Placement.IsEnvironment && c.doomed[before.zonedPlace()]:
		effects = append(effects, c.namespaceDeleted(before))
	case before.Placement.IsEnvironment:
		effects = append(effects, deletion("namespace-changed",
			"the old namespace is kept; its quota and Vault objects are DELETED"))
	default:
		effects = append(effects, replaced(after, "namespace-changed",
			"the workloads are created anew in the new namespace, without their volumes"))
	}
	if releaseChanged(before, after) {
		effects = append(effects, replaced(after, "release-changed",
			"objects named after the release are created anew, without their volumes"))
	}
	if affixesChanged(before, after) {
		effects = append(effects, replaced(after, "names-changed",
			"the objects are created anew under other names, without their volumes"))
	}
	if len(after.sources) < len(before.sources) {
		effects = append(effects, replaced(after, "source-dropped",
			"a source goes, so objects that only it made are no longer rendered"))
	}
	return effects
}

func replaced(after *object, code, what string) Effect {
	if after.prunes() {
		return deletion(code, "%s, and the old ones are DELETED (prune is on)%s", what, after.sparedBy("Prune=false"))
	}
	return warning(code, "%s; the old ones run on until somebody syncs with prune", what)
}

const inBetween = "in-between"

// InBetween is the effect that an Application deploys the new commit with its old settings, so that some names, such
// as the keys of values, are not yet as asked. Inline values do not help where the chart's own files change.
func InBetween(names []string, chartChanged bool) Effect {
	wayOut := "split the change into two commits, or first set values.inline"
	if chartChanged {
		wayOut = "split the change into two commits"
	}
	return warning(inBetween, "until its root updates it, it reads this commit with its old settings, "+
		"and can deploy a mix that neither side asks for (wrong in it: %s); %s", text.Some(names, maxNamed), wayOut)
}

// InBetweenRemoval is InBetween for an Application that goes.
func InBetweenRemoval() Effect {
	return warning(inBetween, "until its root removes it, it reads this commit, and can deploy a chart and values "+
		"that neither side asks for; split the change into two commits, the removal first")
}

func (c *comparison) valuesLost(before, after *object) []Effect {
	was, is := before.Placement, after.Placement
	rendered := c.revision
	if is.Repo != nil {
		rendered = is.Repo.Revision
	}
	if is.Locked != nil { // the lock knows which files that commit has
		rendered = is.Locked.Commit
	}
	if is.ValuesRevision != "" && is.ValuesRevision != rendered {
		return unseenValuesMoved(before, after)
	}
	var gone []string
	for _, file := range was.ValuesFiles {
		succeeds := func(other string) bool {
			return other == file || path.Base(other) == path.Base(file) && !slices.Contains(was.ValuesFiles, other)
		}
		if !slices.ContainsFunc(is.ValuesFiles, succeeds) {
			gone = append(gone, file)
		}
	}
	if len(gone) == 0 {
		return nil
	}
	fallback := "the other values files, then the chart's defaults"
	if len(is.ValuesFiles) == 0 {
		fallback = "the chart's defaults"
	}
	return []Effect{warning("values-vanished",
		"values from %s no longer apply; those settings fall back to %s", strings.Join(gone, ", "), fallback)}
}

// unseenValuesMoved catches a folder that moves here, while its values are read at a revision where it has not.
func unseenValuesMoved(before, after *object) []Effect {
	listed := after.valueFiles()
	if !after.skipsMissingValues() || len(without(before.valueFiles(), listed)) == 0 {
		return nil
	}
	return []Effect{warning("values-moved",
		"values are read from other paths at %s; a file that is missing there is skipped, and the chart's defaults are deployed",
		after.Placement.ValuesRevision)}
}

func syncChanged(before, after *object) []Effect {
	switch was, is := before.Placement.Paused, after.Placement.Paused; {
	case is && was && after.Placement.Frozen != "":
		return []Effect{warning("paused",
			"it is frozen, so nothing is applied until `unfreeze` lets it through or it is synced by hand")}
	case is && was:
		return []Effect{warning("paused", "it is paused, so nothing is applied until it is resumed or synced by hand")}
	case is:
		return []Effect{warning("paused", "the workloads run on as they are; Argo CD no longer syncs them by itself")}
	case was && after.doc.Spec().SyncPolicy().Automated() != nil:
		return []Effect{warning("resumed", "Argo CD applies all that has changed since the pause")}
	case after.prunes() && !before.prunes() && before.Placement.Held == "":
		return []Effect{warning("prune-enabled",
			"from now on Argo CD deletes objects of this Application that are not in git")}
	}
	return nil
}

// without lists the items of a that b lacks.
func without(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return slices.Contains(b, item) })
}
