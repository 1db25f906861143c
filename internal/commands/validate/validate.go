// Package validate gathers every finding about a checkout.
package validate

import (
	"context"
	"errors"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/images"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Request says what to check beyond the files themselves.
type Request struct {
	// Workloads renders every Application.
	Workloads bool
	// Generator adds what serve would refuse.
	Generator bool
	Fetching  *checkout.Fetching
	Progress  checkout.Progress
}

// Run expands every zone, and adds the findings that only git or a rendering can give.
func Run(ctx context.Context, repo *checkout.Checkout, r Request) (*expand.Result, error) {
	result, err := repo.Expand(ctx,
		expand.Scope{AllZones: true, OnlyEnabled: true, Advice: true,
			ForApplicationSet: r.Generator})
	if err != nil {
		return nil, err
	}
	result.AddFindings(repo.RevisionFindings(ctx, result.Objects))
	result.AddFindings(removedWhileFrozen(ctx, repo, result))
	var findings diag.List
	if r.Workloads {
		findings, err = r.renderFindings(ctx, repo, result.Objects)
	} else {
		if result.Fleet.Rendered == "" { // else no sidecar reads them
			findings = repo.PinnedFindings(ctx, result.Objects)
		}
		findings = append(findings, images.LocalOverrides(ctx, repo, result.Objects)...)
	}
	result.AddFindings(append(findings, repo.TakeRepoFaults()...)) // last, so that the other repos are checked
	return result, errors.Join(err, ctx.Err())
}

func (r Request) renderFindings(
	ctx context.Context, repo *checkout.Checkout, objects []expand.Object,
) (diag.List, error) {
	applications, apps := checkout.Applications(objects)
	session, err := repo.Session(ctx, *r.Fetching)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	var findings diag.List
	var tags images.Check
	var owners checkout.Owners
	r.Progress(0, len(apps))
	renderer := session.Renderer(repo.ConfigRepo(ctx))
	for i, rendered := range renderer.RenderAll(ctx, apps) {
		checkout.AddRenderFindings(&findings, applications[i], rendered)
		tags.Add(applications[i], rendered)
		owners.Add(&applications[i], apps[i], rendered.Resources)
		r.Progress(i+1, len(apps))
	}
	for _, shared := range owners.Shared {
		findings = append(findings, shared.Finding())
	}
	return append(findings, tags.Findings(ctx, renderer)...), nil
}

// Verdict is the line that closes the findings.
func Verdict(result *expand.Result) string {
	if result.Failed() {
		return result.Findings.FailureLine()
	}
	applications := 0
	for _, o := range result.Objects {
		if o.Placement != nil {
			applications++
		}
	}
	line := "ok: " + diag.Plural(applications, "Application")
	if others := len(result.Objects) - applications; others > 0 {
		line += " and " + diag.Plural(others, "other object")
	}
	if len(result.Findings) > 0 {
		line += "; " + result.Findings.Summary()
	}
	return line
}
