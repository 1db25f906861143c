package expand

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/policy"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// run is the state of one call of Run. While apps expand in parallel, only its atomic parts change.
type run struct {
	ctx    context.Context
	opts   Options
	scope  Scope
	tree   *repotree.Tree
	fleet  *config.Fleet
	filter filter
	argoCD argo.Settings

	rootPolicy   *policy.Policy
	teamPolicies map[*config.Team]*policy.Policy
	projects     map[zoned]*policy.Project
	rootVars     *view.Layer
	siblingRoots map[string]bool
	// used joins what the apps use of the fleet file.
	used fleetUse
	// Values that every Application repeats, made once.
	configRepo, namespace *jsondoc.Node

	// listed are the fleet's entries for this repo, if the fleet lies in another.
	listed []*config.ListedRepo
	// named has each app's name and clusters, which the filters must match.
	named []*outcome
	// lendsDetails says that they are kept only for the checks of ForApplicationSet.
	lendsDetails bool

	// units is nil unless the scope is Reusable.
	units *units

	// withheld are fleet objects that another root prints. Their names are taken all the same.
	withheld []Object
	findings diag.List
	result   Result

	// What the run's limits count.
	applications, outputBytes, matches, disabled atomic.Int64

	repoKeys sync.Map // URL → repourl.Key
	// valuesRead are the values files that some Application reads, and valuesChecked those whose text is checked.
	valuesRead, valuesChecked sync.Map
	unlisted                  sync.Map // name → *config.Cluster
	coveredFiles              sync.Map // coverage → []string
}

type zoned struct{ zone, name string }

func newRun(ctx context.Context, fsys fs.FS, opts Options, scope Scope) *run {
	opts.Revision = cmp.Or(opts.Revision, DefaultRevision)
	opts.Namespace = cmp.Or(opts.Namespace, names.ArgoNamespace)
	opts.Subtree = path.Clean(opts.Subtree)
	scope.MaxOutputBytes = cmp.Or(scope.MaxOutputBytes, maxOutputBytes)
	lendsDetails := scope.ForApplicationSet && !scope.Details && scope.DetailsOf == nil && !scope.Reusable
	scope.Details = scope.Details || scope.ForApplicationSet
	return &run{
		ctx: ctx, lendsDetails: lendsDetails, opts: opts, scope: scope, tree: repotree.New(fsys, opts.Subtree),
		teamPolicies: map[*config.Team]*policy.Policy{}, projects: map[zoned]*policy.Project{},
		configRepo: jsondoc.NewString(opts.RepoURL), namespace: jsondoc.NewString(opts.Namespace),
		used: newFleetUse(), result: Result{Fleet: &config.Fleet{}, strict: opts.Strict},
	}
}

// start checks the options and reads the fleet file. It reports whether there is anything to go on with.
func (r *run) start() bool {
	r.checkOptions()
	if r.findings.HasErrors() {
		return false
	}
	file := config.FindFleet(r.tree, r.opts.Dir, r.opts.Fleet, &r.findings)
	r.fleet = config.ReadFleet(r.tree, file, &r.findings)
	r.fleet.Follow(r.opts.Revision)
	r.result.Fleet = r.fleet
	r.chooseArgoCD()
	r.siblingRoots = r.findSiblingRoots()
	for _, team := range r.fleet.Teams {
		r.teamPolicies[team] = policy.New(team.Name, team.Allow, r.opts.Namespace, &r.findings)
	}
	return r.fleet.Broken || r.fitFilterToFleet()
}

// chooseArgoCD lets the root's parameter win over the fleet file's version.
func (r *run) chooseArgoCD() {
	version, err := argo.ParseVersion(r.opts.ArgoCDVersion)
	if err != nil {
		r.findings.Add(diag.BadParameter, diag.Pos{}, "%s: %v", names.VersionParameter, err).
			WithHint(`give its first two numbers, such as "3.5"`)
	}
	r.argoCD = r.fleet.ArgoCD
	r.argoCD.Version = cmp.Or(version, r.argoCD.Version)
}

func (r *run) expandApps() {
	defer r.addApplicationSets() // which go by the apps' waves
	if !r.filter.kinds[KindApplications] {
		return
	}
	files := r.scope.Files
	if files == nil {
		known := len(r.findings)
		files = r.findApps()
		r.setAsideScanErrors(known)
	}
	if len(files) == 0 && r.needsApps() && !r.findings.HasErrors() && len(r.result.SetAside) == 0 {
		r.findings.Add(diag.NoApps, diag.AtPath(r.opts.Dir), "there is no %s under %q", names.AppFile, r.opts.Dir).
			WithHint("check the folder, write a first app with `argocd-fanout init`, or set allow-empty if it may hold no apps")
	}
	outcomes := r.expandUnits(files)
	r.result.Objects = slices.Grow(r.result.Objects, int(min(r.applications.Load(), MaxApplications)))
	for _, o := range outcomes {
		r.join(o)
	}
	r.findings = slices.DeleteFunc(r.findings, func(f *diag.Finding) bool {
		return f.Code == diag.StrayValues && r.isRead(f.At.Path())
	})
	r.checkTeamNames()
	if !r.findings.HasErrors() && !r.scope.AllowUnmatched {
		r.filter.reportUnmatched(r.namedAnywhere(), r.fleet, &r.findings)
	}
}

// sameRepo is repourl.Same with each URL parsed once.
func (r *run) sameRepo(a, b string) bool { return a == b || r.repoKey(a) == r.repoKey(b) }

func (r *run) repoKey(url string) string {
	if key, known := r.repoKeys.Load(url); known {
		return key.(string)
	}
	key := repourl.Key(url)
	r.repoKeys.Store(url, key)
	return key
}

// look is Tree.Look with a failure reported.
func look(tree *repotree.Tree, name string, findings *diag.List) repotree.Presence {
	presence, err := tree.Look(name)
	if err != nil {
		config.ReportUnreadable(name, err, findings)
	}
	return presence
}

func (a *appRun) look(name string, findings *diag.List) repotree.Presence {
	presence := look(a.tree, name, findings)
	a.noteLook(name, presence)
	return presence
}
