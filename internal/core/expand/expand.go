// Package expand turns the app files and the fleet file of a repo into Argo CD's objects.
// It reads no environment, clock, network or process.
package expand

import (
	"context"
	"io/fs"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Options are the plugin's parameters and the facts about the root. The public render.Options documents each,
// and converts to this type, so the two have the same fields in the same order.
type Options struct {
	RepoURL  string
	Revision string
	RootName string
	Subtree  string
	Platform *Platform

	Dir           string
	Fleet         string
	FleetRepo     string
	FleetRevision string
	Apps          []string
	Clusters      []string
	Selector      string
	Team          string
	Zone          string
	Kinds         []string
	Namespace     string
	Vars          map[string]string
	AllowEmpty    bool
	Strict        bool
	ArgoCDVersion string

	AllowProjects   []string
	AllowClusters   []string
	AllowNamespaces []string
	AllowRepos      []string
	AllowNames      []string
}

// Unfiltered is the options without the root's filters and policy.
func (o Options) Unfiltered() Options {
	o.Apps, o.Clusters, o.Selector, o.Team, o.Zone, o.Kinds, o.Strict = nil, nil, "", "", "", nil, false
	o.AllowProjects, o.AllowClusters, o.AllowNamespaces, o.AllowRepos, o.AllowNames = nil, nil, nil, nil, nil
	return o
}

// Scope is what a command needs beyond one root's output.
type Scope struct {
	// AllZones covers every zone, unless Options names one.
	AllZones bool
	// Advice adds the findings that are for a person at work, and not for every render.
	Advice bool
	// Unlocked gives every cluster what it would run if today's files were promoted everywhere.
	Unlocked bool
	// Details keeps Result.Apps and Placement.Detail, which cost memory.
	Details bool
	// DetailsOf gives Details, and lifts OnlyEnabled, for just some app files. Result.Apps then has all.
	DetailsOf AppTest
	// SetAside takes the app files whose errors do not fail the run: those apps are left out of the result instead.
	// It is for commands that show or edit other apps, and never for what a root prints.
	SetAside AppTest
	// Reusable lets the result serve as Earlier.
	Reusable bool
	// Earlier is the result for another state of the repo. An app file is not expanded again if all that it read is
	// the same.
	Earlier *Result
	// OnlyEnabled leaves disabled placements out. One selector can switch off a whole fleet for each app.
	OnlyEnabled bool
	// AllowUnmatched lets a filter on apps or clusters match nothing, as it may on one side of a comparison.
	AllowUnmatched bool
	// Files, unless nil, are the only app files to expand, sorted. Nothing is scanned.
	Files []string
	// ReadRepos, if set, makes the run cover the repos that the fleet lists.
	ReadRepos RepoReader
	// ForApplicationSet refuses what an ApplicationSet would drop or change. A listed repo always has it.
	ForApplicationSet bool
	// MaxOutputBytes lowers the limit on the objects' JSON.
	MaxOutputBytes int64
}

// AppTest picks app files. The name of an app whose file cannot be parsed is taken to be that of its folder.
type AppTest func(name, file string) bool

// AnyApp takes every app file.
func AnyApp(_, _ string) bool { return true }

// The limits on a run.
const (
	MaxApplications     = 200_000
	MaxApplicationBytes = 96 << 10
	maxDisabled         = 5_000_000
	maxOutputBytes      = 256 << 20
)

// DefaultRevision is where values come from, and what is rendered, unless something says otherwise.
const DefaultRevision = config.DefaultRevision

// The kinds of object that the parameter "kinds" selects.
const (
	KindApplications = "applications"
	KindProjects     = "projects"
	KindEnvironments = "environments"
	KindClusters     = "clusters"
	KindRepos        = "repos"
)

// Result is all that a run found. If it failed, it has no objects and no placements.
type Result struct {
	// Objects are sorted by kind, name and zone.
	Objects []Object
	// Placements are sorted by file, then cluster.
	Placements []*Placement
	// Findings are sorted by place.
	Findings diag.List
	// Fleet is never nil.
	Fleet *config.Fleet
	// Apps are sorted by file. They are kept under Scope.Details.
	Apps []*config.App
	// Broken are the app files that Scope.SetAside has set aside, sorted.
	Broken []string
	// SetAside are their errors, and those of the scan for app files.
	SetAside diag.List
	// Repos are the listed repos that were covered. What they gave follows the run's own placements and apps.
	Repos []RepoOutcome
	// RepoFaults are the errors that concern single listed repos. They do not fail the run.
	RepoFaults diag.List
	// Inventory names the fleet's clusters that the run's zone and filters take.
	Inventory []string
	// PrintsFleet says that the run prints projects, if the fleet has any.
	PrintsFleet bool

	strict bool
	units  *units
}

// Failed reports whether the findings stop the run.
func (r *Result) Failed() bool { return r.Findings.Fails(r.strict) }

// FaultyFiles are those in which the errors lie, whether or not they are set aside.
func (r *Result) FaultyFiles() []string {
	var faulty []string
	for _, f := range slices.Concat(r.Findings, r.SetAside) {
		if f.Code.Severity == diag.Error && f.At.Path() != "" {
			faulty = append(faulty, f.At.Path())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(faulty)))
}

// AddFindings adds findings from outside the run. If they fail it, the objects go.
func (r *Result) AddFindings(findings diag.List) {
	if r.Findings = append(r.Findings, findings...).Sorted(); r.Failed() {
		r.Objects, r.Placements = nil, nil
	}
}

// Object is one printed object.
type Object struct {
	Kind, Name, Zone string
	// JSON is the whole object on one line, with sorted keys.
	JSON []byte
	// At is the place that asks for the object.
	At diag.Pos
	// Placement is set for an Application. One that delivers an environment is not among Result.Placements.
	Placement *Placement
}

// Placement is one app, with one item of "each", on a cluster that its file names or selects.
// A disabled one has only the fields up to Enabled.
type Placement struct {
	App, File, Team string
	// Repo is nil in the run's own repo. In a listed one, File and At name the repo too.
	Repo          *config.ListedRepo
	Cluster, Zone string
	// At is the cluster's entry, or else the selector that brought it in.
	At      diag.Pos
	Enabled bool

	// Item tells the items of "each" apart.
	Item            string
	ApplicationName string
	Paused          bool
	// Frozen is the reason of the freeze that pauses it, or "".
	Frozen string
	// Images gives each image's tag by its name.
	Images map[string]string
	// ImagePlaces are where the Application carries those tags.
	ImagePlaces []ImagePlace
	// ChartRevision is the revision of the first source that is no ref.
	ChartRevision string
	// ValuesRevision is "" if the Application takes no values from git.
	ValuesRevision string
	// ValuesFiles are the app's values files that are seen to exist, from the repo's root.
	ValuesFiles []string
	// ChartPaths are the paths of the sources that Helm renders, which the Application need not show.
	ChartPaths []string
	// OnRemove is keep, delete or confirm.
	OnRemove    string
	KubeVersion string
	APIVersions []string
	ArgoCD      argo.Settings
	Standing
	// Patched says that a patch, which nothing checks, shaped the Application.
	Patched bool
	// IsEnvironment marks the Application that delivers a team's namespace. Its File is the fleet file.
	IsEnvironment bool

	// Detail is kept under Scope.Details.
	Detail *Detail

	// pinned says that a later layer hides the base layer's revision.
	pinned bool
	// dependsOn has the places of DependsOn.
	dependsOn *jsondoc.Node
}

// Detail is a placement's values with their origins.
type Detail struct {
	// Enabled is the value that decided, or nil if nothing set it.
	Enabled *jsondoc.Node
	// Layer is all layers merged, with placeholders filled. It is nil if the placement is disabled.
	Layer *view.Layer
	// Source is the finished main source, before values are added.
	Source *argo.Source
	// ValuesRepo is the repo of ValuesRevision. ValuesAskedFor are the app's values files there, existing or not.
	ValuesRepo     string
	ValuesAskedFor []string
	// Inlined are the values files that went into its helm.values, in order.
	Inlined []*diag.File
	// Application is the printed object.
	Application *argo.Application
}

// Run expands a repo. The root of fsys is the repo's, or Options.Subtree.
func Run(fsys fs.FS, opts Options, scope Scope) *Result {
	result, _ := RunContext(context.Background(), fsys, opts, scope) // its one error is the context's
	return result
}

// RunContext is Run that stops soon after ctx ends, and then returns only the cause.
func RunContext(ctx context.Context, fsys fs.FS, opts Options, scope Scope) (*Result, error) {
	var r *run
	if opts.Platform != nil {
		r = runListed(ctx, fsys, opts, scope)
	} else if r = newRun(ctx, fsys, opts, scope); r.start() {
		r.expandFleet()
		r.expandRepos()
		r.expandApps()
		r.finish()
		r.joinRepos()
	}
	r.checkDependencies()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	result := r.result // a copy, so that the run's caches can be freed
	result.AddFindings(r.findings)
	result.SetAside = result.SetAside.Sorted()
	return &result, nil
}
