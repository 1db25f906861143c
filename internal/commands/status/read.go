package status

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/gate"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Reader makes a Status of its monitor's checkout, as often as it is asked to. The caller closes it.
type Reader struct {
	Gate *gate.Gate
	// Repos also clones the listed repos, without which their apps show no stages.
	Repos bool

	// listed has a *listedRepo for the ID of each that has been cloned.
	listed sync.Map
}

func (r *Reader) checkout() *checkout.Checkout { return r.Gate.Monitor.Repo }

// hasWay reports whether a rollout has work for a placement's app. No release is read of any other.
func hasWay(p *expand.Placement, fleet *config.Fleet) bool {
	return p.Enabled && (len(p.DependsOn) > 0 || len(fleet.Stages) > 0 && fleet.StageNameOf(p.Cluster) != "")
}

// filesWithWays are the app files of the result's own repo for which hasWay holds.
func filesWithWays(result *expand.Result) map[string]bool {
	files := map[string]bool{}
	for _, p := range result.Placements {
		if p.Repo == nil && !files[p.File] && hasWay(p, result.Fleet) {
			files[p.File] = true
		}
	}
	return files
}

func (r *Reader) isFiltered() bool {
	o := r.checkout().Options
	return len(o.Apps)+len(o.Clusters) > 0 || o.Selector+o.Team+o.Zone != ""
}

// Expand expands the checkout for Read. The caller reports the findings, and what was set aside.
func (r *Reader) Expand(ctx context.Context) (*expand.Result, error) {
	scope := expand.Scope{AllZones: true}
	result, err := r.checkout().ExpandSound(ctx, scope)
	if err != nil || r.isFiltered() {
		return result, err
	}
	files := filesWithWays(result)
	if len(files) == 0 {
		return result, nil
	}
	scope.DetailsOf = withDependencies(result, files)
	return r.checkout().ExpandSound(ctx, scope)
}

func withDependencies(result *expand.Result, files map[string]bool) expand.AppTest {
	dependencies := gate.Dependencies(result, func(p *expand.Placement) bool { return files[p.File] })
	return func(name, file string) bool { return files[file] || slices.Contains(dependencies, name) }
}

// Read looks at Argo CD, and asks for each app what a rollout would do now.
func (r *Reader) Read(ctx context.Context, result *expand.Result) (*Status, error) {
	monitor, files := r.Gate.Monitor, filesWithWays(result)
	monitor.Thorough, monitor.Others = len(files) > 0, gate.Dependencies(result, nil)
	look := func() (*observe.Report, error) { return monitor.Look(ctx, result, nil) }
	fault := ""
	if result.SetAside.Fails(r.checkout().Options.Strict) {
		look = func() (*observe.Report, error) { return monitor.LookPastErrors(ctx, result) }
		fault = errorsIn(result)
	}
	// A check that no Prometheus answers is a wait here, and no error.
	if err := r.Gate.Prepare(result, func(*expand.Placement) bool { return false }); err != nil {
		return nil, err
	}
	report, err := look()
	if err != nil {
		return nil, err
	}
	monitor.NoteUnlisted(ctx, report)
	var apps []*App
	if r.isFiltered() {
		apps, err = lookAndDecide(ctx, r.Gate, files)
	} else {
		apps = decide(ctx, r.Gate, result, report, files)
	}
	if err != nil {
		return nil, err
	}
	s := newStatus(report, result.Fleet, r.checkout().Options.RepoURL)
	s.setSource(fromFiles, cmp.Or(fault, r.addListed(ctx, s, result)))
	s.addApps(apps)
	return s, ctx.Err()
}

func errorsIn(result *expand.Result) string {
	const mostNamed = 5
	return "there are errors in " + cmp.Or(text.Some(result.FaultyFiles(), mostNamed), "the files") +
		"; `argocd-fanout validate` shows them"
}

// lookAndDecide takes some apps on all their clusters, since a stage that a filter hides still holds the next one back.
func lookAndDecide(ctx context.Context, g *gate.Gate, files map[string]bool) ([]*App, error) {
	if len(files) == 0 {
		return nil, nil
	}
	repo := g.Monitor.Repo
	scope := expand.Scope{AllZones: true, SetAside: expand.AnyApp}
	result, err := repo.ExpandFiles(ctx, repo.Files, repo.Options.Unfiltered(), scope)
	if err == nil {
		scope.DetailsOf = withDependencies(result, files)
		result, err = repo.ExpandFiles(ctx, repo.Files, repo.Options.Unfiltered(), scope)
	}
	if err != nil {
		return nil, err
	}
	isNeeded := func(p *expand.Placement) bool { return p.Detail != nil }
	g.Monitor.Thorough, g.Monitor.Others = true, gate.Dependencies(result, isNeeded)
	report, err := g.Monitor.Look(ctx, result, isNeeded)
	if err != nil {
		return nil, err
	}
	return decide(ctx, g, result, report, files), nil
}

func decide(ctx context.Context, g *gate.Gate, result *expand.Result, report *observe.Report, files map[string]bool) (apps []*App) {
	if len(files) == 0 {
		return nil
	}
	named := slices.DeleteFunc(slices.Clone(result.Apps), func(app *config.App) bool { return !files[app.File] })
	for decision := range g.Foresee(ctx, result, report, named) {
		apps = append(apps, newApp(decision))
	}
	return apps
}

func (s *Status) addApps(apps []*App) {
	s.Apps = append(s.Apps, apps...)
	slices.SortFunc(s.Apps, func(a, b *App) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.File, b.File)) })
	byFile := map[string]*App{}
	for _, app := range s.Apps {
		byFile[app.File] = app
	}
	for i, a := range s.Applications {
		if app := byFile[a.File]; app != nil {
			s.Applications[i].Release = app.releaseOn(a.Cluster)
		}
	}
}
