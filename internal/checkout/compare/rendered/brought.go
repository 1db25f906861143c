package rendered

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/images"
)

// brought gathers the faults of a change that no single object's diff shows.
type brought struct {
	tags   images.Check
	owners checkout.Owners
	// rendered are the subjects that owners has, and growing those of them that put a new object on their cluster.
	rendered map[*subject]bool
	growing  []*subject
}

// addWarnings makes a change of a warning that only the later side has, such as of an API that a cluster has lost.
func (s *subject) addWarnings(before, after workload.Result) {
	for _, warning := range after.Warnings {
		if !slices.Contains(before.Warnings, warning) && warning.Code != diag.BuildOption {
			s.Effects = append(s.Effects, compare.Effect{Code: warning.Code.ID, Message: warning.Text})
		}
	}
}

// add takes a subject whose outcome still has its objects.
func (b *brought) add(s *subject) {
	if b.rendered[s] = true; s.after == nil {
		return
	}
	b.owners.Add(s.After, s.after.app, s.outcome.Resources)
	isNew := func(r compare.Resource) bool { return r.Action == compare.Added }
	if slices.ContainsFunc(s.Workloads.Resources, isNew) || s.LeavesCluster() {
		b.growing = append(b.growing, s)
	}
	if s.before == nil || len(s.Workloads.Images) > 0 ||
		!s.Before.Placement.Release().Equal(s.After.Placement.Release()) {
		b.tags.Add(*s.After, s.outcome)
	}
}

// finish renders what else it needs, and puts the faults into the report too.
func (b *brought) finish(ctx context.Context, c *Comparison) diag.List {
	head := c.head.renderer
	findings := b.tags.Findings(ctx, head)
	for _, f := range findings {
		c.report.Notices = append(c.report.Notices, f.At.Path()+": "+f.Message)
	}
	neighbours := b.neighbours(c.subjects)
	apps := make([]workload.App, len(neighbours))
	for i, s := range neighbours {
		apps[i] = s.after.app
	}
	for i, result := range head.RenderAll(ctx, apps) {
		b.owners.Add(neighbours[i].After, apps[i], result.Resources)
	}
	for _, shared := range b.owners.Shared {
		for _, s := range b.growing {
			if other := shared.Beside(s.After); other != nil {
				findings = append(findings, shared.Finding())
				s.Effects = append(s.Effects, compare.Effect{Code: diag.SharedResource.ID,
					Message: other.Name + " also renders " + shared.Objects()})
			}
		}
	}
	return findings
}

// neighbours are the unchanged Applications that a new object could belong to already. Two apps are compared on the
// first cluster that has both, or a new app would render the whole fleet.
func (b *brought) neighbours(all []*subject) (chosen []*subject) {
	type cluster struct{ zone, name string }
	type meeting struct{ file, otherFile, otherApp, otherItem string }
	clusterOf := func(s *subject) cluster { return cluster{s.Zone, s.after.app.Spec().Destination().Cluster()} }
	growingOn, met := map[cluster][]*subject{}, map[meeting]bool{}
	for _, s := range b.growing {
		growingOn[clusterOf(s)] = append(growingOn[clusterOf(s)], s)
	}
	for _, other := range all {
		if other.after == nil || b.rendered[other] {
			continue
		}
		known := len(met)
		for _, s := range growingOn[clusterOf(other)] {
			met[meeting{s.File, other.File, other.App, other.Item}] = true
		}
		if len(met) > known {
			chosen = append(chosen, other)
		}
	}
	return chosen
}

// NoteClusters says, where nothing is rendered, that a cluster is described anew, which changes no Application.
func (c *Comparison) NoteClusters() {
	const named = 8
	changed := map[string]bool{}
	for _, s := range c.subjects {
		if s.before != nil && s.after != nil && !reflect.DeepEqual(s.before.app.Cluster, s.after.app.Cluster) {
			changed[s.Cluster] = true
		}
	}
	if len(changed) > 0 {
		c.report.Notices = append(c.report.Notices, "the Kubernetes or Argo CD version, APIs or build options of "+
			text.Some(slices.Sorted(maps.Keys(changed)), named)+" differ; --workloads shows what follows")
	}
}
