package releases

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/inputs"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// ReadsTheSame reports whether an Application would read the same from two trees in place of one of its revisions.
// A values file that it asks for counts even if its own revision lacks it.
func (r *Reader) ReadsTheSame(p *expand.Placement, at *argo.Source, a, b *repofs.FS) bool {
	if a == nil || b == nil || a == b {
		return a != nil && a == b
	}
	isAt := func(url, revision string) bool {
		return revision == at.TargetRevision().Str() && repourl.Same(url, at.RepoURL().Str())
	}
	digest := func(tree *repofs.FS) (string, error) {
		set, err := r.inputs.In(p.Detail.Application, func(source *argo.Source) (*repofs.FS, error) {
			if !isAt(source.RepoURL().Str(), source.TargetRevision().Str()) {
				return nil, nil
			}
			return tree, nil
		})
		return set.Digest, err
	}
	first, errFirst := digest(a)
	second, errSecond := digest(b)
	differs := func(name string) bool {
		x, _ := a.ReadFile(name) // one that is not there has no values
		y, _ := b.ReadFile(name)
		return inputs.MeaningOfValues(x) != inputs.MeaningOfValues(y)
	}
	return errFirst == nil && errSecond == nil && first == second &&
		(!isAt(p.Detail.ValuesRepo, p.ValuesRevision) || !slices.ContainsFunc(p.Detail.ValuesAskedFor, differs))
}
