// Package gate observes the clusters, judges the release on each, and decides each app's next step.
// It writes nothing, so that a page can show the very decision that a rollout acts on.
package gate

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// queriesAtOnce bounds the load on Prometheus.
const queriesAtOnce = 8

// Options say what a gate asks for, and what it may pass over.
type Options struct {
	NoSoak bool
	// Skip names clusters that neither hold a release back nor get it.
	Skip []string
	// Prometheus has the addresses from the command line.
	Prometheus live.ByZone
	// Verify is a shell command that must pass before a release leaves a stage, or "".
	Verify string
	// Log gets what that command prints.
	Log io.Writer
}

// Gate judges one checkout's releases, as often as it is asked to. What it remembers only saves work,
// or keeps a new hold from passing for an old one.
type Gate struct {
	Options
	Monitor *observe.Monitor

	fineAt   map[string]time.Time
	verified map[smokeTest]smokeResult
}

// Prepare turns the stages and globs in Skip into clusters. It refuses options that do not fit the fleet, and checks of
// the picked Applications that nothing could answer.
func (g *Gate) Prepare(result *expand.Result, pick observe.Pick) (err error) {
	if len(g.Skip) > 0 {
		if g.Skip, err = selection.Clusters(result, g.Skip, ""); err != nil {
			return diag.Usagef("--skip: %v", err)
		}
	}
	zones := result.Fleet.Zones()
	for zone := range g.Prometheus {
		if zone != "" && !slices.Contains(zones, zone) {
			return diag.Usagef("--prometheus: the fleet has no zone %q", zone)
		}
	}
	for _, p := range result.Placements {
		if !p.Enabled || !pick(p) || slices.Contains(g.Skip, p.Cluster) ||
			result.Fleet.StageNameOf(p.Cluster) == "" {
			continue
		}
		if checks := p.Checks(); len(checks) > 0 {
			if _, err := openMetrics(g.Prometheus, p.Zone); err != nil {
				return fmt.Errorf("%s has the check %s on %s, and %w", p.App, checks[0].Name, p.Cluster, err)
			}
		}
	}
	return nil
}

// Judged is one Application with the verdict on its release.
type Judged struct {
	*observe.Cell
	Verdict verdict.Verdict

	evidence verdict.Evidence
	rules    verdict.Rules
	// unmeasured are the checks that have not been asked for.
	unmeasured []verdict.Check
}

func (j *Judged) judge() { j.Verdict = verdict.Of(j.evidence, j.rules, j.Now()) }

func (j *Judged) isFine() bool { return j.Verdict.Kind == verdict.Pass || j.Verdict.Planned }

func (j *Judged) isOnTrial() bool { return j.evidence.OnTrial(j.rules, j.Now()) }

// Look is a report with a verdict for each Application.
type Look struct {
	*observe.Report
	all         []*Judged
	byPlacement map[*expand.Placement]*Judged
}

// Of is nil for a placement that was not looked at.
func (l *Look) Of(p *expand.Placement) *Judged { return l.byPlacement[p] }

// Settle looks for a caller who acts on the answer: it has Argo CD compare again wherever a verdict waits for that.
// The result must have details.
func (g *Gate) Settle(ctx context.Context, result *expand.Result, pick observe.Pick) (*Look, error) {
	g.Monitor.Thorough = true
	for asked := false; ; asked = true {
		report, err := g.Monitor.Settle(ctx, result, pick)
		if err != nil {
			return nil, err
		}
		look := g.read(result, report)
		var due []*observe.Cell
		for _, j := range look.all {
			if j.Verdict.NeedsComparison {
				due = append(due, j.Cell)
			}
		}
		if asked || !g.Monitor.Compare(ctx, due) {
			g.finish(ctx, look)
			return look, ctx.Err()
		}
	}
}

func (g *Gate) read(result *expand.Result, report *observe.Report) *Look {
	look := &Look{Report: report, byPlacement: make(map[*expand.Placement]*Judged, len(report.Cells))}
	for _, c := range report.Cells {
		p := c.Placement()
		if p == nil || p.Detail == nil {
			continue
		}
		pace := result.Fleet.PaceOf(c.Cluster)
		j := &Judged{Cell: c, evidence: c.Evidence(), unmeasured: p.Checks(),
			rules: verdict.Rules{Soak: pace.Soak, Grace: pace.Grace, Deadline: pace.Deadline, NoSoak: g.NoSoak}}
		if j.evidence.FineAt = g.fineAt[c.Name]; c.Stage == "" {
			j.unmeasured = nil // no release leaves it
		}
		if c.State == live.Healthy {
			c.HealthySince = j.evidence.HealthySince()
		}
		j.judge()
		look.all, look.byPlacement[p] = append(look.all, j), j
	}
	return look
}

// finish measures the releases that are on trial. An older one is measured only when it is about to move on,
// so that last month's incident does not fail a finished rollout for ever.
func (g *Gate) finish(ctx context.Context, look *Look) {
	g.measure(ctx, slices.DeleteFunc(slices.Clone(look.all), func(j *Judged) bool { return !j.isOnTrial() }))
	if g.fineAt == nil {
		g.fineAt = map[string]time.Time{}
	}
	for _, j := range look.all {
		if j.isFine() {
			g.fineAt[j.Name] = j.Now()
		}
	}
}

// measure adds the checks to the verdicts.
func (g *Gate) measure(ctx context.Context, some []*Judged) {
	some = slices.DeleteFunc(slices.Clone(some), func(j *Judged) bool {
		return len(j.unmeasured) == 0 || j.evidence.State == verdict.Unclear || j.evidence.State == verdict.Parked
	})
	ask := func(ctx context.Context, i int) (all []verdict.Measured) {
		j := some[i]
		source, err := openMetrics(g.Prometheus, j.Zone)
		since := j.evidence.DeployedAt
		if since.IsZero() && j.evidence.State == verdict.Healthy { // it was in sync before Argo CD first saw it
			since = j.evidence.HealthySince()
		}
		for _, check := range j.unmeasured {
			switch {
			case err != nil:
				all = append(all, verdict.Measured{Check: check, Fault: err.Error()})
			case since.IsZero():
				all = append(all, verdict.Measured{Check: check,
					Fault: "Argo CD does not say when it was deployed; sync it once"})
			default:
				all = append(all, source.measure(ctx, check, j.rules, since, j.Now()))
			}
		}
		return all
	}
	for i, measured := range parallel.Ordered(ctx, len(some), queriesAtOnce, ask) {
		some[i].evidence.Checks, some[i].unmeasured = measured, nil
		some[i].judge()
	}
}
