package expand

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// Release is what the Application runs.
func (p *Placement) Release() config.Release {
	return config.Release{ChartRevision: p.ChartRevision, ValuesRevision: p.ValuesRevision, Images: p.Images}
}

// noteValuesSource records where the values come from, which an Application with inlined values does not show.
func (b *build) noteValuesSource(source *argo.Source, files []valuesFile) {
	if detail := b.placement.Detail; detail != nil {
		detail.ValuesRepo = source.RepoURL().Str()
		for _, file := range files {
			detail.ValuesAskedFor = append(detail.ValuesAskedFor, file.path)
		}
	}
}

// frozen pauses the Application if a freeze holds it, and shows the reason in Argo CD. It comes after any patch.
func (b *build) frozen(spec *argo.Spec) *argo.Spec {
	freeze := b.fleet.FreezeOn(b.placement.Team, b.app.Name, b.target.Cluster)
	if freeze == nil {
		return spec
	}
	b.placement.Frozen, b.placement.Paused = freeze.Reason.Str(), true
	return Frozen(spec, freeze)
}

// Frozen is a spec as a freeze leaves it. It may be frozen already.
func Frozen(spec *argo.Spec, freeze *config.Freeze) *argo.Spec {
	reason := new(argo.Info).WithName(jsondoc.NewString("Frozen")).WithValue(freeze.Reason)
	others := slices.DeleteFunc(spec.Info().Items(), func(i *argo.Info) bool { return i.Name().Str() == reason.Name().Str() })
	return withoutAutomated(spec).WithInfo(jsondoc.NewList(append(others, reason)...))
}

// reportIdleFreezes keeps a freeze with a misspelt app from passing for one that holds.
func (r *run) reportIdleFreezes() {
	for _, freeze := range r.fleet.Freezes {
		for _, glob := range freeze.Apps {
			named := func(p *Placement) bool { return config.NameGlobs{glob}.Take(p.App) }
			if !freeze.Match.Optional && len(r.fleet.Repos) == 0 && !slices.ContainsFunc(r.result.Placements, named) {
				r.findings.Add(diag.Ignored, freeze.Match.Text.At, "this freeze names %q, and no such app runs", glob).
					WithHint(`correct it, or add "optional": true if it may hold nothing`)
			}
		}
	}
}

func withoutAutomated(spec *argo.Spec) *argo.Spec {
	policy := spec.SyncPolicy()
	return spec.WithSyncPolicy(policy.Of(nonEmpty(policy.WithAutomated(nil).Node())))
}
