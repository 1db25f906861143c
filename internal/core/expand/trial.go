package expand

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Trial answers what one app file would give a cluster: as it stands, or under any release. It applies no policy, and
// its placements have their details. It is for one goroutine.
type Trial struct {
	App *config.App
	// Lock is nil if there is none.
	Lock *release.Lock
	// Clusters are those that run the app, sorted.
	Clusters []string

	a       *appRun
	items   []item
	targets map[string]target
	faults  diag.List
}

// NewTrial reads an app file under a fleet that need not be from the same files. It is nil if the file is no JSON.
func NewTrial(files fs.FS, opts Options, fleet *config.Fleet, file string) *Trial {
	opts = opts.Unfiltered()
	r := newRun(context.Background(), files, opts, Scope{Details: true})
	if r.fleet = fleet; opts.Platform != nil {
		_, r.listed, _ = opts.Platform.listing(opts)
	}
	r.filter = newFilter(&r.opts, &r.findings)
	r.readVars()
	r.chooseArgoCD()
	t := &Trial{targets: map[string]target{}}
	if t.App = config.ReadApp(r.tree, file, opts.RepoURL, fleet, &t.faults); t.App == nil {
		return nil
	}
	o, _ := r.newOutcome(file)
	t.a = r.newAppRun(t.App, r.tree, o, &t.faults)
	t.a.start()
	t.Lock, t.items = t.a.lock, t.a.items()
	for _, target := range t.a.targets() {
		if target.enabled.IsTrue() && len(t.items) > 0 {
			t.targets[target.Cluster.Name], t.Clusters = target, append(t.Clusters, target.Cluster.Name)
		}
	}
	return t
}

// Failed reports whether the file, or a cluster that Running or Following was asked about, has errors.
// Naming a cluster that the fleet has lost since is none.
func (t *Trial) Failed() bool {
	return slices.ContainsFunc(t.faults, func(f *diag.Finding) bool {
		isOfFleet := f.Code == diag.UnknownCluster || f.Code == diag.NoMatch || f.Code == diag.Ownership
		return f.Code.Severity == diag.Error && !isOfFleet
	})
}

// Running is the cluster's Applications as the lock has them.
func (t *Trial) Running(cluster string) []*Placement { return t.place(cluster, attempt{}, &t.faults) }

// Following is the cluster's Applications as they would be without the lock.
func (t *Trial) Following(cluster string) []*Placement {
	return t.place(cluster, attempt{ignoresLock: true}, &t.faults)
}

// Under is the cluster's Applications in a release, with or without its pins. It leaves out an item that is newer.
func (t *Trial) Under(r *release.Release, cluster string, withPins bool) []*Placement {
	return t.place(cluster, attempt{trying: t.a.runOf(r), triesPins: withPins}, new(diag.List))
}

// attempt changes what a build takes its sources from.
type attempt struct {
	trying                 *appRun
	triesPins, ignoresLock bool
}

func (t *Trial) place(cluster string, how attempt, findings *diag.List) (placements []*Placement) {
	target, runs := t.targets[cluster]
	if !runs {
		return nil
	}
	t.a.attempt, t.a.findings, t.a.outcome.placements = how, findings, nil
	for _, it := range t.items {
		if b := t.a.compose(target, it); b != nil && (how.trying == nil || b.placement.Held != heldNewItem) {
			placements = append(placements, b.placement)
		}
	}
	return placements
}

// Lacks reports whether a release lacks files or settings of a cluster that the lock does not name.
func (t *Trial) Lacks(r *release.Release, cluster string) bool {
	return slices.ContainsFunc(t.items, func(it item) bool {
		b := &build{appRun: t.a, target: t.targets[cluster]}
		b.unfilled = b.target.Merged(it.layer, b.rootVars)
		return b.hasOwn(t.a.runOf(r), it, "")
	})
}

// Pins returns a cluster's pins, or nil.
func (t *Trial) Pins(cluster string) *Pins {
	if target, runs := t.targets[cluster]; runs {
		return t.a.pinsOf(target, t.items)
	}
	return nil
}

// Draft makes a release of the files, in which some pins hold for all. It has no id and no commit yet.
// It also returns each cluster's Applications in it.
func (t *Trial) Draft(pins *Pins) (*release.Release, map[string][]*Placement) {
	then := t.a.draft(slices.Collect(maps.Values(t.targets)), t.items, pins, new(diag.List))
	r, placements := then.released.Release, map[string][]*Placement{}
	then.released.looked = map[string]repotree.Presence{}
	for _, cluster := range t.Clusters {
		placements[cluster] = t.place(cluster, attempt{trying: then}, new(diag.List))
	}
	r.Files, r.Inlined = t.a.existing(then.released.looked), then.released.texts
	return r, placements
}

// existing lists the paths that are there, with the files by which Argo CD tells a folder's kind.
func (a *appRun) existing(looked map[string]repotree.Presence) (paths []string) {
	for name, presence := range looked {
		switch presence {
		case repotree.File:
			paths = append(paths, name)
		case repotree.Folder:
			paths = append(paths, name+"/")
			entries, _ := a.tree.Entries(name) // a folder that cannot be listed is an error of the render
			for _, entry := range entries {
				if !entry.Type.IsDir() && argo.KindOfFolder(slices.Values([]string{entry.Name})) != argo.PlainFolder {
					paths = append(paths, path.Join(name, entry.Name))
				}
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// WithPins is a release in which some pins hold for all. It has no id yet.
func WithPins(r *release.Release, pins *Pins) *release.Release {
	settings := r.Settings.Read(new(diag.List)).Or(jsondoc.NewObject()) // its errors stop the render
	return &release.Release{Commit: r.Commit, Branch: r.Branch, Dir: r.Dir, Files: r.Files, Inlined: r.Inlined,
		Resolved: r.Resolved, Like: r.Like, Settings: release.SettingsOf(pins.liftedIn(settings))}
}
