package expand

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// A locked cluster's sources are made by the same code as any other's. That code runs on a second appRun, whose app
// file is the release's settings and whose tree is what the lock knows of the release's commit.

// asReleased is what only such an appRun has.
type asReleased struct {
	*release.Release
	today *appRun
	items []item
	// looked, if set, collects what stood at each path that a build asked about.
	looked map[string]repotree.Presence
	// texts has the files that were read while looked was set.
	texts map[string]string
	// isStored says that the tree has only what the release lists.
	isStored bool
}

// runOf reads a stored release once. Its warnings were for whoever wrote those files, and cannot be mended any more.
func (a *appRun) runOf(r *release.Release) *appRun {
	if then := a.releases[r]; then != nil {
		return then
	}
	findings := new(diag.List)
	then := a.newRunOf(r, repotree.New(storedFiles(r), "."), findings)
	then.released.isStored, then.scope.Advice = true, false
	if r.Dir != a.app.Dir { // the fleet's own values files are found from there
		then.withinReach(path.Join(r.Dir, names.AppFile), nil)
	}
	if a.releases == nil {
		a.releases = map[*release.Release]*appRun{}
	}
	a.releases[r] = then
	return then
}

func (a *appRun) newRunOf(r *release.Release, tree *repotree.Tree, findings *diag.List) *appRun {
	then := &appRun{run: a.run, scope: a.scope, tree: tree, outcome: a.outcome, findings: findings, team: a.team,
		policies: a.policies, use: a.use, released: &asReleased{Release: r, today: a}}
	settings := r.Settings.Read(findings)
	then.app = a.app.AsReleased(cmp.Or(settings, jsondoc.NewObject()), r.Dir, findings)
	then.stack = a.fleet.Stack(then.app, new(diag.List)) // its owner is today's, which is checked
	then.released.items = then.items()
	return then
}

// takeErrors reports what went wrong in the stored releases.
func (a *appRun) takeErrors() {
	for _, then := range a.releases {
		for _, finding := range *then.findings {
			if finding.Code.Severity == diag.Error {
				*a.findings = append(*a.findings, finding)
			}
		}
	}
}

func storedFiles(r *release.Release) fs.FS {
	files := make([]treefs.File, len(r.Files))
	for i, name := range r.Files {
		files[i] = treefs.File{Path: name, Mode: 0o644, Read: func() ([]byte, error) {
			if text, found := r.Inlined[name]; found {
				return []byte(text), nil
			}
			return nil, errors.New("the lock does not have its text")
		}}
		if folder, isFolder := strings.CutSuffix(name, "/"); isFolder {
			files[i] = treefs.File{Path: folder, Mode: fs.ModeDir | 0o755}
		}
	}
	return treefs.New(files)
}

// under fills the layer with the release's keys for what runs, and today's for the rest. It returns the build that
// makes the sources: b itself if the release lacks the item, or nil if the placeholders outgrow an Application.
func (b *build) under(then *appRun, it item) *build {
	s := &b.placement.Standing
	theirs, found := b.itemIn(then, it)
	if !found {
		s.Locked, s.Restored, s.Held = nil, false, heldNewItem
		return b
	}
	var pins *view.Layer
	if b.triesPins || b.trying == nil && !s.Follows { // on a cluster that follows, pins are part of what was rolled back
		pins = b.target.Pins()
	}
	s.Hotfix = pins != nil && s.Locked != nil
	what := b.buildOf(then, b.target.Cluster, theirs, pins)
	if what == nil || !b.fill(b.unfilled.Of(config.OtherKeys(b.unfilled.Node())), b.unfilled.Vars()) {
		return nil
	}
	b.layer = b.layer.Of(jsondoc.Join(what.layer.Node(), b.layer.Node(), nil))
	what.layer = b.layer
	return what
}

// buildOf gives a build whose layer has only the keys that say what runs.
func (b *build) buildOf(then *appRun, cluster *config.Cluster, it item, pins *view.Layer) *build {
	stack := then.stack.On(cluster)
	what := &build{appRun: then, target: target{ClusterStack: stack}, placement: b.placement}
	var original *config.Cluster
	if name := then.released.Like[cluster.Name]; name != "" {
		original = cluster.Renamed(name)
		its := then.stack.On(original)
		stack.Selectors, stack.Entry = its.Selectors, its.Entry
		what.target.ClusterStack = stack
	}
	what.unfilled = stack.Merged(config.Merge(b.applicable(pins, stack), it.layer), b.rootVars)
	// A var that the fleet has begun to use since is not in the release.
	vars := jsondoc.Overlay(b.unfilled.Vars(), what.unfilled.Vars())
	if !what.fill(what.unfilled.Of(config.ReleaseKeys(what.unfilled.Node())), vars) {
		return nil
	}
	if original != nil {
		as := &build{appRun: then, target: what.target}
		as.target.Cluster = original
		as.fill(what.unfilled.Of(config.ReleaseKeys(what.unfilled.Node())), vars)
		what.layer = what.layer.Of(withPathsOf(what.layer.Node(), as.layer.Node()))
	}
	return what
}

// withPathsOf takes the values that name files from a twin of a layer, which was filled for another cluster.
func withPathsOf(n, twin *jsondoc.Node) *jsondoc.Node {
	index := -1
	return n.Map(func(key string, value *jsondoc.Node) *jsondoc.Node {
		index++
		switch key {
		case "files", "moreFiles", "path", "valueFiles", "components":
			return twin.Members[index].Value
		case "valuesObject":
			return value
		}
		return withPathsOf(value, twin.Members[index].Value)
	})
}

// filesName is the cluster's name in the names of its values files.
func (b *build) filesName() string {
	if b.released != nil && b.released.Like[b.target.Cluster.Name] != "" {
		return b.released.Like[b.target.Cluster.Name]
	}
	return b.target.Cluster.Name
}

// applicable leaves out the tag of an image that only today's files declare, which would go to the wrong place.
func (b *build) applicable(pins *view.Layer, then config.ClusterStack) *view.Layer {
	if pins.Images() == nil {
		return pins
	}
	declared := then.Merged(nil, nil).Images()
	return pins.Of(pins.Node().With("images", pins.Images().Node().Map(func(name string, pin *jsondoc.Node) *jsondoc.Node {
		if declared.Get(name) == nil && !config.IsBareTag(b.unfilled.Images().Get(name)) {
			return nil
		}
		return pin
	})))
}

// itemIn finds the release's item that has this Application's name.
func (b *build) itemIn(then *appRun, it item) (item, bool) {
	if b.app.Each == nil && then.app.Each == nil {
		return item{}, true
	}
	naming := config.VarNames{}
	naming.AddUsedIn(b.unfilled.ApplicationName())
	matching := slices.DeleteFunc(slices.Clone(then.released.items), func(other item) bool {
		for name := range naming {
			if it.layer.Vars().Get(name).Str() != other.layer.Vars().Get(name).Str() {
				return true
			}
		}
		return false
	})
	if len(matching) != 1 {
		return item{}, false
	}
	return matching[0], true
}

// hasOwn reports whether a cluster that the lock does not name has files or settings that a release lacks.
// Those that it shares with peer, a cluster that runs the release, are not its own. peer may be "".
func (b *build) hasOwn(then *appRun, it item, peer string) bool {
	theirs, found := b.itemIn(then, it)
	if !found || then.released.Like[b.target.Cluster.Name] != "" {
		return false
	}
	var shared map[string]repotree.Presence
	var other *config.Cluster
	if peer != "" {
		other = b.fleet.ClusterNamed(peer, diag.Pos{})
		shared = b.looksOf(then, other, theirs)
	}
	for name, presence := range b.looksOf(then, b.target.Cluster, theirs) {
		if _, isShared := shared[name]; presence == repotree.Absent && !isShared {
			if today, _ := b.tree.Look(name); today != repotree.Absent && today != repotree.Unseen {
				return true
			}
		}
	}
	return b.hasOwnSettings(then, other)
}

func (b *build) hasOwnSettings(then *appRun, peer *config.Cluster) bool {
	used := config.VarNames{}
	used.AddUsedIn(config.ReleaseKeys(b.unfilled.Node()))
	if entry := b.target.Entry; entry != nil && b.app.SettingsIn(entry.Layer, used) != nil &&
		then.app.Entry(entry.Cluster) == nil {
		return true
	}
	return slices.ContainsFunc(b.target.Selectors, func(today *config.Selector) bool {
		isKnown := func(old config.Selector) bool { return old.Match.Text.Str() == today.Match.Text.Str() }
		return b.app.SettingsIn(today.Layer, used) != nil && (peer == nil || !today.Match.Has(peer)) &&
			!slices.ContainsFunc(then.app.Selectors, isKnown)
	})
}

// looksOf makes a cluster's sources for nothing but to see which paths they ask about.
func (b *build) looksOf(then *appRun, cluster *config.Cluster, it item) map[string]repotree.Presence {
	scratch, released := *then, *then.released
	released.looked = map[string]repotree.Presence{}
	scratch.findings, scratch.released = new(diag.List), &released
	if what := b.buildOf(&scratch, cluster, it, nil); what != nil {
		what.placement, what.name = &Placement{}, jsondoc.NewString(b.app.Name)
		what.sources()
	}
	return released.looked
}

// noteLook is for a path on which the sources depend.
func (a *appRun) noteLook(name string, presence repotree.Presence) {
	if a.released != nil && a.released.looked != nil {
		a.released.looked[name] = presence
	}
}

// noteNamed is for a file that a source names, and that Argo CD reads without our looking.
func (a *appRun) noteNamed(name string) {
	if a.released != nil && a.released.looked != nil {
		a.released.looked[name], _ = a.tree.Look(name) // Argo CD reports what it cannot read
	}
}

// noteText is for a file whose text goes into the Application.
func (a *appRun) noteText(file *diag.File) {
	if r := a.released; r != nil && r.looked != nil {
		if r.texts == nil {
			r.texts = map[string]string{}
		}
		r.texts[file.Path] = string(file.Text)
	}
}

// seenRevision is the revision of the config repo that the tree stands for.
func (a *appRun) seenRevision() string {
	if a.released != nil && a.released.Commit != "" {
		return a.released.Commit
	}
	return a.opts.Revision
}

// atRelease puts a source's branch or range at what it stood for in the release. A pin and an override of the fleet
// apply at once, so they stay: else a lock, which a team writes, could lead an override anywhere.
func (b *build) atRelease(source *argo.Source) *argo.Source {
	r, written := b.released, source.TargetRevision()
	if r == nil || source.RepoURL() == nil || b.appliesAtOnce(written) {
		return source
	}
	name := written.Or(headRevision).Text
	fixed := r.Resolve(source.RepoURL().Text, source.Chart().Str(), name)
	isRoots := versions.Same(name, b.opts.Revision, "") || versions.Same(name, r.Branch, "")
	if fixed == "" && isRoots && b.inConfigRepo(source) {
		fixed = r.Commit
	}
	if fixed == "" {
		return source
	}
	return source.WithTargetRevision(written.Derive(jsondoc.String, fixed))
}

func (b *build) appliesAtOnce(revision *jsondoc.Node) bool {
	if revision.Pos().File == nil {
		return false
	}
	if b.released.isStored && b.placement.Hotfix && b.released.today.owns(revision) {
		return true
	}
	places := overridePlaces{}
	for _, override := range b.target.Overrides() {
		places.add(override.Layer.Node())
	}
	return places[revision.At]
}

// canInline is false for a release that was stored without the texts, as before a pin took its chart elsewhere.
func (b *build) canInline(chart *argo.Source, files []valuesFile) bool {
	if b.released == nil || !b.released.isStored {
		return true
	}
	lacks := func(name string) bool {
		_, stored := b.released.Inlined[name]
		return !stored && slices.Contains(b.released.Files, name)
	}
	for _, written := range chart.Helm().ValueFiles().All() {
		if name, isRef := strings.CutPrefix(written.Text, valuesRefPrefix); isRef && lacks(path.Clean(name)) {
			return false
		}
	}
	return !slices.ContainsFunc(files, func(f valuesFile) bool { return lacks(f.path) })
}
