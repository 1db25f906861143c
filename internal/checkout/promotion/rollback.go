package promotion

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/history"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

const unshallowHint = "this clone is shallow; run `git fetch --unshallow`"

// Rollback takes clusters back to the release that they had before, and records the one that they leave as rejected.
// Subject.Force also lets it go back to a revision of another chart.
type Rollback struct {
	edit.Target
	// To is a commit whose releases to go back to.
	To string
	// Reason is kept with the rejection.
	Reason string
}

func (e Rollback) Apply(s *edit.Session) error {
	s.Urgent = true
	if s.Repo.History == nil {
		return edit.Refuse("earlier releases are read from git, and this is not a git checkout").
			WithHint("pin the old release with `set`")
	}
	return s.EachRunning(e.Target, func(g edit.AppOnGroup) error {
		if s.Before.Failed() {
			return s.BrokenBefore()
		}
		r := &rollback{AppOnGroup: g, request: e, git: s.Repo.History}
		if err := r.read(); err != nil {
			return err
		}
		err := r.goBack()
		err = cmp.Or(r.git.Err(), err)
		if refusal, is := errors.AsType[*edit.Refusal](err); is && refusal.Cause == edit.NoRoute && g.ByGlob {
			s.Note("passed over: %s", refusal.Message)
			return nil
		}
		return err
	})
}

// rollback is a Rollback of one app on one group of clusters.
type rollback struct {
	edit.AppOnGroup
	request Rollback
	git     *history.Repo
	log     *history.Log
	// chosen are the releases at request.To.
	chosen *history.Log
	// rejected is the file's list before this command.
	rejected []config.Rejection
	// left are the releases to reject, and pinned those gone back to whose branch had to be pinned.
	left   []config.Rejection
	pinned []*history.Entry
}

func (r *rollback) read() (err error) {
	r.rejected = edit.Only(r.Before.Apps, func(app *config.App) bool { return app.File == r.App.File })[0].Rejected
	query := history.Query{File: r.App.File, Fleet: r.Fleet.File, Clusters: edit.ClusterNames(r.Clusters)}
	if r.request.To == "" {
		query.Limit = 4 * (len(r.rejected) + 2) // a rejection stands for a release, its rollback, and their repeats
	}
	if r.log, err = r.git.Log(query); err != nil || r.request.To == "" {
		return err
	}
	entries, err := r.git.At(r.log, query, r.request.To)
	if err != nil && r.log.Shallow {
		return edit.Refuse("cannot go back: %v", err).WithHint(unshallowHint)
	} else if err != nil {
		return edit.Refuse("cannot go back: %v", err).WithHint("`argocd-fanout history %s` lists the commits", r.App.Name)
	}
	r.chosen = &history.Log{Releases: entries}
	return nil
}

// running is an Application's release as the files stand, which need not be committed.
func (r *rollback) running(p *expand.Placement) *history.Entry {
	now := history.Entry{Release: p.Release()}
	if past := r.log.On(p.Cluster, p.Item); len(past) > 0 && past[0].Equal(now.Release) {
		now = *past[0]
	}
	now.Cluster, now.Item, now.Placement, now.App = p.Cluster, p.Item, p,
		history.ValuesFilesOf(r.AllApplications(r.Before))
	return &now
}

func (r *rollback) isRejected(e *history.Entry) bool { return r.git.Rejection(r.rejected, e) != nil }

// leaving picks the Applications that go back. Of a group, those are the ones with a rejected release, or else with
// its newest: a cluster that a bad release has not reached must stay where it is.
func (r *rollback) leaving() []*history.Entry {
	var all []*history.Entry
	for _, p := range r.Clusters {
		for _, application := range p.Applications(r.Before) {
			all = append(all, r.running(application))
		}
	}
	if r.chosen != nil {
		return all
	}
	if rejected := edit.Only(all, r.isRejected); len(rejected) > 0 {
		return rejected
	}
	age := func(e *history.Entry) int { // -1 if it is not committed
		return slices.IndexFunc(r.log.Releases, func(other *history.Entry) bool { return other.Commit == e.Commit })
	}
	newest := age(slices.MinFunc(all, func(a, b *history.Entry) int { return age(a) - age(b) }))
	arrived := edit.Only(all, func(e *history.Entry) bool { return age(e) == newest })
	return edit.Only(all, func(e *history.Entry) bool {
		return slices.ContainsFunc(arrived, func(other *history.Entry) bool {
			return other == e || other.Item == e.Item && other.Equal(e.Release) && r.cameByName(other)
		})
	})
}

// cameByName is false for a release that only changed files on a branch, which other clusters need not read.
func (r *rollback) cameByName(now *history.Entry) bool {
	earlier := r.earlier(now)
	return earlier == nil || !earlier.Equal(now.Release)
}

// earlier is the release to go back to, or nil. It is the current one where there is nothing to do.
func (r *rollback) earlier(now *history.Entry) *history.Entry {
	if r.chosen != nil {
		return cmp.Or(r.chosen.On(now.Cluster, now.Item)...)
	}
	for i, past := range r.log.On(now.Cluster, now.Item) {
		switch {
		case r.isRejected(past):
		case !r.git.Same(past, now):
			return past
		case i > 0 && now.Commit == "":
			r.Note("%s is rolled back on %s in a change that is not committed; commit that first to go further back",
				r.App.Name, now.Cluster)
			return now
		}
	}
	return nil
}

func (r *rollback) goBack() error {
	leaving := r.leaving()
	var moves []move
	for _, p := range r.Clusters {
		m, err := r.plan(p, leaving)
		if err == nil && !r.request.Force {
			err = m.checkSameChart("the earlier release")
		}
		if err != nil {
			return err
		}
		moves = append(moves, m)
	}
	written := put(r.AppOnGroup, moves)
	r.restoreSelectors(moves, written)
	r.stopInlining(moves)
	r.reject()
	r.noteUnpinning(written)
	staying := r.Those(func(p edit.AppOnCluster) bool {
		return !slices.ContainsFunc(leaving, func(e *history.Entry) bool { return e.Cluster == p.Cluster.Name })
	})
	if len(staying.Clusters) > 0 && len(r.left) > 0 {
		r.Note("the release that %s leaves has not reached %s, so nothing changes there", r.App.Name,
			edit.NamesOf(staying.Clusters))
	}
	return nil
}

// plan leaves those of the place's Applications as they are that are not leaving.
func (r *rollback) plan(p edit.AppOnCluster, leaving []*history.Entry) (move, error) {
	m := move{AppOnCluster: p, current: p.Applications(r.Before)}
	for _, application := range m.current {
		wanted, origin := application.Release(), application
		if i := slices.IndexFunc(leaving, func(e *history.Entry) bool { return e.Placement == application }); i >= 0 {
			now := leaving[i]
			back, err := r.destination(now, leaving)
			if err != nil {
				return m, err
			}
			if wanted, err = r.git.Restore(back, now); err != nil {
				return m, edit.Refuse("%s cannot go back on %s: %v", r.App.Name, p.Cluster.Name, err).
					WithHint("revert the commit instead, which `argocd-fanout history %s %s` lists",
						r.App.Name, p.Cluster.Name)
			}
			if origin = back.Placement; !wanted.Equal(now.Release) {
				blamed := r.git.Blame(now, back)
				r.left = append(r.left,
					config.Rejection{Release: blamed, GoodRevision: history.GoodRevision(now, back, blamed, wanted)})
			}
			if wanted.ChartRevision != back.ChartRevision || back.ValuesRevision != "" && wanted.ValuesRevision != "" &&
				wanted.ValuesRevision != back.ValuesRevision {
				r.pinned = append(r.pinned, back)
			}
		}
		m.wanted, m.origin = append(m.wanted, wanted), append(m.origin, origin)
	}
	r.sharePins(m)
	return m, nil
}

// sharePins gives every item the commit that one of them needs, if it reads the same there.
// A cluster has one pin for all.
func (r *rollback) sharePins(m move) {
	app := history.ValuesFilesOf(r.AllApplications(r.Before))
	for _, side := range history.Sides {
		i := slices.IndexFunc(m.wanted, func(release config.Release) bool {
			return versions.IsCommitID(side.Of(release))
		})
		for j, p := range m.current {
			if i < 0 || side.Of(m.wanted[j]) == side.Of(m.wanted[i]) {
				continue
			}
			pin, own := r.git.Resolve(p, side, side.Of(m.wanted[i])), r.git.Resolve(p, side, side.Of(m.wanted[j]))
			if history.SameContent(pin, own, side, app, p) {
				*side.In(&m.wanted[j]) = pin.Name
			}
		}
	}
}

// restoreSelectors takes back a selector that only the clusters' own entries now hide, as after a rollback of each
// by name. Or a cluster that joins later would get the release that all others have left.
func (r *rollback) restoreSelectors(moves []move, written []edit.Setting) {
	if len(r.pinned) > 0 { // the selector names the branch to follow again
		return
	}
	for _, s := range written {
		for _, m := range edit.Only(moves, func(m move) bool { return m.needs(s) }) {
			left, _ := m.keyed(0)
			for i, selector := range r.App.Selectors {
				follows := func(p *expand.Placement) bool {
					other := r.On(p.Cluster)
					return selector.Match.Has(other.Cluster) && !s.IsIn(r.Document, other.Entry())
				}
				if !selector.Match.Has(m.Cluster) || s.In(selector.Layer) == nil ||
					s.In(selector.Layer).Str() != s.Of(left) ||
					slices.ContainsFunc(r.AllApplications(r.Before), follows) {
					continue
				}
				value := jsonedit.Null()
				if text := m.text(s); text != "" {
					value = jsonedit.Text(text)
				}
				s.Put(r.Document, edit.SelectorsPath.Item(i), value)
				r.Reread()
			}
		}
	}
}

// stopInlining is for the places whose values go to another revision than the root's, which cannot be inlined.
func (r *rollback) stopInlining(moves []move) {
	inlining := edit.Only(moves, func(m move) bool {
		return m.current[0].Detail.Layer.Values().Inline().IsTrue() && m.needs(edit.ValuesRevision) &&
			m.wanted[0].ValuesRevision != r.View.Revision
	})
	for _, m := range inlining {
		m.Alone().Write(edit.Inline, jsonedit.Bool(false))
		r.Note(`pinned values cannot be inlined, so the entry of %s in %s now has "inline": false; remove that when you unpin`,
			m.Cluster.Name, r.App.File)
	}
}

// destination gives a cluster that has had no other release the one that its neighbours go back to.
func (r *rollback) destination(now *history.Entry, leaving []*history.Entry) (*history.Entry, error) {
	r.noteUnseen(now.Placement)
	if back := r.earlier(now); back != nil {
		return back, nil
	}
	for _, other := range leaving {
		if back := r.earlier(other); back != nil && other.Item == now.Item && other.Equal(now.Release) {
			release, _ := r.git.Restore(back, other) // a failure is reported for that cluster
			return &history.Entry{Release: release, Placement: back.Placement, App: back.App}, nil
		}
	}
	refusal := edit.Refuse("%s has had no earlier release on %s that is not rejected", r.App.Name, now.Cluster).
		Because(edit.NoRoute)
	switch {
	case r.chosen != nil:
		refusal.Message = fmt.Sprintf("%s did not run on %s at %s", r.App.Name, now.Cluster, r.request.To)
	case r.log.Shallow:
		return nil, refusal.WithHint(unshallowHint)
	}
	return nil, refusal.WithHint("see `argocd-fanout history %s %s`, or pin a release with `set`", r.App.Name, now.Cluster)
}

func (r *rollback) noteUnseen(p *expand.Placement) {
	for _, side := range r.git.Unseen(p) {
		r.Note("the %s of %s is %s of another repo, whose commits are not in this history; "+
			"if one of those was bad, revert it there", side, p.App, side.Of(p.Release()))
	}
}

func (r *rollback) reject() {
	for _, release := range r.left {
		repeats := func(old config.Rejection) bool {
			return old.Equal(release.Release) && old.GoodRevision == release.GoodRevision
		}
		if slices.ContainsFunc(r.App.Rejected, repeats) {
			continue
		}
		r.Document.Append(jsonedit.Key("rejected"), jsonedit.Object(
			jsonedit.TextField("chartRevision", release.ChartRevision), jsonedit.TextField("valuesRevision", release.ValuesRevision),
			jsonedit.Field("images", jsonedit.TextMap(release.Images)), jsonedit.TextField("goodRevision", release.GoodRevision),
			jsonedit.TextField("reason", r.request.Reason)))
		r.Reread()
		if release.GoodRevision != "" {
			r.Note("promote now refuses the files that %s leaves, with any image, until they are mended", r.App.Name)
		} else {
			r.Note("promote now refuses the release that %s leaves: %s", r.App.Name, release.Describe(r.View.Revision))
		}
	}
}

// noteUnpinning says how clusters come to follow a branch again.
func (r *rollback) noteUnpinning(written []edit.Setting) {
	if len(r.pinned) == 0 {
		return
	}
	var flags []string
	var branch string
	for _, s := range []edit.Setting{edit.ChartRevision, edit.ValuesRevision} {
		name := s.ActsAs(r.pinned[0].Placement)
		if !slices.Contains(written, s) || !r.git.IsBranch(name) {
			continue
		}
		flag := strings.ReplaceAll(s.Noun, " ", "-")
		inherited := s.In(r.Stack.Base).Or(edit.ValuesRevision.In(r.Stack.Base)).Str()
		if branch = name; name == cmp.Or(inherited, r.Fleet.DefaultValuesRevision()) {
			flags = append(flags, "--unset "+flag)
		} else {
			flags = append(flags, "--"+flag+" "+name)
		}
	}
	r.Note("%s is now pinned to a commit and no longer follows %s; "+
		"once that is mended, unpin it with `argocd-fanout set %s %s %s`",
		r.App.Name, branch, r.App.Name, r.Argument(), strings.Join(flags, " "))
}
