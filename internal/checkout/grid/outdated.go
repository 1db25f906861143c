package grid

import (
	"cmp"
	"context"
	"path"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Update is a chart of which its repository has a newer version than the Application takes.
type Update struct {
	Chart   string `json:"chart"`
	Version string `json:"version"`
	Newest  string `json:"newest"`
}

// KeepOutdated leaves only the cells with such a chart. Its findings name the repositories that gave no answer.
func (g *Grid) KeepOutdated(ctx context.Context, result *expand.Result, options fetch.Options) (diag.List, error) {
	const requestsAtOnce = 16
	store := fetch.NewStore(ctx, options)
	defer store.Close()
	type answer struct {
		updates  []Update
		findings diag.List
	}
	ask := func(_ context.Context, i int) (a answer) {
		a.updates = updatesOf(result.Objects[i], store, &a.findings)
		return a
	}
	type zoned struct{ cluster, application string }
	found := map[zoned][]Update{}
	var findings diag.List
	for i, a := range parallel.Ordered(ctx, len(result.Objects), requestsAtOnce, ask) {
		if findings = append(findings, a.findings...); a.updates != nil {
			found[zoned{result.Objects[i].Placement.Cluster, result.Objects[i].Name}] = a.updates
		}
	}
	for _, row := range g.Apps {
		for cluster, cell := range row.Clusters {
			cell.Outdated = found[zoned{cluster, cell.Application}]
			row.Clusters[cluster] = cell
		}
	}
	g.keep(updates, func(cell Cell) bool { return cell.Outdated != nil })
	return findings.Sorted(), ctx.Err()
}

func updatesOf(object expand.Object, store *fetch.Store, findings *diag.List) (updates []Update) {
	if object.Placement == nil {
		return nil
	}
	for _, source := range object.Parsed().Spec().AllSources() {
		taken := source.TargetRevision().Str()
		if source.IsGit() || versions.Version(taken) == nil && !versions.IsRange(taken) {
			continue
		}
		chart := cmp.Or(source.Chart().Str(), path.Base(source.RepoURL().Str()))
		newest, err := store.Newest(source)
		if err != nil {
			findings.Add(diag.RenderFailed, diag.Pos{File: object.At.File},
				"cannot list the versions of %s in %s: %s", chart, source.RepoURL().Str(), diag.OneLine(err)).
				WithHint("check the URL, the chart's name and your access to the repository")
		} else if excludes(taken, newest) {
			updates = append(updates, Update{chart, taken, newest})
		}
	}
	return updates
}

// excludes reports whether a version, or a range, keeps an Application from the newest version.
func excludes(taken, newest string) bool {
	if versions.IsRange(taken) {
		return newest != "" && !versions.InRange(taken, newest)
	}
	return versions.IsLower(taken, newest)
}
