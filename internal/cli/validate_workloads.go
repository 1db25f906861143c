package cli

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// checkWorkloads adds to result what only git, or with renderAll a rendering, can tell.
func (c *console) checkWorkloads(ctx context.Context, repo *checkout, result *expand.Result, flags *workloadFlags, renderAll bool) error {
	var findings diag.List
	var err error
	if renderAll {
		findings, err = c.renderFindings(ctx, repo, result.Objects, flags)
	} else if repo.inGit {
		findings, err = pinnedFindings(ctx, repo, result.Objects)
	}
	result.AddFindings(findings)
	return errors.Join(err, ctx.Err())
}

func (c *console) renderFindings(ctx context.Context, repo *checkout, objects []expand.Object, flags *workloadFlags) (diag.List, error) {
	applications, apps, err := workloadApps(objects)
	if err != nil {
		return nil, err
	}
	session, err := flags.session(ctx, repo)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	var findings diag.List
	progress := c.startProgress(len(apps))
	defer progress.clear()
	for i, rendered := range session.Renderer(repo.configRepo(ctx)).RenderAll(ctx, apps) {
		addWorkloadFindings(&findings, applications[i], rendered)
		progress.show(i + 1)
	}
	return findings, nil
}

// pinnedFindings checks the Applications whose chart and values are at two revisions of the config repo.
// It asks only the checkout, and runs git only if there is such an Application.
func pinnedFindings(ctx context.Context, repo *checkout, objects []expand.Object) (diag.List, error) {
	applications, apps, err := workloadApps(slices.DeleteFunc(slices.Clone(objects), func(o expand.Object) bool {
		return !bytes.Contains(o.JSON, []byte(`"plugin":`))
	}))
	if len(apps) == 0 {
		return nil, err
	}
	session := newWorkloadSession(ctx, workload.Options{Options: fetch.Options{Offline: true, Checkouts: repo.asClone()}})
	defer session.Close()
	renderer := session.Renderer(repo.configRepo(ctx))
	var findings diag.List
	for i, app := range apps {
		if err := renderer.CheckPinned(app); err != nil {
			addPinnedFinding(ctx, &findings, repo, applications[i], err)
		}
	}
	return findings, nil
}

func addPinnedFinding(ctx context.Context, findings *diag.List, repo *checkout, application expand.Object, err error) {
	code, hint := diag.PinnedSide, "the sidecar reads this chart from git and downloads nothing; commit what it needs"
	switch {
	case errors.Is(err, workload.ErrMoving):
		hint = "pin it to a tag or a commit, or keep the chart and the values at one revision"
	case errors.Is(err, gitrepo.ErrUnknownRevision):
		hint = "create and push the tag; if it exists, run git fetch --tags"
		if shallow, _ := (&gitrepo.Repo{Dir: repo.dir}).IsShallow(ctx); shallow {
			code, hint = diag.PinnedUnseen, "this clone is shallow; run git fetch --tags to have it checked"
		}
	}
	findings.Add(code, application.At, "%s: %s", application.Name, oneLine(err)).WithHint("%s", hint)
}
