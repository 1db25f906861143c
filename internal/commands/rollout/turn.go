package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// app is one app's way through the stages. What it remembers only stops a run; no step depends on it.
type app struct {
	Result
	dir string
	// release is that of the first stage when the run began, and passed are the clusters since seen to have it.
	release *config.Release
	passed  map[string]bool
	// obstacle is the last one logged.
	obstacle string
}

func (a *app) pass(clusters []string) {
	if a.passed == nil {
		a.passed = map[string]bool{}
	}
	for _, name := range clusters {
		a.passed[name] = true
	}
}

// turn is what an app would do next, and what must be healthy first.
type turn struct {
	*app
	gate gate
	// step and files are the promotion. There is none if every stage has the release, or if it is refused.
	step    *edit.Step
	files   []edit.File
	refusal *edit.Refusal
}

// move is a commit to push.
type move struct {
	Step
	app             *app
	files           []edit.File
	message, reason string
}

func (m *move) subject() string {
	subject, _, _ := strings.Cut(m.message, "\n")
	return subject
}

// staged are the app's Applications that a rollout minds, by stage.
func (r *run) staged(a *app) []*expand.Placement {
	fleet := r.result.Fleet
	placements := slices.DeleteFunc(slices.Clone(r.result.Placements), func(p *expand.Placement) bool {
		return p.File != a.File || !p.Enabled || fleet.StageOf(p.Cluster) == len(fleet.Stages) ||
			slices.Contains(r.Skip, p.Cluster)
	})
	slices.SortStableFunc(placements, func(a, b *expand.Placement) int {
		return fleet.StageOf(a.Cluster) - fleet.StageOf(b.Cluster)
	})
	return placements
}

// plan gives nil if it has ended the app's rollout.
func (r *run) plan(ctx context.Context, a *app) (*turn, error) {
	staged := r.staged(a)
	if len(staged) == 0 {
		r.end(a, Replaced, "it no longer runs in any stage")
		return nil, nil
	}
	first := staged[0].Release()
	if a.release == nil {
		a.release = &first
	}
	t := &turn{app: a, gate: gate{file: a.File, noSoak: r.NoSoak}}
	if err := r.planStep(ctx, t, staged); err != nil {
		return nil, err
	}
	// A branch that the first stage follows may bring another release under the same name.
	repeats := t.step != nil && slices.ContainsFunc(t.step.To, func(name string) bool { return a.passed[name] })
	switch {
	case repeats || !first.Equal(*a.release):
		r.end(a, Replaced, fmt.Sprintf("the release was replaced or taken back midway, and %s now has %s; "+
			"run the command again to roll that out", staged[0].Cluster, r.name(first)))
		return nil, nil
	case t.refusal != nil && t.refusal.Cause != edit.Frozen:
		r.end(a, Refused, describe(*t.refusal, "promote"))
		return nil, nil
	case t.step != nil:
		t.gate = r.gateOf(*t.step)
		a.pass(t.gate.clusters)
		return t, nil
	}
	// The last step has yet to prove healthy, also where a freeze bars the next.
	for _, p := range staged {
		if t.refusal == nil || p.Release().Equal(first) && !p.Paused {
			t.gate.clusters, t.gate.noSoak = append(t.gate.clusters, p.Cluster), r.NoSoak || t.refusal != nil
		}
	}
	if len(t.gate.clusters) == 0 {
		r.end(a, Refused, describe(*t.refusal, "promote"))
		return nil, nil
	}
	return t, nil
}

func (r *run) planStep(ctx context.Context, t *turn, staged []*expand.Placement) error {
	if !slices.ContainsFunc(staged, func(p *expand.Placement) bool { return !p.Release().Equal(staged[0].Release()) }) {
		return nil // most apps of a glob, and a plan is costly
	}
	promote := promotion.Promote{Subject: edit.Subject{App: t.dir}, Skip: r.Skip, Limit: batchesOf(r.result.Fleet)}
	outcome, err := edit.Run(ctx, r.monitor.Repo, promote, true)
	if refusal, is := errors.AsType[*edit.Refusal](err); is {
		t.refusal, err = refusal, nil
	} else if err == nil && len(outcome.Steps) > 0 && len(outcome.Files) > 0 {
		t.step, t.files = &outcome.Steps[0], outcome.Files
	}
	return err
}

func (r *run) name(release config.Release) string { return release.Describe(r.branch.name) }

// describe words a refusal of another command, whose flags a rollout does not have.
func describe(refusal edit.Refusal, command string) string {
	if strings.Contains(refusal.Hint, "--") && !strings.Contains(refusal.Hint, "`") {
		refusal.Hint += " (with `argocd-fanout " + command + "`)"
	}
	return strings.TrimSuffix(strings.TrimSpace(refusal.Text(false)), "\nNothing was written.")
}

// decide gives the commit to make, if any. Without one, the app's rollout either has ended or waits.
func (r *run) decide(ctx context.Context, t *turn, ruling ruling, hopeless error) (*move, error) {
	if ruling.obstacle != "" && ruling.obstacle != t.obstacle {
		t.obstacle = ruling.obstacle
		r.logf(t.App, "%s", ruling.obstacle)
	}
	switch {
	case len(ruling.bad) > 0:
		return r.onFailure(ctx, t, ruling)
	case ruling.obstacle != "" && r.Once:
		r.end(t.app, NotYet, ruling.obstacle)
	case ruling.obstacle != "":
		return nil, hopeless
	case t.refusal != nil:
		r.end(t.app, Refused, describe(*t.refusal, "promote"))
	case t.step == nil:
		reason := fmt.Sprintf("every stage runs %s, healthy", r.name(*t.release))
		if len(r.Skip) > 0 {
			reason += "; skipped: " + strings.Join(r.Skip, ", ")
		}
		r.end(t.app, Complete, reason)
	case paceOf(r.result.Fleet, t.step.Stage).Manual && !slices.Contains(r.Approve, t.step.Stage):
		r.end(t.app, AwaitsApproval, fmt.Sprintf("%s is ready for the manual stage %s; go on with --approve %[2]s",
			r.name(t.step.Release), t.step.Stage))
	default:
		return r.promotion(t), nil
	}
	return nil, nil
}

// namesInSubject bounds a commit's subject. Its body has them all.
const namesInSubject = 4

func (r *run) promotion(t *turn) *move {
	step := t.step
	lines := []string{
		fmt.Sprintf("Promote %s %s to %s\n", t.App, r.name(step.Release), text.Some(step.To, namesInSubject)),
		"Stage: " + step.Stage,
		"Clusters: " + strings.Join(step.To, ", "),
		"Healthy on: " + strings.Join(t.gate.clusters, ", "),
	}
	if len(r.Skip) > 0 {
		lines = append(lines, "Skipped: "+strings.Join(r.Skip, ", "))
	}
	if r.NoSoak {
		lines = append(lines, "Soak: waived")
	}
	return &move{Step: Step{Clusters: step.To, Release: step.Release}, app: t.app, files: t.files,
		message: strings.Join(lines, "\n")}
}
