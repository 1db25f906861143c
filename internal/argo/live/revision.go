package live

import (
	"errors"
	"fmt"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

var errNoRevision = errors.New("its status does not say which revision Argo CD read")

// staleRevision says which of the revisions that Argo CD read is not the wanted one.
// If none is known to be stale, the error is why one cannot be told.
// With byFiles, a source that asks for one commit also takes another that has the same files.
func (w Wanted) staleRevision(single string, several []string, byFiles bool) (stale string, doubt error) {
	sources, read := w.Spec().AllSources(), several
	if w.Spec().Sources().Len() == 0 {
		read = []string{single}
	}
	if len(read) != len(sources) {
		return "", errNoRevision
	}
	for i, source := range sources {
		stale, err := w.staleSource(source, read[i], byFiles)
		if stale != "" {
			return stale, nil
		}
		if doubt == nil {
			doubt = err
		}
	}
	return "", doubt
}

func (w Wanted) staleSource(source *argo.Source, read string, byFiles bool) (string, error) {
	asked := source.TargetRevision().Str()
	switch {
	case read == "", source.IsGit() && !versions.IsAbbreviatedID(read):
		return "", errNoRevision
	case source.IsOCI():
		// Argo CD records the digest of a tag, which only the registry could confirm.
		if !strings.HasPrefix(asked, "sha256:") || read == asked {
			return "", nil
		}
	case !source.IsGit():
		// A registry writes the + of a version as _.
		if asked == read || versions.InRange(asked, strings.ReplaceAll(read, "_", "+")) {
			return "", nil
		}
	case versions.IsAbbreviatedID(asked) && strings.HasPrefix(strings.ToLower(read), strings.ToLower(asked)):
		return "", nil
	case byFiles || !versions.IsCommitID(asked):
		file, err := w.Differs(source, read)
		if file == "" {
			return "", err
		}
		return fmt.Sprintf("Argo CD is at %.7s, where %s differs", read, file), nil
	}
	return fmt.Sprintf("Argo CD is at %s, not %s", read, asked), nil
}
