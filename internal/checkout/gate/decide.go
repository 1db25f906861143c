package gate

import (
	"context"
	"iter"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// Orders gives those for one app. A nil Orders approves nothing, and rolls nothing back.
type Orders func(*promotion.Way) release.Orders

// Decision is what comes next for one app.
type Decision struct {
	App *config.App
	// Planned is nil if Err says why the app's releases cannot be read.
	*promotion.Planned
	Err error
	// Judged are the app's Applications, without those of skipped clusters.
	Judged []*Judged
}

// On gives the app's Applications on some clusters.
func (d *Decision) On(clusters []string) []*Judged {
	return slices.DeleteFunc(slices.Clone(d.Judged), func(j *Judged) bool { return !slices.Contains(clusters, j.Cluster) })
}

// Decide observes some apps of the monitor's checkout and those that they depend on, and decides the next step of
// each. The result must have details, and cover every zone.
func (g *Gate) Decide(
	ctx context.Context, result *expand.Result, apps []*config.App, orders Orders,
) (*Look, []*Decision, error) {
	planner := promotion.NewPlanner(releases.NewReader(ctx, g.Monitor.Repo), result)
	needed := map[*expand.Placement]bool{}
	for _, p := range planner.Needs(apps) {
		needed[p] = !slices.Contains(g.Skip, p.Cluster)
	}
	g.Monitor.Others = Dependencies(result, func(p *expand.Placement) bool { return needed[p] })
	look, err := g.Settle(ctx, result, func(p *expand.Placement) bool { return needed[p] })
	if err != nil {
		return nil, nil, err
	}
	decisions := slices.Collect(g.decideAll(ctx, planner, look, apps, orders))
	return look, decisions, ctx.Err()
}

// Foresee is Decide for a caller who only shows the answer, and has a report from a thorough look already.
// It asks nothing of Argo CD. Set Monitor.Others to the Dependencies before that look.
// Each decision is made when it is asked for, so that those of a whole fleet need not fit in memory together.
func (g *Gate) Foresee(
	ctx context.Context, result *expand.Result, report *observe.Report, apps []*config.App,
) iter.Seq[*Decision] {
	look := g.read(result, report)
	g.finish(ctx, look)
	return g.decideAll(ctx, promotion.NewPlanner(releases.NewReader(ctx, g.Monitor.Repo), result), look, apps, nil)
}

// Dependencies names the apps that the picked Applications depend on. A nil pick takes all.
func Dependencies(result *expand.Result, pick observe.Pick) (apps []string) {
	for _, p := range result.Placements {
		if pick == nil || pick(p) {
			apps = append(apps, p.DependsOn...)
		}
	}
	slices.Sort(apps)
	return slices.Compact(apps)
}

func (g *Gate) decideAll(
	ctx context.Context, planner *promotion.Planner, look *Look, apps []*config.App, orders Orders,
) iter.Seq[*Decision] {
	evidence, byFile := g.evidence(look), map[string][]*Judged{}
	for _, j := range look.all {
		byFile[j.Placement().File] = append(byFile[j.Placement().File], j)
	}
	return func(yield func(*Decision) bool) {
		for _, app := range apps {
			d := &Decision{App: app, Judged: byFile[app.File]}
			way, err := planner.Way(app.File, evidence)
			if d.Err = err; err == nil {
				g.plan(ctx, d, way, orders)
			}
			if !yield(d) {
				return
			}
		}
	}
}

func (g *Gate) plan(ctx context.Context, d *Decision, way *promotion.Way, orders Orders) {
	var own release.Orders
	if orders != nil {
		own = orders(way)
	}
	d.Planned = &promotion.Planned{Way: way, Plan: release.Next(way.Pipeline, own)}
	for g.doubts(ctx, d) {
		d.Plan = release.Next(way.Pipeline, own)
	}
}

func (g *Gate) evidence(look *Look) promotion.Evidence {
	type onCluster struct{ app, cluster string }
	placed := map[onCluster][]*Judged{}
	for _, j := range look.all {
		placed[onCluster{j.App, j.Cluster}] = append(placed[onCluster{j.App, j.Cluster}], j)
	}
	return promotion.Evidence{
		Skip: g.Skip,
		Verdict: func(p *expand.Placement) verdict.Verdict {
			if j := look.Of(p); j != nil {
				return j.Verdict
			}
			return verdict.Verdict{Reason: p.ApplicationName + " was not looked at"}
		},
		Ran: func(p *expand.Placement, source *argo.Source) string {
			if j := look.Of(p); j != nil {
				return j.Resolved(source)
			}
			return ""
		},
		Healthy: func(app, cluster string) bool {
			if own := placed[onCluster{app, cluster}]; len(own) > 0 {
				return joined(own).Healthy
			}
			return look.RunsWell(app, cluster)
		},
	}
}

// doubts puts the last questions to each stage that the plan lets a release leave. If one of those no longer passes,
// it gives the pipeline the new verdicts and reports true.
func (g *Gate) doubts(ctx context.Context, d *Decision) bool {
	leaving := slices.Clone(d.Plan.Passes)
	if step := d.Plan.Step; step != nil && len(step.HealthyOn) > 0 {
		leaving = append(leaving, release.Pass{Stage: d.On(step.HealthyOn)[0].Stage, Release: step.Release})
	}
	for _, pass := range leaving {
		stage := slices.IndexFunc(d.Way.Stages, func(s release.Stage) bool { return s.Name == pass.Stage })
		having, _ := d.Way.Split(stage)
		if vouching := d.On(release.Names(having)); !g.Vouch(ctx, pass.Stage, pass.Release.ID, vouching) {
			for _, c := range having {
				c.Verdict = joined(d.On([]string{c.Name}))
			}
			return true
		}
	}
	return false
}

func joined(all []*Judged) verdict.Verdict {
	verdicts := make([]verdict.Verdict, len(all))
	for i, j := range all {
		verdicts[i] = j.Verdict
	}
	return verdict.Join(verdicts...)
}
