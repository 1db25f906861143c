package history

import (
	"context"
	"iter"
	"maps"
	"path"
	"runtime"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// walk goes back through the commits that changed what the app reads.
type walk struct {
	*states
	query Query
	log   *Log
	// from is the newest commit that has not been accounted for. oldest is the last one that had the app file,
	// and newer the last one that was read.
	from          string
	oldest, newer gitrepo.Commit
	paths         []string
	// branches has how far back each other branch has been read.
	branches map[string]string
	age      int
	// open is each Application's oldest release so far, whose start may lie further back.
	open   map[application]*Entry
	counts map[application]int
}

type application struct{ cluster, item string }

func (e *Entry) application() application { return application{e.Cluster, e.Item} }

func newWalk(reader *releases.Reader, q Query, head string) *walk {
	w := &walk{states: &states{reader: reader}, query: q, log: &Log{files: []string{q.File}}, from: head,
		paths: []string{path.Dir(q.File)}, branches: map[string]string{},
		open: map[application]*Entry{}, counts: map[application]int{}}
	now := w.at(head, q)
	if w.widen(now); now.App != nil {
		w.heldWithoutLock = now.App.Lock != nil && !now.App.Lock.Adopted
		w.log.isHeld = now.App.Lock == nil && slices.ContainsFunc(now.App.Clusters, func(cluster string) bool {
			return slices.ContainsFunc(now.App.Running(cluster), func(p *expand.Placement) bool { return p.Held != "" })
		})
	}
	w.log.states = w.states
	return w
}

// widen adds what a state reads to the paths that are watched, and reports whether any was new.
func (w *walk) widen(s *State) bool {
	before := len(w.paths)
	for _, name := range s.reads {
		if !slices.ContainsFunc(w.paths, func(watched string) bool { return repotree.Within(name, watched) }) {
			w.paths = append(w.paths, name)
		}
	}
	return len(w.paths) > before
}

// readOn reports true if the log must be read again: for more paths, or for the app file's earlier place.
func (w *walk) readOn() (bool, error) {
	for commits, err := range w.batches() {
		if err != nil {
			return false, err
		}
		query := w.query
		read := func(_ context.Context, i int) *State { return w.at(commits[i].ID, query) }
		for i, s := range parallel.Ordered(w.reader.Ctx, len(commits), 2*runtime.GOMAXPROCS(0), read) {
			if w.widen(s) {
				return true, nil
			}
			if !s.exists {
				if moved, err := w.followMove(); moved || err != nil {
					return moved, err
				}
			}
			if err := w.account(commits[i], s); err != nil || w.hasEnough() {
				return false, err
			}
		}
	}
	if w.oldest.ID != "" && w.oldest.Parent == "" {
		w.log.Shallow = w.reader.Revisions.IsShallow()
		return false, nil
	}
	return w.followMove()
}

// batches lets commits be expanded side by side. With a limit they are small, since in a partial clone each file
// that is read in vain is a download.
func (w *walk) batches() iter.Seq2[[]gitrepo.Commit, error] {
	size := 256
	if w.query.Limit > 0 || !w.query.Since.IsZero() {
		size = 2
	}
	return func(yield func([]gitrepo.Commit, error) bool) {
		var batch []gitrepo.Commit
		for commit, err := range w.reader.Revisions.Log(w.from, slices.Clone(w.paths)...) {
			if err != nil {
				yield(nil, err)
				return
			} else if batch = append(batch, commit); len(batch) == size {
				if !yield(batch, nil) {
					return
				}
				batch = nil
			}
		}
		yield(batch, nil)
	}
}

// account takes the state that a commit began.
func (w *walk) account(commit gitrepo.Commit, s *State) (err error) {
	if w.from = commit.Parent; s.exists {
		w.oldest = commit
	}
	if s.broken {
		w.log.Broken = append(w.log.Broken, commit.ID)
		return nil
	}
	if s, err = w.readOtherBranches(commit, s); err == nil {
		w.add(commit, s)
	}
	w.newer = commit
	return err
}

func (w *walk) add(commit gitrepo.Commit, s *State) {
	w.age++
	open := make(map[application]*Entry, len(s.readings))
	for _, reading := range s.readings {
		p := reading.Placements[0]
		older := &Entry{Cluster: p.Cluster, Release: p.Release(), Reading: reading}
		if !w.query.JoinsItems {
			older.Item = p.Item
		}
		key := older.application()
		entry := w.open[key]
		if p.Held != "" && p.Locked == nil { // it ran on as it was
			open[key] = entry
			continue
		}
		if entry == nil || !isSame(entry.Reading, reading) {
			entry, w.log.Releases = older, append(w.log.Releases, older)
			w.counts[key]++
		}
		entry.Commit, entry.Author, entry.Date, entry.Subject = commit.ID, commit.Author, commit.Date, commit.Subject
		entry.brought, entry.Release, entry.Reading, entry.Start = commit, older.Release, reading, s
		isFrozenOnlyNow := p.Frozen != "" && w.query.Fleet.Repo != ""
		entry.Ran = entry.Ran || p.Held == "" && (!p.Paused || isFrozenOnlyNow)
		entry.age, open[key] = w.age, entry
	}
	w.open = open
}

// isSame lets the names of revisions stand for files that the clone lacks.
func isSame(a, b releases.Reading) bool {
	if a.Err == nil || b.Err == nil {
		return a.Equal(b.Content)
	}
	return a.Settings == b.Settings && a.Placements[0].Release().Equal(b.Placements[0].Release())
}

// hasEnough waits for one release beyond the limit, since only that tells where the one after it began.
func (w *walk) hasEnough() bool {
	if !w.query.Since.IsZero() && w.newer.ID != "" && w.newer.Date.Before(w.query.Since) {
		return true
	}
	for _, count := range w.counts {
		if count <= w.query.Limit {
			return false
		}
	}
	return w.query.Limit > 0 && len(w.counts) > 0
}

// followMove goes on with the file from which the oldest commit so far moved the app file, if it did.
func (w *walk) followMove() (bool, error) {
	added := w.oldest
	if w.oldest = (gitrepo.Commit{}); added.Parent == "" {
		return false, nil
	}
	removed, err := w.reader.Git.Removed(w.reader.Ctx, added, names.AppFile)
	// App files are much alike, so a folder's name says more than git's guess.
	candidates, now := slices.Sorted(maps.Keys(removed)), w.query.File
	sameName := func(old string) bool { return path.Base(path.Dir(old)) == path.Base(path.Dir(now)) }
	for _, fits := range []func(string) bool{
		func(old string) bool { return sameName(old) && removed[old] == now },
		sameName,
		func(old string) bool { return removed[old] == now },
	} {
		if i := slices.IndexFunc(candidates, fits); i >= 0 {
			w.query.File, w.from = candidates[i], added.Parent
			w.paths, w.log.files = []string{path.Dir(candidates[i])}, append(w.log.files, candidates[i])
			w.widen(w.at(w.from, w.query))
			return true, nil
		}
	}
	return false, err
}
