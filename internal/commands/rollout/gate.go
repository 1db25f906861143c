// Package rollout moves a release from stage to stage as each proves healthy. Git and Argo CD hold all of its state.
package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// Waivers are what a gate may pass over.
type Waivers struct {
	NoSoak bool
	// Skip names clusters that neither hold a release back nor get it.
	Skip []string
}

// gate is the clusters on which an app must be healthy before it takes a step.
type gate struct {
	file     string
	clusters []string
	// entering is the stage of the step. Its earlier batches need not have soaked.
	entering string
	noSoak   bool
}

func (w Waivers) gateOf(step edit.Step) gate {
	return gate{file: step.File, clusters: slices.Concat(step.Earlier, step.Reached),
		entering: step.Stage, noSoak: w.NoSoak}
}

func (g gate) takes(p *expand.Placement) bool {
	return p != nil && p.File == g.file && slices.Contains(g.clusters, p.Cluster)
}

func pickOf(gates []gate) observe.Pick {
	return func(p *expand.Placement) bool {
		return slices.ContainsFunc(gates, func(g gate) bool { return g.takes(p) })
	}
}

// ruling is what a gate makes of a look.
type ruling struct {
	// obstacle is "" if the gate is open. It has a line for each cause.
	obstacle string
	// bad are the cells that are degraded or failed.
	bad []*observe.Cell
	// soaked is when the last soak ends, if nothing else is in the way.
	soaked time.Time
}

func (g gate) rule(report *observe.Report, fleet *config.Fleet, now time.Time) (r ruling) {
	cells := slices.DeleteFunc(slices.Clone(report.Cells), func(c *observe.Cell) bool { return !g.takes(c.Placement()) })
	if len(cells) == 0 {
		return ruling{obstacle: "no cluster is left to vouch for the release"}
	}
	r.bad = slices.DeleteFunc(slices.Clone(cells), func(c *observe.Cell) bool { return !c.State.IsBad() })
	if slices.ContainsFunc(cells, func(c *observe.Cell) bool { return c.State != live.Healthy }) {
		r.obstacle = strings.TrimSpace(observe.Reasons(cells) + report.NoteLines())
		return r
	}
	for _, c := range cells {
		soak := paceOf(fleet, c.Stage).Soak
		switch end := c.HealthySince.Add(soak); {
		case soak == 0 || g.noSoak || c.Stage == g.entering:
		case c.HealthySince.IsZero():
			return ruling{obstacle: fmt.Sprintf("Argo CD does not say since when %s is healthy, so its soak cannot be timed; "+
				"sync it once, or pass --no-soak", c.Name)}
		case end.After(now) && end.After(r.soaked):
			r.soaked = end
			r.obstacle = fmt.Sprintf("%s soaks until %s", c.Name, end.UTC().Format(time.RFC3339))
		}
	}
	return r
}

func paceOf(fleet *config.Fleet, stage string) config.Pace {
	if i := slices.Index(fleet.StageNames(), stage); i >= 0 {
		return fleet.Stages[i].Pace
	}
	return config.Pace{}
}

func batchesOf(fleet *config.Fleet) func(stage string, size int) int {
	return func(stage string, size int) int { return paceOf(fleet, stage).Batch(size) }
}

// PromoteIfHealthy makes a promotion, one batch of it, only if the stages before are healthy and have soaked.
// It does not wait, and the error of a gate that is shut is a *observe.NotHealthy.
func PromoteIfHealthy(ctx context.Context, m *observe.Monitor, promote promotion.Promote, waivers Waivers,
	dryRun bool) (*edit.Outcome, error) {
	result, err := expandLocally(ctx, m.Repo)
	if err == nil {
		err = waivers.check(result)
	}
	if err != nil {
		return nil, err
	}
	promote.Skip, promote.Limit = waivers.Skip, batchesOf(result.Fleet)
	return edit.RunIf(ctx, m.Repo, promote, dryRun, func(outcome *edit.Outcome) error {
		return waivers.admit(ctx, m, outcome.Steps)
	})
}

func (w Waivers) admit(ctx context.Context, m *observe.Monitor, steps []edit.Step) error {
	if len(steps) == 0 {
		return nil
	}
	result, err := expandLocally(ctx, m.Repo) // again, now that no other edit can come between
	if err != nil {
		return err
	}
	var gates []gate
	for _, step := range steps {
		gates = append(gates, w.gateOf(step))
	}
	report, err := m.Settle(ctx, result, pickOf(gates))
	if err != nil {
		return err
	}
	var obstacles []string
	for _, g := range gates {
		if r := g.rule(report, result.Fleet, time.Now()); r.obstacle != "" {
			obstacles = append(obstacles, r.obstacle)
		}
	}
	if len(obstacles) > 0 {
		return observe.NotHealthyf("nothing is promoted\n%s", strings.Join(obstacles, "\n"))
	}
	return nil
}

func (w Waivers) check(result *expand.Result) error {
	known := selection.ClusterNames(result)
	for _, name := range w.Skip {
		if !slices.Contains(known, name) {
			return diag.Usagef("--skip: there is no cluster %q; %s", name, diag.Suggest(name, known))
		}
	}
	return nil
}
