package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/gate"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/history"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
)

// app is one app's way through the stages. No step depends on what it remembers, except on the approvals.
type app struct {
	Result
	// approved is fixed in the first round. own are those of its stages for which it is one of this app's releases.
	approved map[string]release.Approval
	own      map[string]bool
	// noWayBack says why a rollback was refused, or is "".
	noWayBack string
	// obstacle is the last report, and stuckAt is when it was first seen to be stuck.
	obstacle string
	stuckAt  time.Time
}

// turn is an app in one round.
type turn struct {
	*app
	*gate.Decision
	// step and message are those of its commit. A commit that only notes a pass is no step.
	step    *Step
	message string
	news    []news
}

// round takes each app's next step, all in one push, and says how long to wait before the next round.
func (r *run) round(ctx context.Context) (pause time.Duration, _ error) {
	look, turns, err := r.decide(ctx)
	if err != nil {
		return 0, err
	}
	if r.Webhook != "" {
		for _, t := range turns {
			t.news = r.newsOf(t)
		}
		defer r.tell(ctx, turns)
	}
	writing := slices.DeleteFunc(slices.Clone(turns), func(t *turn) bool { return !t.Plan.Writes() })
	pause = observe.Patience(r.lastStep)
	for _, t := range turns {
		for _, wait := range t.Plan.Waits {
			pause = min(pause, cmp.Or(wait.Verdict.Left, pause))
		}
		if !t.Plan.Writes() {
			r.conclude(t, look.Hopeless() == nil)
		}
	}
	if len(writing) == 0 {
		return max(time.Millisecond, pause), look.Hopeless()
	}
	return 0, cmp.Or(r.write(ctx, writing), look.Hopeless())
}

func (r *run) decide(ctx context.Context) (*gate.Look, []*turn, error) {
	byFile := map[string]*app{}
	for _, a := range r.active() {
		byFile[a.File] = a
	}
	present := slices.DeleteFunc(slices.Clone(r.result.Apps), func(c *config.App) bool { return byFile[c.File] == nil })
	look, decisions, err := r.gate.Decide(ctx, r.result, present, func(way *promotion.Way) release.Orders {
		a := byFile[way.App().File]
		if a.approved == nil {
			a.approved, a.own = r.approvals.of(way.Pipeline)
		}
		return release.Orders{Approvals: a.approved, RollsBack: r.RollsBack && a.noWayBack == ""}
	})
	if err != nil {
		return nil, nil, err
	}
	var turns []*turn
	for _, d := range decisions {
		a := byFile[d.App.File]
		switch {
		case d.Err != nil:
			r.end(a, Refused, d.Err.Error())
		case len(d.Way.Clusters()) == 0 && len(r.Skip) > 0:
			r.end(a, Refused, "every cluster that runs it is skipped")
		case len(d.Way.Clusters()) == 0:
			continue
		default:
			turns = append(turns, &turn{app: a, Decision: d})
		}
		delete(byFile, d.App.File)
	}
	for _, a := range byFile {
		r.end(a, Replaced, "it no longer runs in any stage")
	}
	return look, turns, nil
}

// write makes one edit of the turns, a commit for each, and one push.
func (r *run) write(ctx context.Context, turns []*turn) error {
	turns = turns[:min(len(turns), cmp.Or(r.mostAtOnce, len(turns)))]
	var carry promotion.Carry
	for _, t := range turns {
		t.step, t.message = t.describeStep(), t.Message(r.trailers(t.Plan.Step)...)
		carry.Plans = append(carry.Plans, t.Planned)
	}
	outcome, err := edit.Run(ctx, r.checkout(), carry, true)
	if refusal, is := errors.AsType[*edit.Refusal](err); is {
		// One app must not stop the others, so the next rounds halve them until it is found.
		if r.mostAtOnce = len(turns) / 2; len(turns) == 1 {
			r.refuse(turns[0], refusal)
		}
		return nil
	} else if err != nil {
		return err
	}
	own, rest := map[string][]edit.File{}, []edit.File{}
	owners := map[string]string{}
	for _, t := range turns {
		owners[t.File], owners[expand.LockFile(t.App)] = t.File, t.File
	}
	for _, file := range outcome.Files {
		if owner := owners[file.Path]; owner != "" {
			own[owner] = append(own[owner], file)
		} else {
			rest = append(rest, file)
		}
	}
	turns = slices.DeleteFunc(turns, func(t *turn) bool {
		if t.Refusal != nil || len(own[t.File]) == 0 {
			r.refuse(t, cmp.Or(t.Refusal, &edit.Refusal{Message: "the step would change no file"}))
		}
		return len(own[t.File]) == 0
	})
	commits := make([]string, len(turns))
	for i, t := range turns {
		files := own[t.File]
		if i == len(turns)-1 { // such as the rendered folder, which only the last commit need have right
			files = append(files, rest...)
		}
		if err := r.branch.commit(ctx, files, t.message); err != nil {
			return err
		}
		commits[i] = r.branch.tip
	}
	return r.publish(ctx, turns, commits)
}

// refuse lets an app whose rollback has nowhere to go take its other steps, one of which may bring the fix.
func (r *run) refuse(t *turn, refusal *edit.Refusal) {
	if step := t.Plan.Step; step != nil && step.IsRollback() {
		t.noWayBack = describe(*refusal, "rollback")
	} else {
		r.end(t.app, Refused, describe(*refusal, "promote"))
	}
}

// describe words a refusal of another command, whose flags a rollout does not have.
func describe(refusal edit.Refusal, command string) string {
	if strings.Contains(refusal.Hint, "--") && !strings.Contains(refusal.Hint, "`") {
		refusal.Hint += " (with `argocd-fanout " + command + "`)"
	}
	return strings.TrimSuffix(strings.TrimSpace(refusal.Text(false)), "\nNothing was written.")
}

func (r *run) trailers(step *release.Step) (lines []string) {
	if step != nil && step.IsRollback() {
		return nil
	}
	if step != nil && step.Approved && r.Approver != "" {
		lines = append(lines, history.ApprovedByTrailer+r.Approver)
	}
	if len(r.gate.Skip) > 0 {
		lines = append(lines, "Skipped: "+strings.Join(r.gate.Skip, ", "))
	}
	if r.NoSoak {
		lines = append(lines, "Soak: waived")
	}
	return lines
}

func (t *turn) describeStep() *Step {
	if step := t.Plan.Step; step != nil {
		return &Step{Clusters: step.To, Stage: step.Stage, ID: step.Release.ID, RolledBack: step.IsRollback(),
			Release: t.Way.Versions(step.Release, step.To[0])}
	}
	if clusters := slices.Concat(t.Plan.Starts, t.Plan.LetsGo); len(clusters) > 0 {
		return &Step{Clusters: clusters, Release: t.On(clusters)[0].Placement().Release()}
	}
	return nil
}

func (r *run) publish(ctx context.Context, turns []*turn, commits []string) error {
	if len(turns) == 0 {
		return nil
	}
	if err := r.branch.push(ctx); errors.Is(err, errBranchMoved) {
		r.logf(cmp.Or(r.repo, "origin"), "%s has moved; deciding again", r.branch.name)
		return err
	} else if err != nil {
		return err
	}
	r.lastStep = time.Now()
	var last []*turn
	for i, t := range turns {
		subject, _, _ := strings.Cut(t.message, "\n")
		r.logf(t.app.App, "pushed %.7s: %s", commits[i], subject)
		if t.step == nil {
			r.conclude(t, true)
			continue
		}
		t.step.Commit = commits[i]
		t.Steps, t.obstacle, t.stuckAt = append(t.Steps, *t.step), "", time.Time{}
		if step := t.Plan.Step; t.step.RolledBack {
			r.end(t.app, RolledBack, fmt.Sprintf("%s, so %s is rejected", step.Cause, step.Release))
		} else if r.Once {
			r.concludeAfterStep(t)
		}
		if t.Outcome != "" {
			last = append(last, t)
		}
	}
	if len(last) == 0 && len(r.active()) > 0 {
		return nil
	}
	// No later round will bring the checkout up to these commits, or tell Argo CD of them.
	if err := r.catchUp(ctx); err != nil || len(last) == 0 {
		return err
	}
	return r.announce(ctx, last)
}

// announce asks Argo CD to look at the last steps of some apps. It follows a rollback until Argo CD has read it, and
// says so if it cannot land.
func (r *run) announce(ctx context.Context, turns []*turn) error {
	byFile := map[string]*turn{}
	for _, t := range turns {
		byFile[t.File] = t
	}
	moved := func(p *expand.Placement) bool {
		return byFile[p.File] != nil && slices.Contains(byFile[p.File].step.Clusters, p.Cluster)
	}
	monitor := r.gate.Monitor
	for started := time.Now(); ; {
		monitor.Thorough = false
		report, err := monitor.Settle(ctx, r.result, moved)
		if err != nil {
			return err
		}
		back := slices.DeleteFunc(report.Cells, func(c *observe.Cell) bool { return !byFile[c.Placement().File].step.RolledBack })
		isUnread := func(c *observe.Cell) bool { return c.IsUnread() && c.Obstacle() == "" }
		if slices.ContainsFunc(back, isUnread) && r.mayChange() && time.Since(started) < moment {
			if err := monitor.Pause(ctx, 0); err != nil {
				return err
			}
			continue
		}
		for _, c := range back {
			if a := byFile[c.Placement().File].app; c.Obstacle() != "" {
				r.end(a, RolledBack, fmt.Sprintf("%s\nthe rollback cannot land on %s: %s", a.Reason, c.Cluster, c.Obstacle()))
			}
		}
		return nil
	}
}

// moment is how long even --once waits for Argo CD to act on a refresh, before it reports bad news.
const moment = 15 * time.Second

// mayChange is false where the live state is a saved file.
func (r *run) mayChange() bool { return len(r.gate.Monitor.Live.File) == 0 }
