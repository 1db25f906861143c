package expand

import (
	"path"
	"reflect"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// One app file is the unit of expansion. Its outcome depends only on the options, the fleet file and what it reads
// through its own tree, so a later run can take it over. Checks across apps look at the joined outcomes.

// outcome is what one app file gives.
type outcome struct {
	name, file string
	findings   diag.List
	objects    []Object
	placements []*Placement
	// app is kept under Scope.Details, and clusters when a filter must be checked against them.
	app      *config.App
	clusters []*config.Cluster
	// detailed says that Scope.DetailsOf took it.
	detailed bool
	used     fleetUse
	// valuesRead are the files that it reads, and that another app might report as unread.
	valuesRead map[string]bool
	// matches and disabled count towards the run's limits.
	matches, disabled int64
	reads             repotree.Reads
}

// units are the outcomes of a reusable run.
type units struct {
	basis  basis
	byFile map[string]*outcome
	// shared is what was read for several apps at once, such as a chart's dependencies.
	shared *repotree.Reads
}

// basis is what all the outcomes of a run depend on.
type basis struct {
	opts                                                Options
	fleetFile                                           string
	fleetText                                           []byte
	allZones, details, keepsApps, onlyEnabled, unlocked bool
}

func (r *run) basis() basis {
	s := r.scope
	b := basis{opts: r.opts, fleetFile: r.fleet.File,
		allZones: s.AllZones, details: s.Details, keepsApps: s.DetailsOf != nil, onlyEnabled: s.OnlyEnabled,
		unlocked: s.Unlocked}
	b.opts.AllowEmpty, b.opts.Strict = false, false // which only judge the joined result
	if file := r.fleet.At.File; file != nil {
		b.fleetText = file.Text
	}
	return b
}

// expandUnits gives each file's outcome, from Scope.Earlier where that still holds.
func (r *run) expandUnits(files []string) []*outcome {
	earlier, tree := r.earlierUnits(), r.tree
	if r.scope.Reusable && !r.scope.Advice { // advice checks a file that apps share only for the first of them
		r.units = &units{basis: r.basis(), byFile: map[string]*outcome{}, shared: earlier.shared}
		r.tree = tree.Recording(earlier.shared)
	}
	outcomes := make([]*outcome, len(files))
	parallel.Each(len(files), func(i int) {
		o := earlier.byFile[files[i]]
		if o != nil && o.detailed == r.wantsDetails(o.name, o.file) && o.reads.HoldIn(tree) {
			r.count(o)
		} else {
			o = r.expandFile(files[i])
		}
		outcomes[i] = o
	})
	r.tree = tree
	return outcomes
}

func (r *run) earlierUnits() *units {
	if r.scope.Earlier != nil && !r.scope.Advice && !r.lendsDetails {
		if u := r.scope.Earlier.units; u != nil && reflect.DeepEqual(u.basis, r.basis()) && u.shared.HoldIn(r.tree) {
			return u
		}
	}
	return &units{shared: &repotree.Reads{}}
}

// newOutcome also gives the tree through which the app file is to read.
func (r *run) newOutcome(file string) (*outcome, *repotree.Tree) {
	o := &outcome{name: path.Base(path.Dir(file)), file: file, used: newFleetUse(), valuesRead: map[string]bool{}}
	if r.units == nil {
		return o, r.tree
	}
	return o, r.tree.Recording(&o.reads)
}

func (r *run) wantsDetails(name, file string) bool {
	return r.scope.DetailsOf != nil && r.scope.DetailsOf(name, file)
}

// count holds an outcome of an earlier run against this one's limits.
func (r *run) count(o *outcome) {
	r.applications.Add(int64(len(o.objects)))
	r.matches.Add(o.matches)
	r.disabled.Add(o.disabled)
	for _, object := range o.objects {
		r.outputBytes.Add(int64(len(object.JSON)) + 1)
	}
}

// join adds an outcome to the result, and leaves it as it is.
func (r *run) join(o *outcome) {
	if r.units != nil {
		r.units.byFile[o.file] = o
	}
	r.named = append(r.named, &outcome{name: o.name, file: o.file, clusters: o.clusters})
	for file := range o.valuesRead {
		r.valuesRead.Store(file, true)
	}
	if o.findings.HasErrors() && r.maySetAside(o.name, o.file) {
		r.result.Broken = append(r.result.Broken, o.file)
		r.result.SetAside = append(r.result.SetAside, o.findings...)
		return
	}
	r.used.add(o.used)
	r.findings = append(r.findings, o.findings...)
	r.result.Objects = append(r.result.Objects, o.objects...)
	r.result.Placements = append(r.result.Placements, o.placements...)
	if o.app != nil {
		r.result.Apps = append(r.result.Apps, o.app)
	}
}

func (r *run) maySetAside(name, file string) bool {
	return r.scope.SetAside != nil && !r.fleet.Broken && r.scope.SetAside(name, file)
}

// setAsideScanErrors is for the findings from an index on. A doubt about which fleet file applies concerns every app.
func (r *run) setAsideScanErrors(from int) {
	kept := slices.DeleteFunc(r.findings[from:], func(f *diag.Finding) bool {
		file := f.At.Path()
		aside := f.Code.Severity == diag.Error && f.Code != diag.ExtraFleet &&
			r.maySetAside(path.Base(path.Dir(file)), file)
		if aside {
			r.result.Broken, r.result.SetAside = append(r.result.Broken, file), append(r.result.SetAside, f)
		}
		return aside
	})
	r.findings = r.findings[:from+len(kept)]
}

// findingsAbout is the list for a clash between two objects. It is set aside only if both of their apps may be.
func (r *run) findingsAbout(first, second Object) *diag.List {
	a, b := first.Placement, second.Placement
	if a == nil || b == nil || !r.maySetAside(a.App, a.File) || !r.maySetAside(b.App, b.File) {
		return &r.findings
	}
	r.result.Broken = append(r.result.Broken, a.File, b.File)
	return &r.result.SetAside
}

// dropBroken takes out what came from the files that a clash has set aside.
func (r *run) dropBroken() {
	all := &r.result
	if len(all.Broken) == 0 {
		return
	}
	all.Broken = slices.Compact(slices.Sorted(slices.Values(all.Broken)))
	isBroken := func(p *Placement) bool { return p != nil && all.IsBroken(p.File) }
	all.Objects = slices.DeleteFunc(all.Objects, func(o Object) bool { return isBroken(o.Placement) })
	all.Placements = slices.DeleteFunc(all.Placements, isBroken)
	all.Apps = slices.DeleteFunc(all.Apps, func(app *config.App) bool { return all.IsBroken(app.File) })
}

// IsBroken reports whether a file is among Broken.
func (r *Result) IsBroken(file string) bool {
	_, found := slices.BinarySearch(r.Broken, file)
	return found
}
