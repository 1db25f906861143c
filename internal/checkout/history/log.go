package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"runtime"
	"slices"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Entry is a release of one Application, from the commit that brought it.
// A change to the files that it reads from a followed branch of the config repo is a release too.
type Entry struct {
	Cluster string    `json:"cluster"`
	Item    string    `json:"item,omitempty"`
	Commit  string    `json:"commit"`
	Author  string    `json:"author"`
	Date    time.Time `json:"date"`
	Subject string    `json:"subject"`
	config.Release
	// Rejected says that the app file now rejects it.
	Rejected bool `json:"rejected,omitempty"`

	// Placement is the Application as it was then, and App has the app's values files then.
	Placement *expand.Placement `json:"-"`
	App       ValuesFiles       `json:"-"`
	// Followed is set for each side that follows a branch of the config repo.
	Followed [len(Sides)]Followed `json:"-"`
	// change says which branch's files changed, if the names are those of the release before.
	change string
	// age orders the entries: it is the place of the commit among those that were read, newest first.
	age int
}

// Followed is how a branch stood during a release.
type Followed struct {
	// Until is the branch's last commit that had the release, and Sum is the sum of the Application's files there.
	Until, Sum string
}

// Log is an app's releases, newest first.
type Log struct {
	Releases []*Entry `json:"releases"`
	// Shallow says that the clone ends before the app's history does.
	Shallow bool `json:"shallow"`
	// Broken are the commits that were passed over, since the app's files had errors there.
	Broken []string `json:"broken"`

	// files are the paths that the app file has had.
	files []string
}

// On lists one Application's releases.
func (l *Log) On(cluster, item string) []*Entry {
	return slices.DeleteFunc(slices.Clone(l.Releases), func(e *Entry) bool {
		return e.Cluster != cluster || e.Item != item
	})
}

// Query says which releases to read.
type Query struct {
	// File and Fleet are the app file and the fleet file as they lie now.
	File, Fleet string
	// Clusters is empty for all.
	Clusters []string
	// Limit is the most releases for each Application, or 0 for all.
	Limit int
}

// state is the app at one commit.
type state struct {
	exists, broken bool
	entries        []*Entry
	// reads are the paths whose change would be a new state.
	reads []string
}

func (r *Repo) stateAt(files *repofs.FS, q Query) state {
	if !files.IsFile(q.File) {
		return state{}
	}
	o := r.options
	options := o.Unfiltered()
	options.Dir, options.Fleet, options.Kinds = path.Dir(q.File), "", []string{expand.KindApplications}
	if q.Fleet != "" && o.Platform == nil && files.IsFile(q.Fleet) {
		options.Fleet = q.Fleet
	}
	result := expand.Run(files, options, expand.Scope{AllZones: true, Details: true, Files: []string{q.File}})
	s := state{exists: true, broken: result.Failed(), reads: []string{q.File}}
	if result.Fleet.File != "" && o.Platform == nil {
		s.reads = append(s.reads, result.Fleet.File)
	}
	for _, name := range s.reads {
		if target, _, err := files.RealPath(name); err == nil {
			s.reads = append(s.reads, target)
		}
	}
	running := slices.DeleteFunc(result.Placements, func(p *expand.Placement) bool { return !p.Enabled })
	app := ValuesFilesOf(running)
	contents := contentsOf(files, app)
	for _, p := range running {
		if len(q.Clusters) > 0 && !slices.Contains(q.Clusters, p.Cluster) {
			continue
		}
		entry := &Entry{Cluster: p.Cluster, Item: p.Item, Release: p.Release(), Placement: p, App: app}
		for _, side := range Sides {
			if r.followsRoot(p, side) {
				entry.Followed[side].Sum = contents.Sum(p, side)
				s.reads = append(s.reads, contents.paths(p, side)...)
			}
		}
		s.entries = append(s.entries, entry)
	}
	return s
}

// walk goes back through the commits that changed what the app reads.
type walk struct {
	*Repo
	query Query
	log   *Log
	// from is the newest commit that has not been accounted for, and oldest the last one that had the app file.
	from   string
	oldest gitrepo.Commit
	paths  []string
	age    int
	// open is each Application's oldest release so far, whose start may lie further back.
	open   map[application]*Entry
	counts map[application]int
}

type application struct{ cluster, item string }

// Log reads an app's releases up to the last commit.
func (r *Repo) Log(q Query) (*Log, error) {
	if r == nil {
		return nil, fmt.Errorf("releases are read from git, and this is %w", gitrepo.ErrNotCheckout)
	}
	head, err := r.head()
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		return &Log{}, nil
	} else if err != nil {
		return nil, err
	}
	w := &walk{Repo: r, query: q, log: &Log{files: []string{q.File}}, from: head, paths: []string{path.Dir(q.File)},
		open: map[application]*Entry{}, counts: map[application]int{}}
	w.widen(r.stateAt(r.objects.Files(head), q))
	for more := true; more && err == nil; {
		more, err = w.readOn()
	}
	if err == nil {
		err = r.addOtherBranches(w.log)
	}
	w.log.finish(q.Limit)
	return w.log, cmp.Or(r.Err(), err)
}

// widen adds what a state reads to the paths that are watched, and reports whether any was new.
func (w *walk) widen(s state) bool {
	before := len(w.paths)
	for _, name := range s.reads {
		if !slices.ContainsFunc(w.paths, func(watched string) bool { return repotree.Within(name, watched) }) {
			w.paths = append(w.paths, name)
		}
	}
	return len(w.paths) > before
}

// readOn reports true if git must be asked again: for more paths, or for the app file's earlier place.
func (w *walk) readOn() (bool, error) {
	commits, err := w.git.Log(w.ctx, w.from, w.paths...)
	if err != nil {
		return false, err
	}
	for i, s := range w.states(commits, w.query) {
		if w.widen(s) {
			return true, nil
		}
		if !s.exists {
			if moved, err := w.followMove(); moved || err != nil {
				return moved, err
			}
		}
		if w.add(commits[i], s); w.hasEnough() {
			return false, nil
		}
	}
	if w.oldest.ID != "" && w.oldest.Parent == "" {
		w.log.Shallow, err = w.git.IsShallow(w.ctx)
		return false, err
	}
	return w.followMove()
}

// states expands the commits a little ahead of the caller, in batches, since asking git is slower than expanding.
func (r *Repo) states(commits []gitrepo.Commit, q Query) iter.Seq2[int, state] {
	size := gitrepo.MaxPrefetch
	if q.Limit > 0 {
		size = 2 // in a partial clone, each file that is read in vain is a download
	}
	batches := slices.Collect(slices.Chunk(commits, size))
	read := func(_ context.Context, i int) []state {
		var trees []string
		for _, commit := range batches[i] {
			trees = append(trees, commit.Tree)
		}
		r.objects.Prefetch(trees, q.File)
		states := make([]state, len(trees))
		for j, tree := range trees {
			states[j] = r.stateAt(r.objects.Files(tree), q)
		}
		return states
	}
	return func(yield func(int, state) bool) {
		for i, states := range parallel.Ordered(r.ctx, len(batches), runtime.GOMAXPROCS(0)+1, read) {
			for j, s := range states {
				if !yield(i*size+j, s) {
					return
				}
			}
		}
	}
}

func (w *walk) add(commit gitrepo.Commit, s state) {
	until := w.from
	w.from = commit.Parent
	if w.age++; s.exists {
		w.oldest = commit
	}
	if s.broken {
		w.log.Broken = append(w.log.Broken, commit.ID)
		return
	}
	open := make(map[application]*Entry, len(s.entries))
	for _, older := range s.entries {
		key := application{older.Cluster, older.Item}
		entry := w.open[key]
		if entry == nil || !entry.Equal(older.Release) || !entry.readsTheSame(older) {
			entry = older
			entry.lastsUntil(until)
			w.log.Releases = append(w.log.Releases, entry)
			w.counts[key]++
		}
		entry.startAt(commit)
		entry.age, open[key] = w.age, entry
	}
	w.open = open
}

func (e *Entry) readsTheSame(other *Entry) bool {
	return e.Followed[Chart].Sum == other.Followed[Chart].Sum && e.Followed[Values].Sum == other.Followed[Values].Sum
}

func (e *Entry) lastsUntil(commit string) {
	for _, side := range Sides {
		if e.Followed[side].Sum != "" {
			e.Followed[side].Until = commit
		}
	}
}

func (e *Entry) startAt(commit gitrepo.Commit) {
	e.Commit, e.Author, e.Date, e.Subject = commit.ID, commit.Author, commit.Date, commit.Subject
}

// hasEnough waits for one release beyond the limit, since only that tells where the one after it began.
func (w *walk) hasEnough() bool {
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
	removed, err := w.git.Removed(w.ctx, added, names.AppFile)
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
			w.widen(w.stateAt(w.objects.Files(w.from), w.query))
			return true, nil
		}
	}
	return false, err
}

func (l *Log) finish(limit int) {
	slices.SortStableFunc(l.Releases, func(a, b *Entry) int {
		return cmp.Or(a.age-b.age, cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Item, b.Item))
	})
	l.markFileChanges()
	counts := map[application]int{}
	l.Releases = slices.DeleteFunc(l.Releases, func(e *Entry) bool {
		counts[application{e.Cluster, e.Item}]++
		return limit > 0 && counts[application{e.Cluster, e.Item}] > limit
	})
}

// At gives the releases that a commit had. It may be one of the log's, on another branch.
func (r *Repo) At(log *Log, q Query, revision string) ([]*Entry, error) {
	commit, err := r.git.Resolve(r.ctx, revision)
	if err != nil {
		return nil, err
	}
	listed := slices.DeleteFunc(slices.Clone(log.Releases), func(e *Entry) bool { return e.Commit != commit })
	if head, _ := r.head(); len(listed) > 0 && !r.git.Precedes(r.ctx, commit, head) { // the log was read from it
		return listed, nil
	}
	for _, q.File = range log.files {
		s := r.stateAt(r.objects.Files(commit), q)
		if s.broken {
			return nil, fmt.Errorf("the app's files had errors at %s", revision)
		}
		for _, entry := range s.entries {
			entry.Commit = commit
			entry.lastsUntil(commit)
		}
		if s.exists {
			return s.entries, nil
		}
	}
	return nil, fmt.Errorf("the app did not exist at %s", revision)
}
