package verdict

import "time"

// State is what Argo CD shows of a release, as far as that is the release's own doing.
type State int

const (
	// Unclear says nothing of the release: it has not arrived, something else is broken, or a person must step in.
	Unclear State = iota
	// Parked is a release that waits as planned: paused, frozen, synced by hand, or in a sync window.
	Parked
	// Progressing is its own sync under way, or its workloads starting.
	Progressing
	Healthy
	Degraded
	// SyncFailed is its own sync, failed on a cluster that answered.
	SyncFailed
	// Unrenderable is a release that renders neither in Argo CD nor here.
	Unrenderable
)

// Evidence is what is known of a release in one Application. A time that is not known is zero.
type Evidence struct {
	// Name is the Application's. Reason starts with it, and explains any state but Healthy.
	Name, Reason string
	State        State
	// Since is when the state began, and ComparedAt when Argo CD last looked.
	Since, ComparedAt time.Time
	// DeployedAt and SyncedAt are the start and the end of the release's first sync. A self-heal moves neither.
	DeployedAt, SyncedAt time.Time
	// MayBeOlder says that Argo CD's history is too short to show that this sync was the first.
	MayBeOlder bool
	// Retries says that its sync keeps failing. Each commit to the repo starts that anew, so Since may never grow old.
	Retries bool
	// GivenAt is when git last changed what the Application is to run. It dates a hold that Argo CD does not.
	GivenAt time.Time
	// FineAt is when the caller last saw it pass, or wait as planned. No hold is older.
	FineAt time.Time
	Checks []Measured
	// SmokeTest is nil unless one was run and did not pass.
	SmokeTest *SmokeTest
}

// SmokeTest is a command that has failed, or could not tell.
type SmokeTest struct {
	Failed  bool
	Outcome string
}

// Deployed reports whether the release is known to have been applied.
func (e Evidence) Deployed() bool { return !e.DeployedAt.IsZero() }

// HealthySince is where a soak counts from. Health alone cannot time it, since it may stay Healthy across a release.
func (e Evidence) HealthySince() time.Time { return latest(e.SyncedAt, e.Since) }

// OnTrial reports whether the release is new: within an hour past its soak, counted from its first sync.
func (e Evidence) OnTrial(rules Rules, now time.Time) bool {
	start := latest(e.DeployedAt, e.SyncedAt)
	if e.State == Unrenderable && !e.Deployed() {
		start = e.Since
	}
	return !start.IsZero() && now.Sub(start) <= max(rules.Soak, rules.Deadline, rules.Grace)+afterSoak
}
