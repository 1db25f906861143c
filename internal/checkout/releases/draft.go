package releases

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/inputs"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// Draft is the release that an app's files make.
type Draft struct {
	*release.Release
	// Unresolved says which branch or range could not be looked up, or which files could not be read.
	Unresolved error
	// paths are those that it reads on the root's branch.
	paths []string
}

// Resolver gives the commit or the version that a source's branch or range stands for, or "" to leave it.
type Resolver func(*argo.Source) (string, error)

// DraftFor is the files as a release, with the pins of one cluster. It has no commit yet.
// Calls with equal pins give one Draft, whatever their resolvers.
func (a *App) DraftFor(cluster string, resolve Resolver) *Draft {
	return a.draft(a.Pins(cluster), cluster, resolve)
}

func (a *App) draft(pins *expand.Pins, origin string, resolve Resolver) *Draft {
	if d := a.drafts[pins.String()]; d != nil {
		return d
	}
	r, placements := a.Draft(pins)
	d := &Draft{Release: r}
	a.drafts[pins.String()] = d
	r.Title = a.Reader.title(placements[origin])
	for _, cluster := range a.Clusters {
		for _, p := range placements[cluster] {
			d.Unresolved = cmp.Or(d.Unresolved, a.Reader.resolveIn(r, p, resolve))
		}
	}
	if len(r.Resolved) > 0 {
		placements = a.underAll(r)
		r.Title = a.Reader.title(placements[origin])
	}
	for _, reading := range a.identify(r, placements) {
		d.paths, d.Unresolved = append(d.paths, reading.PathsOfRoot(a.Files)...), cmp.Or(d.Unresolved, reading.Err)
	}
	slices.Sort(d.paths)
	d.paths = slices.Compact(d.paths)
	return d
}

func (a *App) underAll(r *release.Release) map[string][]*expand.Placement {
	placements := map[string][]*expand.Placement{}
	for _, cluster := range a.Clusters {
		placements[cluster] = a.Under(r, cluster, false)
	}
	return placements
}

// identify gives a release its id. A branch of the config repo counts by its files, so that it may move for other apps.
func (a *App) identify(r *release.Release, placements map[string][]*expand.Placement) []Reading {
	digests, seen := slices.Clone(r.Files), map[*inputs.Input]bool{}
	for name, text := range r.Inlined {
		digests = append(digests, name+"\x00"+inputs.MeaningOfValues([]byte(text)))
	}
	readings := make([]Reading, len(a.Clusters))
	for i, cluster := range a.Clusters {
		readings[i] = a.Reader.Read(placements[cluster], a.Files, nil)
		for _, set := range readings[i].Sets {
			for _, input := range set.Inputs {
				if !seen[input] {
					seen[input], digests = true, append(digests, input.Sums()...)
				}
			}
		}
	}
	for _, resolved := range r.Resolved {
		if resolved.Chart != "" || !repourl.Same(resolved.RepoURL, a.Reader.Options.RepoURL) {
			digests = append(digests, resolved.Chart+" "+resolved.Revision+" "+resolved.To)
		}
	}
	r.Identify(digests)
	for i, cluster := range a.Clusters {
		a.reads[readKey{r.ID, cluster}] = readings[i]
	}
	return readings
}

// WithPinsOf is a release as a cluster runs it that has pins over it, or r itself if they change nothing.
func (a *App) WithPinsOf(r *release.Release, cluster string) *release.Release {
	pins := a.Pins(cluster)
	if pins == nil || a.HasPinsOf(r, cluster) {
		return r
	}
	key := r.ID + pins.String()
	if a.drafts[key] == nil {
		pinned := expand.WithPins(r, pins)
		placements := a.underAll(pinned)
		a.identify(pinned, placements)
		pinned.Title, a.drafts[key] = a.Reader.title(placements[cluster]), &Draft{Release: pinned}
	}
	return a.drafts[key].Release
}

// title names the versions that are not the root's branch or a release's own commit.
func (r *Reader) title(placements []*expand.Placement) string {
	var titles []string
	for _, p := range placements {
		named := p.Release()
		for _, revision := range [...]*string{&named.ChartRevision, &named.ValuesRevision} {
			if *revision != "" && r.Revisions.IsRoots(*revision) || versions.IsCommitID(*revision) {
				*revision = ""
			}
		}
		if title := strings.TrimPrefix(named.String(), " with "); title != "" && !slices.Contains(titles, title) {
			titles = append(titles, title)
		}
	}
	const mostNamed = 3
	return strings.Join(titles[:min(len(titles), mostNamed)], ", ")
}

func (r *Reader) resolveIn(in *release.Release, p *expand.Placement, resolve Resolver) (failure error) {
	for _, source := range p.Detail.Application.Spec().UnwrappedSources() {
		url, chart, name := source.RepoURL().Str(), source.Chart().Str(), cmp.Or(source.TargetRevision().Str(), "HEAD")
		if !r.Moves(source) || in.Resolve(url, chart, name) != "" {
			continue
		}
		to, err := resolve(source)
		resolved := release.Resolution{RepoURL: url, Chart: chart, Revision: name, To: to}
		if err == nil && to != "" && !resolved.IsSound() {
			err = fmt.Errorf("it gives %q", to)
		}
		if err != nil {
			failure = fmt.Errorf("%q of %s can move, and cannot be looked up: %w", name, repourl.Redact(url), err)
		} else if to != "" {
			in.Resolved = append(in.Resolved, resolved)
		}
	}
	return failure
}

// Moves reports whether a source is at a range, or at another branch than the root's. It takes no network, so in
// another repo all that is not spelt like a version or a commit counts as a branch.
func (r *Reader) Moves(source *argo.Source) bool {
	switch name := source.TargetRevision().Str(); {
	case source.Chart() != nil:
		return versions.IsRange(name)
	case r.Revisions.IsConfigRepo(source):
		return !r.Revisions.Follows(source) && r.Revisions.Moves(name)
	default:
		return !versions.LooksFixed(name) && !strings.HasPrefix(name, "sha256:")
	}
}

// LookUp is the Resolver that asks where the source lies.
func (r *Reader) LookUp(source *argo.Source) (string, error) {
	if source.IsGit() {
		revision, err := r.Revisions.OfSource(source)
		return revision.Commit, err
	}
	store, err := r.charts()
	if err != nil {
		return "", err
	}
	var tree *fetch.Tree
	if url, name := source.RepoURL().Str(), source.TargetRevision().Str(); source.IsOCI() {
		tree, err = store.Artifact(url, name)
	} else {
		tree, err = store.Chart(url, source.Chart().Str(), name, source.Helm().PassCredentials().IsTrue())
	}
	if err != nil {
		return "", err
	}
	return tree.Revision, nil
}

// Locally is the Resolver that takes no network, and so leaves all but the config repo's branches.
func (r *Reader) Locally(source *argo.Source) (string, error) {
	if !r.Revisions.IsConfigRepo(source) {
		return "", nil
	}
	return r.LookUp(source)
}

// AtCommits is the Resolver that takes the config repo's branches to be at these commits, and leaves all else.
func (r *Reader) AtCommits(branches map[string]string) Resolver {
	branches = maps.Clone(branches)
	return func(source *argo.Source) (string, error) {
		if !r.Revisions.IsConfigRepo(source) {
			return "", nil
		}
		return branches[r.Revisions.Branch(source.TargetRevision().Str())], nil
	}
}

// asIn is the Resolver that gives the answers which a release has.
func asIn(r *release.Release) Resolver {
	return func(source *argo.Source) (string, error) {
		return r.Resolve(source.RepoURL().Str(), source.Chart().Str(), cmp.Or(source.TargetRevision().Str(), "HEAD")), nil
	}
}

// ErrUnpushed says that the files of a release are not on the root's branch as it is pushed.
var ErrUnpushed = errors.New("not pushed")

// FindCommit gives a draft the commit that brought it to the root's branch. The draft has a cluster's pins: those that
// it had at each commit, or with fixedPins today's, so that only the other changes count.
func (a *App) FindCommit(d *Draft, cluster string, fixedPins bool) error {
	git := a.Reader.Revisions
	root, err := git.Root()
	if errors.Is(err, gitrepo.ErrUnknownRevision) || errors.Is(err, gitrepo.ErrNotCheckout) {
		return fmt.Errorf("%w: %w", ErrUnpushed, err)
	} else if err != nil {
		return err
	}
	hasIt := func(commit string) bool {
		then, pins := a.At(commit), a.Pins(cluster)
		if then != nil && !fixedPins && slices.Contains(then.Clusters, cluster) {
			pins = then.Pins(cluster)
		}
		return then != nil && then.draft(pins, cluster, asIn(d.Release)).ID == d.ID
	}
	if !hasIt(root.Commit) {
		return cmp.Or(git.Err(), ErrUnpushed)
	}
	if d.Commit = a.knownCommit(d.ID); d.Commit != "" {
		return nil
	}
	oldest, watched := root.Commit, a.watched(d)
	for commit, err := range git.Log(root.Commit, watched...) {
		if err != nil {
			return err
		}
		if !changesBeyondLocks(commit, watched) {
			continue
		}
		if commit.ID != root.Commit && !hasIt(commit.ID) {
			break
		}
		oldest = commit.ID
	}
	d.Commit = oldest
	return git.Err()
}

// knownCommit is the one that the lock has for a release, if git cannot give a better one.
func (a *App) knownCommit(id string) string {
	locked, git := a.Lock.Find(id), a.Reader.Revisions
	if locked == nil {
		return ""
	}
	isOnBranch, _ := git.IsOnBranch(locked.Commit) // in doubt, it is looked for
	if isOnBranch && locked == a.Lock.Releases[len(a.Lock.Releases)-1] || !isOnBranch && git.IsShallow() {
		return locked.Commit
	}
	return ""
}

func (a *App) watched(d *Draft) []string {
	target, _, _ := a.Files.RealPath(a.App.File)
	return append(slices.Clone(d.paths), a.App.File, cmp.Or(target, a.App.File))
}
