// Package promotion decides which release a cluster gets: set, promote, rollback, lock, and the steps of a rollout.
package promotion

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// Evidence is what Argo CD shows. Without it, as for promote, every verdict holds and no dependency's health counts.
type Evidence struct {
	// Verdict judges one of the result's Applications.
	Verdict func(*expand.Placement) verdict.Verdict
	// Ran gives the commit or the version to which Argo CD resolved one of an Application's sources, or "".
	Ran func(*expand.Placement, *argo.Source) string
	// Healthy reports whether an app of any repo is healthy on a cluster.
	Healthy func(app, cluster string) bool
	// Skip are clusters that neither hold a release back nor get it.
	Skip []string
}

// Planner reads the apps of one expansion as pipelines. It is for one goroutine.
type Planner struct {
	reader *releases.Reader
	result *expand.Result
	// byFile has each app file's Applications, and byName each app's files in this repo.
	byFile map[string][]*expand.Placement
	byName map[string][]string
	// dependencies are the ways of the apps that others wait for, by file.
	dependencies map[string]*Way
	// offline leaves ranges and other repos' branches as they are.
	offline bool
}

// NewPlanner takes an expansion of the reader's working tree that covers every zone.
func NewPlanner(reader *releases.Reader, result *expand.Result) *Planner {
	pl := &Planner{reader: reader, result: result, byFile: map[string][]*expand.Placement{},
		byName: map[string][]string{}, dependencies: map[string]*Way{}}
	for _, p := range result.Placements {
		if !p.Enabled {
			continue
		}
		if pl.byFile[p.File] == nil && p.Repo == nil {
			pl.byName[p.App] = append(pl.byName[p.App], p.File)
		}
		pl.byFile[p.File] = append(pl.byFile[p.File], p)
	}
	return pl
}

// Needs lists the Applications to observe for some apps: theirs, and those that they depend on.
func (pl *Planner) Needs(apps []*config.App) []*expand.Placement {
	type onCluster struct{ app, cluster string }
	files, needed := map[string]bool{}, map[onCluster]bool{}
	for _, app := range apps {
		files[app.File] = true
		for _, p := range pl.byFile[app.File] {
			for _, dependency := range p.DependsOn {
				needed[onCluster{dependency, p.Cluster}] = true
			}
		}
	}
	return edit.Only(pl.result.Placements, func(p *expand.Placement) bool {
		return p.Enabled && (files[p.File] || needed[onCluster{p.App, p.Cluster}])
	})
}

// Way is one app's pipeline, with all that it takes to judge a step and to write it.
type Way struct {
	*release.Pipeline
	*ledger
	planner  *Planner
	evidence Evidence
	clusters map[string]*release.Cluster
	// unusable says why a release cannot go into the lock, by its id.
	unusable map[string]*edit.Refusal
	// mended says that a release of the lock has another commit now, since the branch lacks the one that it had.
	mended bool
	// ahead remembers isAhead, by the two clusters.
	ahead map[[2]string]bool
}

// Way reads one of the result's apps, other than one of a listed repo.
func (pl *Planner) Way(file string, evidence Evidence) (*Way, error) {
	files, err := pl.reader.WorkingTree()
	if err != nil {
		return nil, err
	}
	app := pl.reader.App(files, pl.result.Fleet, file)
	if app == nil {
		return nil, fmt.Errorf("%s cannot be read as it would be committed", file)
	}
	w := &Way{ledger: openLedger(app), planner: pl, evidence: evidence, clusters: map[string]*release.Cluster{},
		unusable: map[string]*edit.Refusal{}, ahead: map[[2]string]bool{}}
	w.Pipeline = &release.Pipeline{Lock: w.lock, Facts: facts{w}}
	w.arrange()
	return w, cmp.Or(w.findReleases(), pl.reader.Revisions.Err())
}

// App is the app file.
func (w *Way) App() *config.App { return w.app.App }

// Summarize says what a release would bring to some clusters.
func (w *Way) Summarize(r *release.Release, clusters []string) releases.Summary {
	has := map[string]*release.Release{}
	for _, name := range clusters {
		has[name] = w.clusters[name].Has
	}
	return w.app.Summarize(r, has)
}

// Versions are a release's on a cluster, for the first item of "each".
func (w *Way) Versions(r *release.Release, cluster string) config.Release {
	if c := w.clusters[cluster]; c != nil && c.Has == r {
		return w.first(cluster).Release()
	} else if placements := w.app.In(r, cluster).Placements; len(placements) > 0 {
		return placements[0].Release()
	}
	return config.Release{}
}

// arrange puts the clusters into their stages.
func (w *Way) arrange() {
	fleet, verdicts := w.app.Fleet, map[string][]verdict.Verdict{}
	for _, p := range w.planner.byFile[w.App().File] {
		if w.evidence.Verdict != nil && !slices.Contains(w.evidence.Skip, p.Cluster) {
			verdicts[p.Cluster] = append(verdicts[p.Cluster], w.evidence.Verdict(p))
		}
	}
	staged := make([][]*release.Cluster, len(fleet.Stages)+1)
	for _, name := range w.app.Clusters {
		if slices.Contains(w.evidence.Skip, name) {
			continue
		}
		p := w.first(name)
		c := &release.Cluster{Name: name, Follows: p.Follows, Restored: p.Restored, Unstarted: p.Unstarted,
			Frozen: p.Frozen, Verdict: verdict.Join(verdicts[name]...)}
		w.clusters[name], staged[fleet.StageOf(name)] = c, append(staged[fleet.StageOf(name)], c)
	}
	for i, stage := range fleet.Stages {
		if len(staged[i]) > 0 {
			w.Stages = append(w.Stages, release.Stage{Name: stage.Name, Pace: stage.Pace, Clusters: staged[i]})
		}
	}
	w.Unstaged = staged[len(fleet.Stages)]
}

// comesFirst reports whether no stage in which the app runs comes before a cluster's, skipped ones included.
func (l *ledger) comesFirst() func(cluster string) bool {
	first := len(l.app.Fleet.Stages)
	for _, name := range l.app.Clusters {
		first = min(first, l.app.Fleet.StageOf(name))
	}
	return func(cluster string) bool { return l.app.Fleet.StageOf(cluster) == first }
}

// findReleases puts every cluster's release into the lock's order. Of two from one commit, the earlier stage's is newer.
func (w *Way) findReleases() error {
	all, comesFirst := w.Clusters(), w.comesFirst()
	ids := map[*release.Cluster][3]string{}
	for _, c := range slices.Backward(all) {
		p := w.first(c.Name)
		var locked, has, today string
		if c.Hotfix = p.Hotfix && !comesFirst(c.Name); p.Locked != nil {
			locked, has = p.Locked.ID, p.Locked.ID
			if p.Hotfix {
				has = w.addAfter(w.app.WithPinsOf(p.Locked, c.Name), p.Locked).ID
			}
		}
		if c.Follows || comesFirst(c.Name) {
			draft, err := w.today(c.Name)
			if err != nil {
				return err
			}
			if today = draft.ID; c.Follows && p.Locked == nil && !p.IsNew() {
				has = today
			}
		}
		ids[c] = [3]string{locked, has, today}
	}
	for c, id := range ids { // only now, since adding a release may replace one
		c.Locked, c.Has, c.Today = w.lock.Find(id[0]), w.lock.Find(id[1]), w.lock.Find(id[2])
	}
	return nil
}

// addAfter adds a release that was made of another by pins, unless the lock has it.
func (w *Way) addAfter(pinned, base *release.Release) *release.Release {
	if known := w.lock.Find(pinned.ID); known != nil {
		return known
	}
	return w.lock.Add(pinned, func(other *release.Release) bool {
		return other.Commit != base.Commit && w.lock.Precedes(base, other)
	})
}

// add puts a release into the lock by the order of commits. Files that are not pushed come last.
func (l *ledger) add(r *release.Release) *release.Release {
	return l.lock.Add(r, func(other *release.Release) bool {
		return r.Commit != "" && other.Commit != r.Commit &&
			(other.Commit == "" || l.app.Reader.Revisions.Precedes(r.Commit, other.Commit))
	})
}

// today is the release that today's files make with a cluster's pins.
func (w *Way) today(cluster string) (*release.Release, error) {
	draft := w.app.DraftFor(cluster, w.resolver(cluster))
	if _, seen := w.unusable[draft.ID]; seen {
		return draft.Release, nil
	}
	err := w.app.FindCommit(draft, cluster, false)
	if err != nil && !errors.Is(err, releases.ErrUnpushed) {
		return nil, err
	}
	known := w.lock.Find(draft.ID)
	if known != nil && draft.Commit == "" { // as while a revert is not pushed
		w.unusable[draft.ID] = nil
		return known, nil
	}
	w.unusable[draft.ID] = w.checkUsable(draft, cluster, err)
	if known != nil && known.Commit != draft.Commit {
		isOnBranch, _ := w.app.Reader.Revisions.IsOnBranch(known.Commit) // FindCommit has read the branch
		w.mended = w.mended || !isOnBranch
	}
	return w.add(draft.Release), nil
}

// resolver prefers what a cluster ran to what a range or another repo's branch gives by now.
func (w *Way) resolver(cluster string) releases.Resolver {
	reader := w.app.Reader
	isLocked := func(c *release.Cluster) bool { return !c.Follows || c.Restored }
	if w.planner.offline || !slices.ContainsFunc(w.Clusters(), isLocked) {
		return reader.Locally
	}
	return func(source *argo.Source) (string, error) {
		for _, p := range w.planner.byFile[w.App().File] {
			if p.Cluster != cluster || p.Detail == nil || w.evidence.Ran == nil || reader.Revisions.IsConfigRepo(source) {
				continue
			}
			for _, own := range p.Detail.Application.Spec().AllSources() {
				if isSameSource(own, source) && w.evidence.Ran(p, own) != "" {
					return w.evidence.Ran(p, own), nil
				}
			}
		}
		return reader.LookUp(source)
	}
}

func isSameSource(a, b *argo.Source) bool {
	return a.Chart().Str() == b.Chart().Str() && a.TargetRevision().Str() == b.TargetRevision().Str() &&
		repourl.Same(a.RepoURL().Str(), b.RepoURL().Str())
}

// checkUsable refuses a release that Argo CD could not read tomorrow as it is today.
func (w *Way) checkUsable(draft *releases.Draft, cluster string, unpushed error) *edit.Refusal {
	git := w.app.Reader.Revisions
	if unpushed != nil {
		return refuseUnpushed(w.app)
	} else if draft.Unresolved != nil {
		return edit.Refuse("the release of %s cannot be fixed: %v", w.App().Name, draft.Unresolved).
			WithHint("make it reachable, or name one version or commit").Because(edit.Unmerged)
	}
	for _, p := range w.app.Following(cluster) {
		for _, source := range p.Detail.Application.Spec().UnwrappedSources() {
			name := source.TargetRevision().Str()
			if !git.IsConfigRepo(source) || !versions.IsAbbreviatedID(name) || git.IsBranch(name) {
				continue
			}
			revision, _ := git.Pushed(name) // one that the clone lacks is on no branch
			if isOnBranch, _ := git.IsOnBranch(revision.Commit); !isOnBranch && !git.IsShallow() {
				return edit.Refuse("%s is pinned on %s to the commit %s, which %s lacks", p.App, cluster,
					versions.Short(name), git.RootBranch()).
					WithHint("a squash or a rebase would lose it; merge it and remove the pin, or tag it and pin the tag").
					Because(edit.Unmerged)
			}
		}
	}
	return nil
}

func refuseUnpushed(app *releases.App) *edit.Refusal {
	if app.Reader.Git == nil {
		return edit.Refuse("a release is %s at one commit, and this is not a git checkout", app.App.Name).
			WithHint("commit the files and push them first").Because(edit.Unmerged)
	}
	return edit.Refuse("what %s runs differs here from %s as it is pushed, and a release is made of pushed files",
		app.App.Name, app.Reader.Revisions.RootBranch()).
		WithHint("push or merge the change first, or pull if this checkout is behind").Because(edit.Unmerged)
}
