package fetch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v2"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Chart returns a chart's files from an HTTP repository, or from an OCI registry if the URL has no
// HTTP scheme. The version may be a range.
func (s *Store) Chart(repoURL, name, version string, passCredentials bool) (*Tree, error) {
	if !strings.Contains(repoURL, "?") {
		repoURL = strings.TrimRight(repoURL, "/")
	}
	return s.trees.Do(treeKey{fmt.Sprint("chart ", passCredentials), repoURL, name, version}, func() (*Tree, error) {
		tree, err := s.chart(repoURL, name, cmp.Or(version, "*"), passCredentials)
		if err != nil {
			return nil, fmt.Errorf("chart %s %s from %s: %w", name, version, withoutQuery(repoURL), err)
		}
		return tree, nil
	})
}

func (s *Store) chart(repoURL, name, version string, passCredentials bool) (*Tree, error) {
	if dir, ok := lookUp(s.options.RepoMap, repoURL); ok {
		if !filepath.IsLocal(name) {
			return nil, repofs.ErrOutside
		}
		return s.mapped(filepath.Join(dir, name), version)
	}
	if !IsHTTP(repoURL) {
		return s.registryChart(strings.TrimPrefix(repoURL, "oci://")+"/"+name, version)
	}
	if !versions.IsExact(version) {
		release, err := s.release(repoURL, name, version)
		if err != nil {
			return nil, err
		}
		version = release.Version
	}
	key := fmt.Sprintf("chart %q %q %q", repoURL, name, version)
	if passCredentials { // a source without it must not succeed, or fail, for one with it
		key += " with credentials"
	}
	files, err := s.archive(key, chartTar, func() ([]byte, error) {
		release, err := s.release(repoURL, name, version)
		if err != nil {
			return nil, err
		}
		return s.download(repoURL, release, passCredentials)
	})
	return &Tree{FS: files, Revision: version}, err
}

// index is what we need of a chart repository's index.yaml.
type index struct {
	Entries map[string][]release `json:"entries" yaml:"entries"`
}

type release struct {
	Version string   `json:"version" yaml:"version"`
	URLs    []string `json:"urls" yaml:"urls"`
}

func (s *Store) index(repoURL string) (*index, error) {
	return s.indexes.Do(repoURL, func() (*index, error) {
		data, err := s.cached("index "+repoURL, changing, func() ([]byte, error) {
			repo, err := s.helmRepoAt(repoURL)
			if err != nil {
				return nil, err
			}
			address, err := url.JoinPath(repoURL, "index.yaml")
			if err != nil {
				return nil, err
			}
			return s.get(address, repo)
		})
		if err != nil {
			return nil, err
		}
		unmarshal := yaml.Unmarshal
		if json.Valid(data) { // YAML lacks some of JSON's escapes
			unmarshal = json.Unmarshal
		}
		var parsed index
		if unmarshal(data, &parsed) != nil || parsed.Entries == nil {
			return nil, errors.New("its index.yaml is not the index of a chart repository")
		}
		return &parsed, nil
	})
}

// releases lists those of a chart in a repository's index, with their versions.
func (s *Store) releases(repoURL, name string) (releases []release, versions []string, err error) {
	index, err := s.index(repoURL)
	if err != nil {
		return nil, nil, err
	}
	if releases = index.Entries[name]; len(releases) == 0 {
		return nil, nil, errors.New("the repository has no such chart")
	}
	for _, release := range releases {
		versions = append(versions, release.Version)
	}
	return releases, versions, nil
}

func (s *Store) release(repoURL, name, version string) (release, error) {
	releases, versions, err := s.releases(repoURL, name)
	if err == nil {
		version, err = pickVersion(version, versions)
	}
	if err != nil {
		return release{}, err
	}
	return releases[slices.Index(versions, version)], nil
}

// pickVersion does as Helm does: the very text if it is there, else the highest version that satisfies it.
func pickVersion(wanted string, offered []string) (string, error) {
	if slices.Contains(offered, wanted) {
		return wanted, nil
	}
	if version, ok := versions.Highest(wanted, offered); ok {
		return version, nil
	}
	var known []*semver.Version
	for _, text := range offered {
		if version, err := semver.NewVersion(text); err == nil {
			known = append(known, version)
		}
	}
	if len(known) == 0 {
		return "", errors.New("no such version")
	}
	return "", fmt.Errorf("no such version; the newest is %s",
		slices.MaxFunc(known, (*semver.Version).Compare).Original())
}

func (s *Store) download(repoURL string, release release, passCredentials bool) ([]byte, error) {
	if len(release.URLs) == 0 {
		return nil, errors.New("the repository's index gives no URL for it")
	}
	base, err := url.Parse(repoURL)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(release.URLs[0])
	if err != nil {
		return nil, err
	}
	if !address.IsAbs() {
		address = base.JoinPath("/").ResolveReference(address)
		address.RawQuery = cmp.Or(base.RawQuery, address.RawQuery) // the signature of a signed repository
	}
	if address.Scheme == "oci" { // some repositories keep only their index on HTTP
		return s.pullChart(address.Host+address.Path, release.Version)
	}
	repo, err := s.helmRepoAt(repoURL)
	if err != nil {
		return nil, err
	}
	elsewhere := address.Scheme != base.Scheme || address.Host != base.Host
	if elsewhere && !passCredentials && !repo.PassCredentialsAll {
		repo.Username, repo.Password = "", ""
	}
	return s.get(address.String(), repo)
}
