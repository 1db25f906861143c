package rollout

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/gate"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// PromoteIfHealthy writes one batch of a promotion, only if the stages before have passed the release.
// It does not wait, and the error of a gate that is shut is an *observe.NotHealthy.
func PromoteIfHealthy(
	ctx context.Context, g *gate.Gate, promote promotion.Promote, dryRun bool,
) (*edit.Outcome, error) {
	repo := g.Monitor.Repo
	result, err := expandFor(ctx, repo, []string{promote.App})
	if err != nil {
		return nil, err
	}
	files, unstaged := rolledOut(result, repo.Options.Dir, []string{promote.App}) // promote itself reports a bad name
	if err := g.Prepare(result, func(p *expand.Placement) bool { return files[p.File] }); err != nil {
		return nil, err
	}
	// shut is what stands in the way of every next step. Promote still says if there is none, or one that it refuses.
	var shut error
	if unstaged == nil && !isDirected(promote) {
		apps := slices.DeleteFunc(slices.Clone(result.Apps), func(app *config.App) bool { return !files[app.File] })
		var outcome *edit.Outcome
		if outcome, shut, err = takeNextSteps(ctx, g, result, apps, dryRun); outcome != nil || err != nil {
			return outcome, err
		}
	}
	promote.Skip = g.Skip
	promote.Limit = func(stage string, size int) int {
		return result.Fleet.Stages[slices.Index(result.Fleet.StageNames(), stage)].Batch(size)
	}
	outcome, err := edit.RunIf(ctx, repo, promote, dryRun, func(outcome *edit.Outcome) error {
		switch outcome.ForReview = true; {
		case len(outcome.Steps) == 0:
			return nil
		case shut != nil:
			return shut
		}
		return admitSteps(ctx, g, promote.App, outcome.Steps)
	})
	if refusal, is := errors.AsType[*edit.Refusal](err); is && refusal.Cause == edit.Unmerged && shut != nil {
		return nil, shut // what is not pushed has not run yet, which is no fault
	}
	return outcome, err
}

// isDirected reports whether a flag says what goes where.
func isDirected(p promotion.Promote) bool {
	return p.From+p.Release+p.Selector != "" || len(p.To)+len(p.Only) > 0 ||
		p.One || p.Pin || p.Follow || p.Tidy || p.Force
}

func shutBy(look *gate.Look, reasons []string) error {
	if err := look.Hopeless(); err != nil {
		return err
	}
	return observe.NotHealthyf("nothing is promoted\n%s",
		strings.TrimSpace(strings.Join(reasons, "\n")+"\n"+look.NoteLines()))
}

// takeNextSteps writes what a rollout would, for a merge to approve. Without an outcome, shut says what is in the way.
func takeNextSteps(
	ctx context.Context, g *gate.Gate, result *expand.Result, apps []*config.App, dryRun bool,
) (_ *edit.Outcome, shut, err error) {
	orders := func(*promotion.Way) release.Orders { return release.Orders{IgnoresManual: true} }
	look, decisions, err := g.Decide(ctx, result, apps, orders)
	if err != nil {
		return nil, nil, err
	}
	var carry promotion.Carry
	var steps []edit.Step
	var reasons, notes []string
	for _, d := range decisions {
		if d.Err != nil {
			return nil, nil, d.Err
		}
		for _, wait := range slices.Backward(d.Plan.Waits) {
			reasons = append(reasons, wait.Reason)
		}
		if step := d.Plan.Step; step != nil {
			steps = append(steps, edit.Step{App: d.App.Name, File: d.App.File, ID: step.Release.ID,
				Message: d.Message(),
				Summary: d.Way.Summarize(step.Release, step.To), Stage: step.Stage, From: step.From, To: step.To,
				Remaining: step.Remaining, Release: d.Way.Versions(step.Release, step.To[0])})
			if len(step.Remaining) > 0 {
				notes = append(notes, "still to go: "+strings.Join(step.Remaining, ", "))
			}
		}
		if d.Plan.Step != nil || len(d.Plan.Starts)+len(d.Plan.LetsGo) > 0 {
			carry.Plans = append(carry.Plans, d.Planned)
		}
	}
	if len(carry.Plans) == 0 {
		return nil, shutBy(look, reasons), nil
	}
	outcome, err := edit.RunIf(ctx, g.Monitor.Repo, carry, dryRun, func(outcome *edit.Outcome) error {
		outcome.Steps, outcome.Notes, outcome.ForReview = steps, append(outcome.Notes, notes...), true
		return nil
	})
	return outcome, nil, err
}

// admitSteps judges the clusters that each step comes after: the stages before, and the earlier batches of its own.
func admitSteps(ctx context.Context, g *gate.Gate, app string, steps []edit.Step) error {
	result, err := expandFor(ctx, g.Monitor.Repo, []string{app}) // again, now that no other edit can come between
	if err != nil {
		return err
	}
	byFile := map[string]edit.Step{}
	for _, step := range steps {
		byFile[step.File] = step
	}
	vouches := func(p *expand.Placement) bool {
		step := byFile[p.File]
		return slices.Contains(step.Earlier, p.Cluster) || slices.Contains(step.Reached, p.Cluster)
	}
	look, err := g.Settle(ctx, result, vouches)
	if err != nil {
		return err
	}
	judged := map[string][]*gate.Judged{}
	for _, p := range result.Placements {
		if j := look.Of(p); j != nil {
			judged[p.File] = append(judged[p.File], j)
		}
	}
	var reasons []string
	for _, step := range steps {
		if reason := obstacleTo(ctx, g, step, judged[step.File], result.Fleet.StageNameOf(step.From)); reason != "" {
			reasons = append(reasons, reason)
		}
	}
	if len(reasons) > 0 {
		return shutBy(look, reasons)
	}
	return nil
}

func obstacleTo(ctx context.Context, g *gate.Gate, step edit.Step, judged []*gate.Judged, leaves string) string {
	open := func() verdict.Verdict {
		verdicts := make([]verdict.Verdict, len(judged))
		for i, j := range judged {
			if verdicts[i] = j.Verdict; j.Verdict.Soaking && slices.Contains(step.Reached, j.Cluster) {
				verdicts[i] = verdict.Verdict{Kind: verdict.Pass} // a batch need not soak
			}
		}
		return verdict.Join(verdicts...)
	}
	if open().Kind == verdict.Pass {
		g.Vouch(ctx, leaves, step.ID,
			slices.DeleteFunc(slices.Clone(judged), func(j *gate.Judged) bool { return j.Stage != leaves }))
	}
	return open().Reason
}
