package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/gate"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// conclude ends the rollout of an app that takes no step, unless it is worth waiting. Without mayEnd it only reports.
func (r *run) conclude(t *turn, mayEnd bool) {
	outcome, reason := r.outcome(t), t.reasons(t.Plan.Waits)
	t.noteWaits()
	if outcome != Stuck {
		t.stuckAt = time.Time{}
	} else if t.stuckAt = cmp.Or(t.stuckAt, time.Now()); r.mayChange() && time.Since(t.stuckAt) < moment {
		// A commit may be much older than its push, and a drift than its self-heal.
		outcome = ""
	}
	switch {
	case outcome == "" || !mayEnd:
		r.report(t.app, reason)
	case outcome == Complete:
		r.end(t.app, outcome, strings.TrimSpace(t.completion(r.gate.Skip)+"\n"+reason))
	case outcome == Replaced:
		r.end(t.app, outcome, "the release that was approved has been replaced or taken back midway\n"+reason)
	case outcome == Stuck:
		r.end(t.app, outcome,
			fmt.Sprintf("%s\nstuck: nothing has moved for %s or more", reason, verdict.Span(verdict.StuckAfter)))
	default:
		r.end(t.app, outcome, reason)
	}
}

// concludeAfterStep is for --once. A step in one stage must not hide a failure in another.
func (r *run) concludeAfterStep(t *turn) {
	t.noteWaits()
	for _, wait := range t.Plan.Waits {
		if wait.For == release.Failure && wait.Stage != t.step.Stage {
			r.end(t.app, Unhealthy, t.reasons([]release.Wait{wait}))
			return
		}
	}
	r.end(t.app, Stepped, "")
}

// outcome is "" where the run should wait.
func (r *run) outcome(t *turn) Outcome {
	passing := slices.DeleteFunc(slices.Clone(t.Plan.Waits), func(w release.Wait) bool { return !t.isWorthWaiting(w) })
	for _, wait := range slices.Backward(t.Plan.Waits) { // the first stage first
		mayMend := func(other release.Wait) bool {
			return t.indexOf(other.Stage) < t.indexOf(wait.Stage) && other.Release != wait.Release
		}
		if outcome := t.badNews(wait); outcome != "" && (r.Once || !slices.ContainsFunc(passing, mayMend)) {
			return outcome
		}
	}
	waitsFor := func(kinds ...release.Obstacle) bool {
		return slices.ContainsFunc(t.Plan.Waits, func(w release.Wait) bool { return slices.Contains(kinds, w.For) })
	}
	switch {
	case len(passing) > 0 && (r.Once || r.waitsInVain(t, passing)):
		return NotYet
	case len(passing) > 0:
		return ""
	case waitsFor(release.Rejected, release.Freeze, release.Refusal):
		return Refused
	case slices.ContainsFunc(t.Plan.Waits, t.lostApproval):
		return Replaced
	case waitsFor(release.NeedsApproval):
		return AwaitsApproval
	}
	return Complete
}

// badNews is the outcome of a wait that no waiting will end, or "".
func (t *turn) badNews(w release.Wait) Outcome {
	isPaused := func(j *gate.Judged) bool { return j.Placement().Paused && j.State == live.OutOfSync }
	switch {
	case w.For == release.Failure:
		return Unhealthy
	case w.Verdict.Stuck:
		return Stuck
	case w.For == release.Health && w.Verdict.Planned && slices.ContainsFunc(t.On(w.Clusters), isPaused):
		return Refused
	}
	return ""
}

// isWorthWaiting leaves out what only a person can lift, and the stages behind a stage that is shut,
// unless the run has been let into them.
func (t *turn) isWorthWaiting(w release.Wait) bool {
	passes := []release.Obstacle{release.Soak, release.Health, release.Dependency, release.EarlierRelease}
	if !slices.Contains(passes, w.For) || t.badNews(w) != "" {
		return false
	}
	isShut := slices.ContainsFunc(t.Plan.Waits, func(door release.Wait) bool {
		isFrozenOut := door.For == release.Freeze &&
			(t.indexOf(door.Stage) < t.indexOf(w.Stage) || door.Release != w.Release)
		return (door.For == release.NeedsApproval || door.For == release.Rejected || isFrozenOut) &&
			t.indexOf(door.Stage) <= t.indexOf(w.Stage)
	})
	_, isApproved := t.approved[w.Stage]
	return !isShut || isApproved && t.reached(w.Stage) ||
		slices.ContainsFunc(t.Steps, func(s Step) bool { return s.Stage == w.Stage })
}

// waitsInVain reports whether all that is left are dependencies, of which one has ended badly in this very run.
func (r *run) waitsInVain(t *turn, passing []release.Wait) bool {
	return !slices.ContainsFunc(passing, func(w release.Wait) bool {
		return w.For != release.Dependency || !slices.ContainsFunc(t.On(w.Clusters), func(j *gate.Judged) bool {
			return slices.ContainsFunc(j.Placement().DependsOn, func(name string) bool {
				_, fellShort := r.fellShort.Load(name)
				return fellShort
			})
		})
	})
}

// lostApproval reports whether another release waits at a stage that the approved one has not reached.
func (t *turn) lostApproval(w release.Wait) bool {
	return w.For == release.NeedsApproval && t.own[w.Stage] && !t.reached(w.Stage)
}

// reached reports whether a stage has the release that was approved for it.
func (t *turn) reached(stage string) bool {
	i := t.indexOf(stage)
	return i < len(t.Way.Stages) && slices.ContainsFunc(t.Way.Stages[i].Clusters, func(c *release.Cluster) bool {
		return c.Has != nil && c.Has.ID == t.approved[stage].Release
	})
}

// indexOf puts the clusters in no stage last.
func (t *turn) indexOf(stage string) int {
	if i := slices.IndexFunc(t.Way.Stages, func(s release.Stage) bool { return s.Name == stage }); i >= 0 {
		return i
	}
	return len(t.Way.Stages)
}

func (t *turn) reasons(waits []release.Wait) string {
	var lines []string
	for _, wait := range slices.Backward(waits) {
		if lines = append(lines, wait.Reason); wait.For == release.Failure && t.noWayBack != "" {
			lines = append(lines, "not rolled back: "+t.noWayBack)
		}
	}
	return strings.Join(slices.Compact(lines), "\n")
}

func (t *turn) noteWaits() {
	t.Waits = nil
	for _, wait := range slices.Backward(t.Plan.Waits) {
		own := Wait{For: wait.For, Stage: wait.Stage, Clusters: wait.Clusters, Reason: wait.Reason}
		if wait.Release != nil {
			own.Release = wait.Release.ID
		}
		t.Waits = append(t.Waits, own)
	}
}

func (t *turn) completion(skipped []string) string {
	words := "it has started on every cluster"
	if last := len(t.Way.Stages) - 1; last >= 0 {
		words = "every stage is healthy"
		first, _ := t.Way.Current(0)
		if current, _ := t.Way.Current(last); current != nil && current == first && len(t.Plan.Waits) == 0 {
			words = fmt.Sprintf("every stage runs %s, healthy", current)
		}
	}
	if len(skipped) > 0 {
		words += "; skipped: " + strings.Join(skipped, ", ")
	}
	return words
}
