// Package verdict says whether a release has passed on a cluster, has failed there, or must be waited for.
// It is one pure function of the evidence and the time, and in doubt it holds.
package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Kind is what a verdict allows.
type Kind int

// Only a Pass lets a release go on, and only a Fail takes it back.
const (
	Hold Kind = iota
	Pass
	Fail
)

func (k Kind) String() string { return [...]string{"hold", "pass", "fail"}[k] }

const (
	// StuckAfter is how long a hold may last that nobody planned.
	StuckAfter = 30 * time.Minute
	// StaleAfter is the age at which a status says nothing of the present. Argo CD compares every three minutes.
	StaleAfter = 10 * time.Minute
	// afterSoak is how long a release stays on trial once its soak is over.
	afterSoak = time.Hour
)

// Verdict is the judgement on one release in one cluster. The zero value holds.
type Verdict struct {
	Kind Kind
	// Reason names the Application, and may quote Argo CD. It is "" for a Pass.
	Reason string
	// Cause is the reason of a Fail without Argo CD's words, which stay out of git, where nobody can take them back.
	Cause string

	// Deployed says that the release is known to have been applied there.
	Deployed bool
	// Healthy says that it runs and is healthy now, and has not failed. Its soak and its checks may be open.
	Healthy bool
	// Soaking says that nothing but the soak is in the way.
	Soaking bool
	// Left is how long it is until time alone can change the verdict, as at the end of a soak, or zero.
	Left time.Duration
	// NeedsComparison says that the verdict waits only for Argo CD to look again.
	NeedsComparison bool

	// Planned says that a Hold is one that people asked for: a soak, a pause, a freeze or a sync window.
	Planned bool
	// Since is when a Hold began. It is zero if that is not known.
	Since time.Time
	// Stuck says that a Hold that is not planned has lasted StuckAfter.
	Stuck bool

	// RollsBack says that a Fail is recent enough to take the release back.
	RollsBack bool
}

// Rules are what a stage asks of a release.
type Rules struct {
	Soak time.Duration
	// Grace is how long Degraded must last to count.
	Grace time.Duration
	// Deadline is how long a release may take to become healthy, or zero for no limit.
	Deadline time.Duration
	// NoSoak lets a release pass without its soak. It stays on trial for as long.
	NoSoak bool
}

// Of judges one Application. now is by Argo CD's clock, like the times in the evidence.
func Of(e Evidence, rules Rules, now time.Time) Verdict {
	j := judge{e, rules, now}
	v := j.decide()
	v.Deployed = e.Deployed()
	if v.Kind == Fail {
		v.RollsBack = e.OnTrial(rules, now) && !e.MayBeOlder
	}
	if v.Kind == Hold && !v.Planned {
		if v.Since.IsZero() || e.Retries && !e.GivenAt.IsZero() {
			v.Since = e.GivenAt
		}
		v.Since = latest(v.Since, e.FineAt)
		v.Stuck = !v.Since.IsZero() && now.Sub(v.Since) >= StuckAfter
	}
	return v
}

type judge struct {
	Evidence
	Rules
	now time.Time
}

func (j judge) decide() Verdict {
	switch {
	case j.State == Parked:
		return Verdict{Reason: j.Reason, Planned: true, Since: j.Since}
	case j.State == Unclear:
		return Verdict{Reason: j.Reason, Since: j.Since}
	case j.now.Sub(j.ComparedAt) > StaleAfter:
		return Verdict{Since: j.ComparedAt, NeedsComparison: true, Reason: fmt.Sprintf(
			"%s: Argo CD has not compared it since %s; see whether its controller runs", j.Name, clock(j.ComparedAt))}
	case j.State == SyncFailed:
		return Verdict{Kind: Fail, Reason: j.Reason, Cause: "the sync of " + j.Name + " failed"}
	case j.State == Unrenderable:
		return Verdict{Kind: Fail, Reason: j.Reason, Cause: j.Name + " does not render"}
	case j.SmokeTest != nil && j.SmokeTest.Failed:
		return Verdict{Kind: Fail, Reason: j.SmokeTest.Outcome, Cause: j.SmokeTest.Outcome}
	}
	if check := j.worstCheck(); check.kind == Fail {
		return Verdict{Kind: Fail, Reason: check.reason, Cause: check.reason}
	} else if j.State == Healthy {
		return j.healthy(check)
	}
	return j.unhealthy()
}

func (j judge) healthy(check checkResult) Verdict {
	since := j.HealthySince()
	v := Verdict{Healthy: true, Since: since}
	end := since.Add(j.Soak)
	switch {
	case check.kind == Hold:
		v.Reason, v.Left, v.Planned = check.reason, check.left, check.left > 0
		v.Since = latest(check.since, end)
	case j.SmokeTest != nil:
		v.Reason, v.Since = j.SmokeTest.Outcome+", which neither passes nor fails", end
	case j.Soak == 0 || j.NoSoak || !since.IsZero() && !j.ComparedAt.Before(end):
		return Verdict{Kind: Pass, Healthy: true}
	case since.IsZero():
		v.Reason = fmt.Sprintf("Argo CD does not say since when %s is healthy, so its soak cannot be timed; "+
			"sync it once, or pass --no-soak", j.Name)
	default:
		// Only a comparison after the end shows that it stayed healthy: a controller that has stopped shows nothing.
		v.Soaking, v.Planned = true, true
		v.Reason = fmt.Sprintf("%s soaks until %s", j.Name, clock(end))
		if j.await(&v, end); v.NeedsComparison {
			v.Reason = fmt.Sprintf("%s: Argo CD has not compared it since its soak ended at %s", j.Name, clock(end))
		}
	}
	return v
}

func (j judge) unhealthy() Verdict {
	v := Verdict{Reason: j.Reason, Since: latest(j.Since, j.DeployedAt)}
	switch {
	case !j.Deployed():
		return v
	case !j.Since.IsZero() && j.Since.Before(j.DeployedAt):
		v.Reason += "; it has been so since before this release"
		return v
	}
	limit, cause := j.Deadline, fmt.Sprintf("%s was not healthy within its deadline of %s", j.Name, Span(j.Deadline))
	switch {
	case j.State == Degraded && j.Since.IsZero():
		v.Reason += "; Argo CD does not say since when, so only a deadline can fail it"
	case j.State == Degraded && (j.Deadline == 0 || j.Grace < j.Deadline):
		limit, cause = j.Grace, j.Name+" was degraded"
		if j.ComparedAt.Before(v.Since.Add(limit)) {
			v.Reason += "; it fails if that lasts " + Span(j.Grace)
		} else {
			return Verdict{Kind: Fail, Reason: j.Reason, Cause: cause}
		}
	}
	if end := v.Since.Add(limit); limit > 0 && !j.ComparedAt.Before(end) {
		return Verdict{Kind: Fail, Reason: j.Reason + "; it is past its deadline of " + Span(limit), Cause: cause}
	} else if limit > 0 {
		// The stage allows this much time, and a verdict comes at its end.
		v.Planned = true
		j.await(&v, end)
	}
	return v
}

// await notes what a hold that ends at a set time still waits for: that time, or a comparison after it.
func (j judge) await(v *Verdict, end time.Time) {
	v.Left = max(0, end.Sub(j.now))
	v.NeedsComparison = v.Left == 0
}

// Join gives one verdict for the Applications that a release has on a cluster, or in a stage. Of none, it holds.
func Join(verdicts ...Verdict) Verdict {
	if len(verdicts) == 0 {
		return Verdict{Reason: "no Application is there to vouch for the release"}
	}
	joined := slices.MaxFunc(verdicts, func(a, b Verdict) int {
		return cmp.Or(cmp.Compare(a.gravity(), b.gravity()), cmp.Compare(a.Left, b.Left), b.Since.Compare(a.Since))
	})
	var reasons []string
	for _, v := range verdicts {
		joined.Healthy, joined.Deployed = joined.Healthy && v.Healthy, joined.Deployed || v.Deployed
		joined.NeedsComparison = joined.NeedsComparison || v.NeedsComparison
		if v.Kind == joined.Kind && v.Reason != "" && (!v.Soaking || v.Reason == joined.Reason) {
			reasons = append(reasons, v.Reason)
		}
	}
	joined.Reason = strings.Join(slices.Compact(reasons), "\n")
	return joined
}

func (v Verdict) gravity() int {
	gravestFirst := []bool{v.RollsBack, v.Kind == Fail, v.Stuck, v.Kind == Hold && !v.Planned,
		v.Kind == Hold && !v.Soaking, v.Kind == Hold, true}
	return -slices.Index(gravestFirst, true)
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func clock(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Span writes a length of time as people do: 1h30m, not 1h30m0s.
func Span(d time.Duration) string {
	written := d.Round(time.Second).String()
	for _, zero := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(written, zero) {
			written = written[:len(written)-2]
		}
	}
	return written
}
