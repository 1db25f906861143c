package expand

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/policy"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// appRun is the expansion of one app file, on one goroutine.
type appRun struct {
	*run
	// tree records what this app reads, and scope has Details as they are for this app.
	tree     *repotree.Tree
	scope    Scope
	outcome  *outcome
	findings *diag.List
	app      *config.App
	team     *config.Team
	policies []*policy.Policy
	stack    *config.Stack
	use      valuesUse
	// Parts that the app's Applications repeat, made once.
	appLabel, fileAnnotation *jsondoc.Node
	lastValuesSource         *argo.Source
	// valuesParsed and valuesTexts are what inlining has read and written.
	valuesParsed map[string]*jsondoc.Node
	valuesTexts  map[jsondoc.Member]string
	// oversized stops a file from building the same huge Application for every cluster.
	oversized bool

	// lock is nil if the app has none. releases has a run for each of its releases that is in use.
	lock     *release.Lock
	releases map[*release.Release]*appRun
	// unlocked is set once promotedEverywhere has been asked.
	unlocked **appRun
	// released is set if this is the run of a release.
	released *asReleased
	attempt
}

// target is a cluster that an app names or selects, with the layers that the app has for it.
type target struct {
	config.ClusterStack
	enabled *jsondoc.Node
}

func (r *run) expandFile(file string) *outcome {
	o, tree := r.newOutcome(file)
	if r.ctx.Err() != nil || r.matches.Load() > config.MaxMatches {
		return o
	}
	app := config.ReadApp(tree, file, r.opts.RepoURL, r.fleet, &o.findings)
	if app == nil || r.fleet.Broken {
		return o
	}
	o.name, o.detailed = app.Name, r.wantsDetails(app.Name, file)
	if r.scope.Details || r.scope.DetailsOf != nil {
		o.app = app
	}
	damaged := o.findings.HasErrors()
	var later diag.List
	a := r.newAppRun(app, tree, o, &later)
	if o.detailed {
		a.scope.Details, a.scope.OnlyEnabled = true, false
	}
	if r.scope.Advice {
		a.use.patterns, a.use.chartDirs = map[string]bool{}, map[string]bool{}
	}
	a.expand()
	if damaged {
		// A misspelt key is reported once, and not again as all that it leaves unset.
		later = slices.DeleteFunc(later, func(f *diag.Finding) bool {
			return f.Code == diag.MissingKey || f.Code.Severity != diag.Error
		})
	}
	o.findings = append(o.findings, later...)
	return o
}

func (r *run) newAppRun(app *config.App, tree *repotree.Tree, o *outcome, findings *diag.List) *appRun {
	stack := r.fleet.Stack(app, findings)
	return &appRun{run: r, tree: tree, scope: r.scope, outcome: o, findings: findings, app: app,
		team: stack.Team, stack: stack}
}

// start reads and makes what all the app's Applications share.
func (a *appRun) start() {
	a.lock = ReadLock(a.tree, LockFile(a.app), a.findings)
	a.appLabel = jsondoc.NewString(names.LabelValue(a.app.Name))
	a.fileAnnotation = jsondoc.NewObject(jsondoc.T(names.FileAnnotation, a.app.File))
}

func (a *appRun) expand() {
	if !a.affords(len(a.app.Selectors)*len(a.fleet.Clusters) + len(a.fleet.Overrides) + len(a.fleet.Teams)) {
		return
	}
	targets := a.targets()
	if !a.filter.apps.takes(a.app.Name) {
		return
	}
	a.choosePolicies()
	a.start()
	defer a.takeErrors()
	a.markOverridesUsed(targets)
	targets = slices.DeleteFunc(targets, func(t target) bool {
		return a.scope.OnlyEnabled && !t.enabled.IsTrue() || !a.filter.takesCluster(t.Cluster)
	})
	items := a.items()
	enabled := 0
	for _, t := range targets {
		if t.enabled.IsTrue() {
			enabled++
		}
	}
	a.outcome.disabled = int64(len(targets) - enabled)
	if a.applications.Add(int64(enabled*len(items))) > MaxApplications || a.disabled.Add(a.outcome.disabled) > maxDisabled ||
		!a.affords(enabled*len(items)*(len(a.stack.Covering())+len(a.app.Selectors)+len(a.fleet.Freezes))) {
		return
	}
	a.outcome.objects = make([]Object, 0, enabled*len(items))
	for _, t := range targets {
		if !t.enabled.IsTrue() {
			a.place(t)
			continue
		}
		for _, it := range items {
			if a.oversized || a.ctx.Err() != nil || a.outputBytes.Load() > a.scope.MaxOutputBytes {
				return
			}
			a.buildApplication(t, it)
			if len(*a.findings) > 4*diag.MaxPerFile {
				*a.findings = a.findings.Sorted()
			}
		}
	}
	if a.takesAllClusters() {
		a.reportUnreadValues(items)
		a.noteAllPinned()
	}
	a.noteStandings()
}

func (a *appRun) affords(matches int) bool {
	a.outcome.matches += int64(matches)
	return a.matches.Add(int64(matches)) <= config.MaxMatches
}

func (a *appRun) choosePolicies() {
	if a.team != nil {
		a.policies = append(a.policies, a.teamPolicies[a.team])
	}
	if a.rootPolicy != nil {
		a.policies = append(a.policies, a.rootPolicy)
	}
}

// knownClusters is the inventory, or else the clusters that the app lists.
func (a *appRun) knownClusters() []*config.Cluster {
	if a.fleet.HasInventory {
		return a.fleet.Clusters
	}
	clusters := make([]*config.Cluster, len(a.app.Entries))
	for i, entry := range a.app.Entries {
		// Every app names the same few clusters, so their labels are made once.
		labelled, known := a.unlisted.Load(entry.Cluster)
		if !known {
			labelled, _ = a.unlisted.LoadOrStore(entry.Cluster, a.fleet.ClusterNamed(entry.Cluster, entry.At))
		}
		clusters[i] = labelled.(*config.Cluster).NamedAt(entry.At)
	}
	return clusters
}

func (a *appRun) targets() []target {
	clusters := a.knownClusters()
	listed := make([]*config.Cluster, 0, len(a.app.Entries))
	for _, entry := range a.app.Entries {
		if cluster := a.fleet.Cluster(entry.Cluster); cluster != nil {
			listed = append(listed, cluster)
		} else if a.fleet.HasInventory && !a.fleet.ReportRetired(entry.Cluster, entry.At, a.findings) {
			a.findings.Add(diag.UnknownCluster, entry.At, "the inventory in %s has no cluster %q",
				a.fleet.File, entry.Cluster).
				WithHint("%s", diag.Suggest(entry.Cluster, a.fleet.ClusterNames()))
		}
	}
	if a.fleet.HasInventory && len(a.app.Selectors) == 0 {
		clusters = listed
	}
	if !a.fleet.HasInventory && a.filter.narrowsClusters() {
		a.outcome.clusters = clusters
	}
	targets, isSet := make([]target, 0, len(a.app.Entries)), false
	for _, cluster := range clusters {
		stack := a.stack.On(cluster)
		if !stack.IsNamed() {
			continue
		}
		t := target{stack, stack.Enabled()}
		isSet = isSet || t.enabled != nil
		if a.scope.OnlyEnabled && t.Entry == nil && t.enabled.IsFalse() {
			continue
		}
		if targets = append(targets, t); t.Entry != nil && t.enabled == nil {
			a.findings.Add(diag.NotEnabled, t.At(), "nothing enables the cluster %q, so it gets no Application",
				cluster.Name).
				WithHint(`add "enabled": true, or "enabled": false if that is meant`)
		}
	}
	if len(a.app.Selectors) > 0 && len(targets) > 0 && !isSet {
		a.findings.Add(diag.NotEnabled, targets[0].At(), "no selector enables this app, so it runs nowhere").
			WithHint(`add "enabled": true beside "match"`)
	}
	return targets
}

func (a *appRun) place(t target) *Placement {
	p := &Placement{App: a.app.Name, File: a.app.File, Cluster: t.Cluster.Name, Zone: t.Cluster.Zone, At: t.At(),
		Enabled: t.enabled.IsTrue()}
	if a.team != nil {
		p.Team = a.team.Name
	}
	if a.scope.Details {
		p.Detail = &Detail{Enabled: t.enabled}
	}
	a.outcome.placements = append(a.outcome.placements, p)
	return p
}

// baseRevision is the revision in the app's base layer: the one that a dependency bot bumps.
func (a *appRun) baseRevision() *jsondoc.Node {
	base := a.app.Base
	return base.ChartRevision().Or(base.Source().TargetRevision()).
		Or(argo.MainSource(base.Sources().Items()).TargetRevision())
}

func (a *appRun) noteAllPinned() {
	follows := func(p *Placement) bool { return p.Enabled && !p.pinned && p.Locked == nil }
	base := a.baseRevision()
	if a.scope.Advice && base != nil && len(a.outcome.objects) > 0 &&
		!slices.ContainsFunc(a.outcome.placements, follows) {
		a.findings.Add(diag.AllPinned, base.At,
			"every cluster pins its own revision, so a change to this one does nothing").
			WithHint("once the clusters agree, `argocd-fanout promote %s --tidy` folds the pins into it", a.app.Name)
	}
}

// owns reports whether the app's own file wrote a value.
func (a *appRun) owns(n *jsondoc.Node) bool { return n != nil && n.At.File == a.app.At.File }
