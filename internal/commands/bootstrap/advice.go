package bootstrap

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/policy"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Advice warns of what the roots would trip on once they run.
func Advice(r Request, roots []expand.Object) diag.List {
	var findings diag.List
	r.warnOfLockout(roots, &findings)
	fleet, o := r.Result.Fleet, r.Options
	hasObjects := len(fleet.Projects)+len(fleet.Environments) > 0 ||
		slices.ContainsFunc(fleet.Clusters, func(c *config.Cluster) bool { return c.Credentials != nil })
	if hasObjects && !r.Result.PrintsFleet && o.Kinds == nil && o.Team == "" && o.AllowProjects == nil {
		findings.Add(diag.Ignored, diag.AtPath(fleet.File),
			"this root prints none of the fleet's projects, environments and credentials").
			WithHint("unless another root does, bootstrap the fleet file's folder")
	}
	return findings.Sorted()
}

// warnOfLockout is for a root that would itself replace its project with one that refuses it.
func (r *Request) warnOfLockout(roots []expand.Object, findings *diag.List) {
	i := slices.IndexFunc(r.Result.Objects, func(o expand.Object) bool {
		return o.Kind == "AppProject" && o.Name == r.Project
	})
	if i < 0 || len(roots) == 0 {
		return
	}
	project, root := r.Result.Objects[i].Parsed(), roots[0].Parsed() // all roots have one repo and destination
	var refusals diag.List
	rules := policy.NewProject(r.Project, diag.Pos{}, (*view.Project)(project.Spec()), &refusals)
	rules.Check(&policy.Application{Name: root.Metadata().Name(), Spec: root.Spec(), Sources: root.Spec().AllSources()},
		&refusals)
	for _, refusal := range refusals {
		findings.Add(diag.ProjectRefuses, r.Result.Objects[i].At,
			"the root would lock itself out: %s", refusal.Message).
			WithHint("allow that in the project, or pass another --project")
	}
}
