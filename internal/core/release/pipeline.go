package release

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// Pipeline is one app on its way through the stages.
type Pipeline struct {
	// Lock has also the releases of the clusters that follow, so that it gives the order of all.
	Lock *Lock
	// Stages are those in which the app runs, and Unstaged its other clusters.
	Stages   []Stage
	Unstaged []*Cluster
	Facts    Facts
}

// Stage is the clusters of one stage that run the app, by name.
type Stage struct {
	Name string
	config.Pace
	Clusters []*Cluster
}

// Cluster is the app on one cluster.
type Cluster struct {
	Name string
	// Has is what it runs, its pins included. It is nil if the cluster is held.
	Has *Release
	// Locked is what the lock gives it, or nil.
	Locked *Release
	// Today is today's files with its pins. It is set if the cluster follows, or no stage comes before its own.
	Today *Release
	// Follows says that it runs today's files, unless it is Restored: given an earlier release by a rollback.
	Follows, Restored bool
	// Hotfix says that it is locked and has pins, and that a stage comes before its own.
	Hotfix bool
	// Unstarted says that it is held until its dependencies have been seen healthy.
	Unstarted bool
	// Frozen is the reason of a freeze, or "".
	Frozen  string
	Verdict verdict.Verdict
}

// Facts are what only the files can tell.
type Facts interface {
	// Fit says what a release would do on a cluster. from has it, or is nil if only the lock does.
	// The reason is for Hotfixed, Unfit and Refused.
	Fit(r *Release, from, to *Cluster) (fit Fit, reason string)
	// Rejection returns the one that bars a release, or nil.
	Rejection(r *Release) *Rejection
	// Alike reports whether two releases give a cluster the same workloads.
	Alike(a, b *Release, c *Cluster) bool
	// Dependency names what a release must wait for on a cluster, as in "waits for cert-manager on prod-eu", or is "".
	Dependency(r *Release, c *Cluster) string
}

// Fit is what a release would do on a cluster.
type Fit int

// The fits. Promotion passes over a cluster that is Ahead, Hotfixed or Unfit.
const (
	// HasIt and Ahead leave nothing to do.
	HasIt Fit = iota
	Ahead
	Changes
	ChangesNothing
	// Hotfixed has a pin that the release would undo.
	Hotfixed
	// Unfit is a new cluster with files or settings of its own, which the release lacks.
	Unfit
	// Refused takes a person's decision, as when the two run different charts.
	Refused
)

// Fit also knows the order: a locked cluster moves only forward.
func (p *Pipeline) Fit(r *Release, from, to *Cluster) (Fit, string) {
	switch {
	case to.Follows && to.Has == r, !to.Follows && to.Locked == r:
		return HasIt, ""
	case to.Follows && (from == nil || from.Restored):
		return Ahead, "" // it takes pins, from a cluster that has them
	case !to.Follows && to.Locked != nil && p.Lock.Precedes(r, to.Locked):
		return Ahead, ""
	}
	return p.Facts.Fit(r, from, to)
}

// Clusters lists all, stage by stage.
func (p *Pipeline) Clusters() (all []*Cluster) {
	for _, stage := range p.Stages {
		all = append(all, stage.Clusters...)
	}
	return append(all, p.Unstaged...)
}

// Current is the newest release in a stage, and a cluster that has it. A hotfix counts only if every cluster has one.
// Both are nil if all are held.
func (p *Pipeline) Current(stage int) (r *Release, on *Cluster) {
	for _, c := range p.Stages[stage].regular() {
		if c.Has != nil && (r == nil || p.Lock.Precedes(r, c.Has)) {
			r, on = c.Has, c
		}
	}
	return r, on
}

func (s Stage) regular() []*Cluster {
	if regular := Those(s.Clusters, func(c *Cluster) bool { return !c.Hotfix }); len(regular) > 0 {
		return regular
	}
	return s.Clusters
}

// Split divides a stage's clusters into those that run its current release, and those that lack it.
// One that promotion passes over is in neither.
func (p *Pipeline) Split(stage int) (having, lacking []*Cluster) {
	r, on := p.Current(stage)
	for _, c := range p.Stages[stage].regular() {
		fit := Changes
		if r != nil && c.Has == r {
			fit = HasIt
		} else if r != nil && !c.Hotfix && !c.Restored {
			fit, _ = p.Fit(r, on, c)
		}
		switch {
		case fit == HasIt:
			having = append(having, c)
		case fit != Unfit:
			lacking = append(lacking, c)
		}
	}
	return having, lacking
}

// Entering is what goes into the app's first stage where that does not follow, and a cluster that it is for.
func (p *Pipeline) Entering() (*Release, *Cluster) {
	if i := slices.IndexFunc(p.Stages[0].Clusters, func(c *Cluster) bool { return !c.Follows }); i >= 0 {
		return p.Stages[0].Clusters[i].Today, p.Stages[0].Clusters[i]
	}
	return nil, nil
}

// Those is the clusters to keep.
func Those(clusters []*Cluster, keep func(*Cluster) bool) []*Cluster {
	return slices.DeleteFunc(slices.Clone(clusters), func(c *Cluster) bool { return !keep(c) })
}

// Names lists the clusters' names.
func Names(clusters []*Cluster) []string {
	names := make([]string, len(clusters))
	for i, c := range clusters {
		names[i] = c.Name
	}
	return names
}
