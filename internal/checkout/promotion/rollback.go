package promotion

import (
	"errors"
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/history"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
)

const unshallowHint = "this clone is shallow; run `git fetch --unshallow`"

// Rollback takes clusters back to the release that they ran before, and records the one that they leave as rejected.
type Rollback struct {
	edit.Target
	// To is a commit whose releases to go back to.
	To string
	// Reason is kept with the rejection.
	Reason string
}

// Apply writes only the lock, unless it removes a hotfix.
func (e Rollback) Apply(s *edit.Session) error {
	s.Urgent = true
	if readerOf(s).Git == nil {
		return edit.Refuse("earlier releases are read from git, and this is not a git checkout").
			WithHint("pin the old release with `set`")
	}
	var planner *Planner
	var r *rollback
	return s.EachRunning(e.Target, func(g edit.AppOnGroup) error {
		if s.Before.Failed() {
			return s.BrokenBefore()
		} else if planner == nil {
			planner = NewPlanner(readerOf(s), s.Before)
			planner.offline = true // an incident is no time to wait for a chart repository
		}
		if r == nil || r.AppFile != g.AppFile {
			way, err := planner.Way(g.App.File, Evidence{})
			if err != nil {
				return err
			}
			r = &rollback{AppFile: g.AppFile, Way: way, to: e.To, reason: e.Reason}
		}
		err := r.takeBack(edit.ClusterNames(g.Clusters))
		if refusal, is := errors.AsType[*edit.Refusal](err); is && refusal.Cause == edit.NoRoute && g.ByGlob {
			s.Note("passed over: %s", refusal.Message)
			return nil
		}
		return err
	})
}

// rollback is a Rollback of one app.
type rollback struct {
	*edit.AppFile
	*Way
	to, reason string
	// moved are the clusters that an earlier group of the same command took back.
	moved map[string]bool
	// group is the clusters at hand, and log their releases, once those are needed.
	group []string
	log   *history.Log
}

func (r *rollback) name() string { return r.Way.App().Name }

func (r *rollback) readLog() (err error) {
	if r.log == nil {
		limit := 4 * (len(r.app.Rejections(r.lock)) + 3) // a rejection stands for a release, its rollback and their repeats
		if r.to != "" {
			limit = 0
		}
		r.log, err = r.history(r.group, limit)
	}
	return err
}

func (r *rollback) takeBack(group []string) error {
	r.group, r.log = group, nil
	var all []*release.Cluster
	for _, name := range group {
		if c := r.clusters[name]; c != nil && c.Has != nil && !r.moved[name] {
			all = append(all, c)
		}
	}
	if len(all) == 0 && len(r.moved) > 0 {
		return nil
	} else if len(all) == 0 {
		return edit.Refuse("%s has no release on %s yet", r.name(), group[0]).
			WithHint("`argocd-fanout lock` gives it the one that it runs").Because(edit.NoRoute)
	} else if repeats, err := r.repeatsUncommitted(all); repeats || err != nil {
		return err
	}
	leaving, err := r.leaving(all)
	if err != nil {
		return err
	}
	targets, err := r.destinations(leaving)
	if err != nil {
		return err
	}
	leaving = release.Those(leaving, func(c *release.Cluster) bool { return !r.app.Alike(targets[c], c.Has, c.Name) })
	if len(leaving) == 0 {
		return nil
	}
	r.restore(leaving, targets)
	r.takeAlong(release.Those(all, func(c *release.Cluster) bool { return !r.moved[c.Name] }), leaving[0], targets[leaving[0]])
	r.lock.ForgetOldRejections()
	return r.save(r.Session)
}

// repeatsUncommitted keeps a command that is run twice from going two releases back.
func (r *rollback) repeatsUncommitted(clusters []*release.Cluster) (bool, error) {
	committed, err := r.committed()
	if committed == nil || r.to != "" {
		return false, err
	}
	known := committed.Rejections(committed.Lock)
	for _, rejection := range r.app.Rejections(r.app.Lock) {
		for _, c := range clusters {
			hasIt := func(old release.Rejection) bool {
				return old.Release == rejection.Release && slices.Contains(old.Clusters, c.Name)
			}
			if rejection.Release != "" && hasIt(rejection) && !slices.ContainsFunc(known, hasIt) {
				r.Note("%s is rolled back on %s in a change that is not committed; commit that first to go further back",
					r.name(), c.Name)
				return true, nil
			}
		}
	}
	return false, nil
}

// destinations gives a cluster that has had no other release the one that its neighbours go back to.
func (r *rollback) destinations(leaving []*release.Cluster) (map[*release.Cluster]*release.Release, error) {
	targets := map[*release.Cluster]*release.Release{}
	for _, c := range leaving {
		var err error
		if targets[c], err = r.earlier(c); err != nil {
			return nil, err
		}
		r.noteUnseen(c)
	}
	for _, c := range leaving {
		for _, other := range leaving {
			if targets[c] == nil && targets[other] != nil && other.Has == c.Has && !r.app.Lacks(targets[other], c.Name) {
				targets[c] = targets[other]
			}
		}
		if targets[c] == nil {
			return nil, r.refuseNoEarlier(c)
		}
	}
	return targets, nil
}

func (r *rollback) refuseNoEarlier(c *release.Cluster) error {
	refusal := edit.Refuse("%s has had no earlier release on %s that ran and is not rejected", r.name(), c.Name).
		Because(edit.NoRoute)
	switch {
	case r.to != "":
		refusal.Message = fmt.Sprintf("%s did not run on %s at %s", r.name(), c.Name, r.to)
	case r.app.Reader.Revisions.IsShallow():
		return refusal.WithHint(unshallowHint)
	}
	return refusal.WithHint("name a commit of `argocd-fanout history %s %s` with --to, or pin a release with `set`",
		r.name(), c.Name)
}

// restore locks each cluster at its target, and rejects what it leaves.
func (r *rollback) restore(leaving []*release.Cluster, targets map[*release.Cluster]*release.Release) {
	if r.moved == nil {
		r.moved = map[string]bool{}
	}
	var pinned []string
	for _, c := range leaving {
		target := targets[c]
		if known := r.lock.Find(target.ID); known != nil && known.Commit != "" {
			target = known
		}
		target = r.add(target)
		entry := release.Entry{Release: target.ID, Restored: true, Paused: r.first(c.Name).Paused}
		if c.Locked != nil && target.ID == c.Locked.ID {
			entry.Previous = r.lock.Entries[c.Name].Previous
		}
		if r.lock.Entries[c.Name], r.moved[c.Name], targets[c] = entry, true, target; r.first(c.Name).Hotfix {
			pinned = append(pinned, c.Name)
		}
		r.reject(c, target)
	}
	removePins(r.AppFile, pinned)
	if i := slices.IndexFunc(leaving, func(c *release.Cluster) bool { return c.Follows }); i >= 0 {
		r.Note("%s no longer follows its files on %s; once they are mended, `set`, `promote` or `rollout` lets it again",
			r.name(), list(release.Those(leaving, func(c *release.Cluster) bool { return c.Follows })))
	}
}

func (r *rollback) reject(c *release.Cluster, target *release.Release) {
	left := c.Has
	rejection := release.Rejection{Release: left.ID, Title: left.String(), Reason: r.reason, Clusters: []string{c.Name},
		Content: release.Brought(r.app.In(left, c.Name).Content, r.app.In(target, c.Name).Content)}
	r.lock.Reject(rejection)
	for _, between := range r.lock.Releases { // or a rollout would bring these back at once
		if r.lock.Precedes(target, between) && r.lock.Precedes(between, left) {
			between.Passed, between.Approved = nil, nil
		}
	}
	r.Note("%s", rejection.Describe(r.name()))
}

// takeAlong moves the clusters for which the rejected release changed nothing, so that their stage stays at one release.
func (r *rollback) takeAlong(staying []*release.Cluster, left *release.Cluster, target *release.Release) {
	var unreached []*release.Cluster
	for _, c := range staying {
		entry, isLocked := r.lock.Entries[c.Name]
		if c.Has != left.Has {
			unreached = append(unreached, c)
		} else if isLocked && c.Locked == c.Has && r.app.Alike(target, c.Has, c.Name) {
			entry.Release = target.ID
			r.lock.Entries[c.Name] = entry
		}
	}
	if len(unreached) > 0 {
		r.Note("the release that %s leaves has not reached %s, so nothing changes there", r.name(), list(unreached))
	}
}

func (r *rollback) noteUnseen(c *release.Cluster) {
	reader := r.app.Reader
	for _, source := range r.first(c.Name).Detail.Application.Spec().UnwrappedSources() {
		if reader.Moves(source) && !reader.Revisions.IsConfigRepo(source) {
			r.Note("%s follows %q of %s, whose changes are not in this history; if one of those was bad, mend it there",
				r.name(), source.TargetRevision().Str(), source.RepoURL().Str())
		}
	}
}
