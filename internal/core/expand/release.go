package expand

import (
	"github.com/argocd-fanout/argocd-fanout/internal/argo"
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
