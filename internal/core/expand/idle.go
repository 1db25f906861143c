package expand

import (
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// fleetUse is the parts of the fleet file that cover some app. The others are reported as idle.
type fleetUse struct {
	// overrides go by their index, and sync windows by their offset in the file.
	overrides, windows map[int]bool
	// globs are those of the overrides' paths.
	globs map[string]bool
	// waves are the apps' sync waves, of which the fleet's ApplicationSets take the last.
	waves map[int]bool
}

func newFleetUse() fleetUse {
	return fleetUse{map[int]bool{}, map[int]bool{}, map[string]bool{}, map[int]bool{}}
}

func (u fleetUse) add(other fleetUse) {
	maps.Copy(u.overrides, other.overrides)
	maps.Copy(u.windows, other.windows)
	maps.Copy(u.globs, other.globs)
	maps.Copy(u.waves, other.waves)
}

func (a *appRun) markOverridesUsed(targets []target) {
	for _, override := range a.stack.Covering() {
		a.markGlobsUsed(override.Paths)
		// With an inventory, its match was checked against that.
		if a.fleet.HasInventory ||
			slices.ContainsFunc(targets, func(t target) bool { return override.Match.Has(t.Cluster) }) {
			a.outcome.used.overrides[override.Index] = true
		}
	}
}

func (a *appRun) markGlobsUsed(paths *config.Paths) {
	if paths == nil {
		return
	}
	for i, glob := range paths.Globs {
		if (config.Paths{Globs: paths.Globs[i : i+1]}).Cover(a.app.File) {
			a.outcome.used.globs[glob] = true
		}
	}
}

func (r *run) reportIdle() {
	for _, repo := range r.result.Repos {
		maps.Copy(r.used.overrides, repo.run.used.overrides)
		maps.Copy(r.used.windows, repo.run.used.windows)
	}
	for _, project := range r.projects {
		project.ReportIdleWindows(r.used.windows, &r.findings)
	}
	r.reportIdleOverrides()
	r.reportIdleFreezes()
}

// reportIdleOverrides keeps a freeze with a slip in it from passing for one that holds.
func (r *run) reportIdleOverrides() {
	const hint = `correct it, or add "optional": true if it may cover nothing`
	for i, override := range r.fleet.Overrides {
		switch used := r.used.overrides[i]; {
		case override.Match.Optional || r.applications.Load() == 0 || used && override.Paths == nil:
		case used:
			for _, glob := range override.Paths.Globs {
				if !r.used.globs[glob] {
					r.findings.Add(diag.Ignored, override.Paths.At, "the path %q of this override covers no app", glob).
						WithHint(hint)
				}
			}
		case override.Paths != nil:
			r.findings.Add(diag.Ignored, override.Paths.At, "this override covers no app").WithHint(hint)
		case override.Teams != nil:
			r.findings.Add(diag.Ignored, override.Teams.At, "this override covers no app").WithHint(hint)
		case !r.scope.AllowUnmatched:
			r.findings.Add(diag.NoMatch, override.Match.Text.At, "%q matches no cluster that an app names",
				override.Match.Text.Text).WithHint(hint)
		}
	}
}
