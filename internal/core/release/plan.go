package release

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// Orders are what a person tells a rollout.
type Orders struct {
	// Approvals let one release into a stage, and no other. They go by the stage's name.
	Approvals map[string]Approval
	// IgnoresManual is for a promotion that is approved otherwise, as by the merge of its pull request.
	IgnoresManual bool
	// RollsBack takes a stage back from a release that has failed.
	RollsBack bool
}

// Approval names a release.
type Approval struct {
	Release string
	// ByID says that a person typed the id, which also passes a hotfix and a rejection.
	ByID bool
}

// Plan is what happens next to an app, and what all else waits for.
type Plan struct {
	// Step is the one promotion or rollback to make, or nil.
	Step *Step
	// Passes, Starts and LetsGo are notes for the lock: the stages that releases have passed, the clusters whose
	// dependencies are healthy, and those that follow again after a rollback.
	Passes []Pass
	Starts []string
	LetsGo []string
	// Waits go from the last stage to the first.
	Waits []Wait
}

// Writes reports whether there is anything to write.
func (p *Plan) Writes() bool { return p.Step != nil || len(p.Passes)+len(p.Starts)+len(p.LetsGo) > 0 }

// Complete reports whether nothing is left to do or to wait for. Clusters may have been passed over.
func (p *Plan) Complete() bool {
	return !p.Writes() && !slices.ContainsFunc(p.Waits, func(w Wait) bool { return w.For != Hotfix && w.For != NewCluster })
}

// Step is a promotion or a rollback.
type Step struct {
	Stage string
	// Release is the one that the clusters get, or in a rollback the one that they leave.
	Release *Release
	// To are the clusters that move, and Remaining those that a later step will.
	To, Remaining []string

	// From is a cluster that has the release, or "" if only the lock does.
	From string
	// HealthyOn are the clusters that vouch for it now. There are none if it passed the stage before in an earlier run.
	HealthyOn []string
	// Approved says that an approval lets it in.
	Approved bool

	// Cause is set for a rollback. It has none of Argo CD's words, so it can go into git.
	Cause string
}

// IsRollback tells the two kinds apart.
func (s *Step) IsRollback() bool { return s.Cause != "" }

// Pass says that a stage found a release healthy.
type Pass struct {
	Stage   string
	Release *Release
}

// Obstacle is a kind of thing that a rollout waits for. Its text is part of the JSON output.
type Obstacle string

// The obstacles that come with a verdict.
const (
	Soak    Obstacle = "soak"
	Health  Obstacle = "health"
	Failure Obstacle = "failure"
)

// The obstacles that pass by themselves.
const (
	// Dependency is another app on the cluster.
	Dependency Obstacle = "dependency"
	// EarlierRelease is one that the stage keeps until it has passed.
	EarlierRelease Obstacle = "earlier-release"
)

// The obstacles that only a person can lift. Hotfix and NewCluster hold back no other cluster.
const (
	NeedsApproval Obstacle = "approval"
	Freeze        Obstacle = "freeze"
	Rejected      Obstacle = "rejected"
	Hotfix        Obstacle = "hotfix"
	NewCluster    Obstacle = "new-cluster"
	// Refusal is a step that promote would refuse, as when the stage before does not agree.
	Refusal Obstacle = "refused"
)

// Wait is why some clusters do not get a release, or have not passed it.
type Wait struct {
	For Obstacle
	// Stage is "" for clusters in none.
	Stage    string
	Clusters []string
	// Release is nil if the clusters are held and none is on its way.
	Release *Release
	// Reason is for people, and may quote Argo CD.
	Reason string
	// Verdict is that of the clusters, for Soak, Health and Failure.
	Verdict verdict.Verdict
}
