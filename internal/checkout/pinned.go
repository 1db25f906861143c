package checkout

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

// PinnedFindings checks the Applications whose chart and values are at two revisions of the config repo.
// It asks only the checkout, and runs git only if there is such an Application.
func (c *Checkout) PinnedFindings(ctx context.Context, objects []expand.Object) diag.List {
	applications, apps := Applications(slices.DeleteFunc(slices.Clone(objects), func(o expand.Object) bool {
		return !bytes.Contains(o.JSON, []byte(`"plugin":`))
	}))
	if len(apps) == 0 || c.Git == nil {
		return nil
	}
	session := c.LocalSession(ctx)
	defer session.Close()
	renderer := session.Renderer(c.ConfigRepo(ctx))
	var findings diag.List
	for i, app := range apps {
		if err := renderer.CheckPinned(app); err != nil {
			c.addPinnedFinding(ctx, &findings, applications[i], err)
		}
	}
	return findings
}

// LocalSession has only the checkout and its history.
func (c *Checkout) LocalSession(ctx context.Context) *workload.Session {
	return NewSession(ctx, workload.Options{Options: fetch.Options{Offline: true, Checkouts: c.asClone()}})
}

func (c *Checkout) addPinnedFinding(ctx context.Context, findings *diag.List, application expand.Object, err error) {
	code, hint := diag.PinnedSide, "the sidecar reads this chart from git and downloads nothing; commit what it needs"
	switch {
	case errors.Is(err, workload.ErrMoving):
		hint = "pin it to a tag or a commit, or keep the chart and the values at one revision"
	case errors.Is(err, gitrepo.ErrUnknownRevision):
		hint = "create and push the tag; if it exists, run git fetch --tags"
		if shallow, _ := c.Git.IsShallow(ctx); shallow {
			code, hint = diag.PinnedUnseen, "this clone is shallow; run git fetch --tags to have it checked"
		}
	}
	findings.Add(code, application.At, "%s: %s", application.Name, diag.OneLine(err)).WithHint("%s", hint)
}
