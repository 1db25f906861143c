package importer

import (
	"context"
	"path"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// overrideCaveats names the .argocd-source*.yaml files that change an imported Application, since they will go on
// winning over its app file. It downloads nothing, so it sees the checkout, the cache and what --repo-map names.
func (r Request) overrideCaveats(ctx context.Context, repo *checkout.Checkout, files []File) (findings diag.List) {
	written := []string{}
	for _, file := range files {
		if path.Base(file.Path) == names.AppFile {
			written = append(written, file.Path)
		}
	}
	r.Fetching.Offline = true
	session, err := repo.Session(ctx, r.Fetching)
	if err != nil { // the import has used the same settings
		return nil
	}
	defer session.Close()
	options := repo.Options.Unfiltered()
	options.Dir = repo.Start
	applications, apps := checkout.Applications(
		expand.Run(repo.Files, options, expand.Scope{AllZones: true, Files: written}).Objects)
	renderer := session.Renderer(repo.ConfigRepo(ctx))
	for i, app := range apps {
		overrides, _ := renderer.Overrides(app)
		for _, override := range overrides {
			findings.Add(diag.ImportCaveat, applications[i].At,
				"%s changes the Application %q, and wins over this file", override.File.Path, applications[i].Name).
				WithHint("move its settings here and delete it, and stop what writes it, such as Image Updater")
		}
	}
	return findings
}
