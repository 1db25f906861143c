// Package argo is the one typed view of an Application, with the rules by which Argo CD reads one.
//
// A view is a jsondoc.Node with a method for each key: app.Spec().Source().Helm().ReleaseName().Str().
// It costs nothing, keeps origins and unknown fields, and is nil where the value is absent or null.
// Every method takes a nil view. A With method returns a changed copy, and nil removes the key.
package argo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Parse reads an Application's JSON.
func Parse(data []byte) (*Application, error) {
	n, err := jsondoc.FromJSON(data)
	if err != nil {
		return nil, fmt.Errorf("reading an Application: %w", err)
	}
	return (*Application)(n), nil
}

// AllSources returns the sources that Argo CD uses: "sources" if there are any, else "source".
func (s *Spec) AllSources() []*Source {
	if s.Sources().Len() > 0 || s.Source() == nil {
		return s.Sources().Items()
	}
	return []*Source{s.Source()}
}

// MainSource is the source whose revision counts as the chart's, or nil. It is the first that lends no files to
// another. If all do, it is the first that also renders something.
func MainSource(sources []*Source) *Source {
	i := slices.IndexFunc(sources, func(s *Source) bool { return s.Ref().Str() == "" })
	if i < 0 {
		i = slices.IndexFunc(sources, func(s *Source) bool { return !s.IsRefOnly() && !s.IsGuard() })
	}
	if i < 0 {
		return nil
	}
	return sources[i]
}

// IsOCI reports whether the source is an OCI artifact, which Argo CD unpacks and treats as a repo.
// A chart in an OCI registry has no scheme in its URL instead.
func (s *Source) IsOCI() bool { return strings.HasPrefix(s.RepoURL().Str(), "oci://") }

// IsGit reports whether the source is a git repo, and no chart repository or registry.
func (s *Source) IsGit() bool { return s.Chart().Str() == "" && !s.IsOCI() }

// IsRefOnly reports whether the source only lends its files to others, and renders nothing.
func (s *Source) IsRefOnly() bool { return s.Ref().Str() != "" && s.Path().Str() == "" && s.IsGit() }

// AsGuard makes a source that lends files also stop its Application when a folder is gone. It renders nothing of it.
func (s *Source) AsGuard(dir string) *Source {
	return s.WithPath(jsondoc.NewString(dir)).WithDirectory(excludeAll)
}

var excludeAll = new(Directory).WithExclude(jsondoc.NewString("*"))

// IsGuard reports whether the source is as AsGuard makes it.
func (s *Source) IsGuard() bool {
	return s.Ref().Str() != "" && s.Path() != nil && s.Directory().Exclude().Str() == "*"
}

// ToolOptions lists those of helm, kustomize, directory and plugin that are set. Argo CD takes at most one,
// and with one it does not look at the folder.
func (s *Source) ToolOptions() []*jsondoc.Node {
	var set []*jsondoc.Node
	for _, options := range [...]*jsondoc.Node{s.Helm().Node(), s.Kustomize().Node(),
		s.Directory().Node(), s.Plugin().Node()} {
		if options != nil {
			set = append(set, options)
		}
	}
	return set
}

// SplitSyncOptions reads the value of Argo CD's sync-options annotation.
func SplitSyncOptions(annotation string) []string {
	options := strings.Split(annotation, ",")
	for i := range options {
		options[i] = strings.TrimSpace(options[i])
	}
	return options
}

// Needing makes Helm fail once a file is gone, even under ignoreMissingValueFiles. Helm reads the file of a
// parameter that has no name, and then sets nothing.
func (h *Helm) Needing(file string) *Helm {
	guard := new(HelmFileParameter).WithPath(jsondoc.NewString(file))
	return h.WithFileParameters(jsondoc.NewList(append(h.FileParameters().Items(), guard)...))
}

// WithoutNeeds takes back what Needing did.
func (h *Helm) WithoutNeeds() *Helm {
	named := h.FileParameters().Map(func(parameter *HelmFileParameter) *HelmFileParameter {
		if parameter.Name() == nil {
			return nil
		}
		return parameter
	})
	if named.Len() == 0 {
		named = nil
	}
	return h.WithFileParameters(named)
}
