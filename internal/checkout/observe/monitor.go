// Package observe compares what the files ask for with what Argo CD holds, and waits until the two agree.
package observe

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/plain"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// requestsAtOnce bounds the work that waits for a server.
const requestsAtOnce = 8

// Monitor looks at the live state of one checkout's Applications, as often as it is asked to.
// Each look is a fresh list, so that it needs no right to watch and a restarted server costs one look.
type Monitor struct {
	Repo     *checkout.Checkout
	Live     live.Options
	Fetching checkout.Fetching
	// Thorough also reads each Application's history, and renders where a status may mislead. It is for a verdict.
	Thorough bool
	// Others are apps that the files lack, and whose health is asked for.
	Others []string

	// argos has one for each zone with a source of its own, and one under "" for the rest.
	argos map[string]*argoCD
	// lastLook is how long the last look took.
	lastLook time.Duration
	// renders has the summaries that the examiner has made.
	renders sync.Map
	refreshes
}

// Look judges the Applications that pick takes. A nil pick takes all, and adds the orphans.
// An Argo CD that cannot be read makes its cells unknown; an error is one of the user's input.
func (m *Monitor) Look(ctx context.Context, result *expand.Result, pick Pick) (*Report, error) {
	defer func(started time.Time) { m.lastLook = time.Since(started) }(time.Now())
	if err := CheckZones(m.Live, result.Fleet.Zones()); err != nil {
		return nil, err
	}
	files, err := newFiles(ctx, m.Repo, m.Fetching, result)
	if err != nil {
		return nil, err
	}
	defer files.close()
	report := &Report{Cells: []*Cell{}, result: result, runWell: map[appOnCluster]bool{}}
	views := map[*argoCD]*view{}
	viewOf := func(zone string) *view {
		argo := m.argoOf(zone)
		if views[argo] == nil {
			views[argo] = &view{argoCD: argo, options: m.Repo.Options, result: result, files: files, whole: pick == nil,
				others: m.Others, checkedOut: m.Repo.Files}
		}
		return views[argo]
	}
	objects, err := plain.AsDeployed(ctx, m.Repo, result)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		if p := object.Placement; p != nil && (pick == nil || pick(p)) {
			v := viewOf(object.Zone)
			v.cells = append(v.cells, newCell(object, result.Fleet))
		}
	}
	if pick == nil && len(views) == 0 {
		viewOf(m.Repo.Options.Zone) // it may hold orphans
	}
	all := slices.Collect(maps.Values(views))
	look := func(ctx context.Context, i int) error { return all[i].look(ctx) }
	for i, fault := range parallel.Ordered(ctx, len(all), len(all), look) {
		err = cmp.Or(err, fault, ctx.Err())
		report.add(all[i])
	}
	if err != nil {
		return nil, err
	}
	if m.Thorough {
		m.examine(ctx, files, report.Cells)
		dateChanges(files, report)
	}
	report.sort()
	if slices.ContainsFunc(report.Cells,
		func(c *Cell) bool { return c.State == live.Pending || c.State == live.Missing }) {
		report.Notes = files.unpublished()
	}
	report.Notes = append(report.Notes, callOuts(report.Cells)...)
	return report, nil
}

// CheckZones refuses a source for a zone that the fleet lacks.
func CheckZones(o live.Options, zones []string) error {
	for _, zone := range slices.AppendSeq(o.Zones(), maps.Keys(o.ArgoCDCA)) {
		if zone != "" && !slices.Contains(zones, zone) {
			return diag.Usagef("a source of live state is given for the zone %q, which the fleet does not have; %s",
				zone, diag.Suggest(zone,
					slices.DeleteFunc(slices.Clone(zones), func(z string) bool { return z == "" })))
		}
	}
	return nil
}

// argoCD is a source of live state, or the reason why there is none.
type argoCD struct {
	*live.Source
	openErr error
	// zone is the one that the source was given for, or "".
	zone string
	// answered says that it has been read at least once.
	answered bool
	// refusingSince is when its present run of refusals began, or zero.
	refusingSince time.Time
}

func (m *Monitor) argoOf(zone string) *argoCD {
	if !slices.Contains(m.Live.Zones(), zone) {
		zone = ""
	}
	if m.argos == nil {
		m.argos = map[string]*argoCD{}
	}
	if m.argos[zone] == nil {
		source, err := m.Live.Open(zone, m.Repo.Options.Namespace)
		m.argos[zone] = &argoCD{Source: source, openErr: err, zone: zone}
	}
	return m.argos[zone]
}

// view is one look at one Argo CD.
type view struct {
	*argoCD
	options expand.Options
	result  *expand.Result
	files   *files
	// checkedOut is the working tree.
	checkedOut fs.FS
	// whole says that every Application is listed, and not only those of the cells' apps.
	whole  bool
	cells  []*Cell
	others []string

	now     time.Time
	apps    map[string]*live.Application
	orphans []*Cell
	fault   *live.OutOfReach
}

func (v *view) look(ctx context.Context) error {
	wantsOrphans := v.whole
	err := v.judge(ctx)
	if err == nil && !v.whole && slices.ContainsFunc(v.cells, func(c *Cell) bool { return c.assessment.AwaitsParent }) {
		v.whole = true // roots have none of our labels
		err = v.judge(ctx)
	}
	if fault, is := errors.AsType[*live.OutOfReach](err); is {
		v.fault = fault
		for _, c := range v.cells {
			c.now, c.live = time.Now(), nil
			c.set(live.Assessment{State: live.Unknown, Reason: fault.Reason})
		}
		return nil
	} else if err != nil {
		return err
	}
	v.answered = true
	v.doubtOtherZones()
	v.explainByParents(ctx)
	v.nameFailingResources(ctx)
	if wantsOrphans {
		v.findOrphans()
		v.findUnread()
	}
	return nil
}

func (v *view) judge(ctx context.Context) error {
	if v.openErr != nil {
		return v.openErr
	}
	listed, err := v.Applications(ctx, v.selector())
	if err != nil {
		return err
	}
	if len(listed) == 0 && v.whole && v.Filters() {
		return &live.OutOfReach{Reason: v.Name +
			" lists no Application at all, so the token may lack the right to get them"}
	}
	v.now = v.Now(listed)
	v.apps = make(map[string]*live.Application, len(listed))
	namespace := cmp.Or(v.options.Namespace, names.ArgoNamespace)
	for _, app := range listed {
		if cmp.Or(app.Metadata.Namespace, namespace) == namespace {
			v.apps[app.Metadata.Name] = app
		}
	}
	judge := func(_ context.Context, i int) live.Assessment {
		return live.Judge(v.files.wanted(v.cells[i].object), v.apps[v.cells[i].Name])
	}
	for i, assessment := range parallel.Ordered(ctx, len(v.cells), requestsAtOnce, judge) {
		c := v.cells[i]
		c.argo, c.live, c.now = v.argoCD, v.apps[c.Name], v.now
		if held := c.object.Placement.Held; held != "" && assessment.Cause == live.Plan {
			assessment.Reason = "it is held: " + held // a sync by hand would pass the stages by
		}
		c.set(assessment)
		c.Link = v.Link(c.live)
	}
	return nil
}

// selector narrows the list to the cells' apps, unless that would make a URL too long.
func (v *view) selector() string {
	const maxApps = 40
	apps := map[string]bool{}
	for _, c := range v.cells {
		apps[names.LabelValue(c.App)] = true
	}
	for _, app := range v.others {
		apps[names.LabelValue(app)] = true
	}
	if v.whole = v.whole || len(apps) > maxApps; v.whole {
		return ""
	}
	return names.AppLabel + " in (" + strings.Join(slices.Sorted(maps.Keys(apps)), ",") + ")"
}

// doubtOtherZones keeps a source that was given for no zone from speaking for a zone of which it holds nothing.
func (v *view) doubtOtherZones() {
	if v.zone != "" || v.options.Zone != "" {
		return
	}
	held := map[string]bool{"": true}
	for _, app := range v.apps {
		if cluster := v.result.Fleet.Cluster(app.Metadata.Labels[names.ClusterLabel]); cluster != nil {
			held[cluster.Zone] = true
		}
	}
	for _, c := range v.cells {
		held[c.Zone] = held[c.Zone] || !c.assessment.AwaitsParent
	}
	for _, c := range v.cells {
		if !held[c.Zone] {
			c.live, c.Link = nil, ""
			c.set(live.Assessment{State: live.Unknown, Reason: v.Name + " holds nothing of the zone " + c.Zone +
				"; name its Argo CD, as in --argocd " + c.Zone + "=URL or --context " + c.Zone + "=NAME"})
		}
	}
}

// nameFailingResources asks about a few degraded Applications where the list does not say what ails them.
func (v *view) nameFailingResources(ctx context.Context) {
	left := 10
	for _, c := range v.cells {
		if c.State != live.Degraded || left == 0 {
			continue
		}
		left--
		if detailed := v.WithResourceHealth(ctx, c.live); detailed != nil {
			c.set(live.Judge(v.files.wanted(c.object), detailed))
		}
	}
}
