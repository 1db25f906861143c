package edit

import (
	"context"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// checkListedRepos is for an edit of the fleet file, which also governs apps that it cannot edit. If the checkout
// reads the listed repos, as it does for a removal, it refuses to take from them what they use. Else it says so.
func (o *Outcome) checkListedRepos(ctx context.Context, c *checkout.Checkout) error {
	i := slices.IndexFunc(o.Files, func(f File) bool { return f.isFleet })
	if i < 0 {
		return nil
	}
	view, scope := c.Options.Unfiltered(), expand.Scope{AllZones: true, Details: true}
	view.Kinds = []string{expand.KindRepos} // which reads no app file here
	before, err := c.ExpandFiles(ctx, c.Files, view, scope)
	if err != nil || len(before.Fleet.Repos) == 0 {
		return err
	}
	if len(before.Repos) == 0 {
		o.Notes = append(o.Notes, "this shows no app of the listed repos; `argocd-fanout diff --base HEAD` does")
		return nil
	}
	edited := treefs.Overlay(c.Files, map[string][]byte{o.Files[i].Path: o.Files[i].New})
	after, err := c.ExpandFiles(ctx, edited, view, scope)
	if err != nil {
		return err
	}
	const otherwise = "--local goes on without the listed repos"
	if len(before.RepoFaults) > 0 {
		return &Refusal{Message: "it cannot be told what the listed repos use", Hint: otherwise,
			Findings: before.RepoFaults}
	}
	if uses := append(usesLost(before, after), UsesOfRemovedProjects(after, o.Effect)...); len(uses) > 0 {
		return StillUsed("what this would remove", uses).
			WithHint("have each taken off it in its own repo first; " + otherwise)
	}
	if len(after.RepoFaults) > 0 {
		return &Refusal{Message: "a listed repo would not be valid with this edit", Hint: otherwise,
			Findings: after.RepoFaults}
	}
	return nil
}

// usesLost lists the apps that run on a cluster which the later fleet lacks.
func usesLost(before, after *expand.Result) []Use {
	var uses []Use
	for _, p := range before.Placements {
		if p.Enabled && after.Fleet.HasInventory && after.Fleet.Cluster(p.Cluster) == nil {
			use := Use{App: p.App, File: p.File, By: "selector"}
			app := before.Apps[slices.IndexFunc(before.Apps, func(app *config.App) bool { return app.File == p.File })]
			if entry := app.Entry(p.Cluster); entry != nil && entry.Enabled != nil {
				use.By = "entry"
			}
			uses = append(uses, use)
		}
	}
	return slices.Compact(uses)
}
