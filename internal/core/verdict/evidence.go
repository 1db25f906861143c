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
	// GivenAt is when git last changed what the Application is to run. No hold is older.
	GivenAt time.Time
	// FineAt is when the caller last saw it pass, or wait as planned. No hold is older than that either.
	FineAt time.Time
	Checks []Measured
}

// Deployed reports whether the release is known to have been applied.
func (e Evidence) Deployed() bool { return !e.DeployedAt.IsZero() }

// HealthySince is where a soak counts from. Health alone cannot time it, since it may stay Healthy across a release.
func (e Evidence) HealthySince() time.Time { return latest(e.SyncedAt, e.Since) }

// OnTrial reports whether the release is new enough that a failure takes it back.
func (e Evidence) OnTrial(rules Rules, now time.Time) bool {
	start := latest(e.DeployedAt, e.SyncedAt)
	switch {
	case e.State == Unrenderable:
		start = latest(e.Since, e.GivenAt)
	case e.MayBeOlder:
		start = e.GivenAt
	}
	return !start.IsZero() && now.Sub(start) <= max(rules.Soak, rules.Deadline, rules.Grace)+afterSoak
}
