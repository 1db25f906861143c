package fetch

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// Newest is the highest version, other than a pre-release, of a source in a chart repository or a registry.
// It is "" if there are only pre-releases. A folder that stands for the repository has the one in its Chart.yaml.
func (s *Store) Newest(source *argo.Source) (string, error) {
	url, chart := strings.TrimRight(source.RepoURL().Str(), "/"), source.Chart().Str()
	if source.IsOCI() {
		chart = ""
	}
	if _, isMapped := lookUp(s.options.RepoMap, url); isMapped {
		return s.mappedVersion(url, cmp.Or(chart, "."))
	}
	var known []string
	var err error
	if IsHTTP(url) {
		_, known, err = s.releases(url, chart)
	} else {
		known, err = s.tags(path.Join(strings.TrimPrefix(url, "oci://"), chart))
	}
	// A tag such as 20240101 reads as a version, and is none.
	known = slices.DeleteFunc(known, func(tag string) bool { return versions.Version(tag) == nil })
	newest, _ := versions.Highest("*", known)
	return newest, err
}

func (s *Store) mappedVersion(url, chart string) (string, error) {
	tree, err := s.Chart(url, chart, "", false)
	if err != nil {
		return "", err
	}
	text, err := tree.ReadFile("Chart.yaml")
	if err != nil {
		return "", err
	}
	var metadata release
	err = yaml.Unmarshal(text, &metadata)
	return metadata.Version, err
}
