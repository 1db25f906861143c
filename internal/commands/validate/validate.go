// Package validate gathers every finding about a checkout.
package validate

import (
	"context"
	"errors"
	"slices"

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
	scope := expand.Scope{AllZones: true, OnlyEnabled: true, Advice: true, ForApplicationSet: r.Generator}
	result, err := repo.Expand(ctx, scope)
	if err != nil {
		return nil, err
	}
	result.AddFindings(removedWhileFrozen(repo, result))
	findings, err := r.beyondFiles(ctx, repo, result)
	if err == nil {
		var later diag.List
		later, err = r.whenPromoted(ctx, repo, result.Objects, scope)
		findings = append(findings, checkout.WhenPromoted(later, slices.Concat(result.Findings, findings))...)
	}
	result.AddFindings(append(findings, repo.TakeRepoFaults()...)) // last, so that the other repos are checked
	return result, errors.Join(err, ctx.Err())
}

// whenPromoted judges today's files for the clusters that are locked at a release.
func (r Request) whenPromoted(
	ctx context.Context, repo *checkout.Checkout, objects []expand.Object, scope expand.Scope,
) (diag.List, error) {
	type identity struct{ name, zone string }
	var appFiles []string
	isLocked := map[identity]bool{}
	for _, o := range objects {
		if p := o.Placement; p != nil && p.Locked != nil && p.Repo == nil { // a listed repo has its own checkout
			appFiles, isLocked[identity{o.Name, o.Zone}] = append(appFiles, p.File), true
		}
	}
	if len(appFiles) == 0 {
		return nil, nil
	}
	later, err := repo.AsIfPromoted(ctx, repo.Files, appFiles, scope)
	if err != nil {
		return nil, err
	}
	later.Objects = slices.DeleteFunc(later.Objects, func(o expand.Object) bool {
		return o.Placement == nil || !isLocked[identity{o.Name, o.Zone}]
	})
	findings, err := r.beyondFiles(ctx, repo, later)
	return slices.Concat(later.Findings, later.SetAside, findings), err
}

// beyondFiles gives the findings for which it takes git or a rendering.
func (r Request) beyondFiles(ctx context.Context, repo *checkout.Checkout, result *expand.Result) (diag.List, error) {
	findings := repo.RevisionFindings(ctx, result.Objects)
	switch {
	case findings.HasErrors(): // rendering would say the same less clearly
		return findings, nil
	case r.Workloads:
		rendered, err := r.renderFindings(ctx, repo, result.Objects)
		return append(findings, rendered...), err
	case result.Fleet.Rendered == "": // else no sidecar reads them
		findings = append(findings, repo.PinnedFindings(ctx, result.Objects)...)
	}
	return append(findings, images.LocalOverrides(ctx, repo, result.Objects)...), nil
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
