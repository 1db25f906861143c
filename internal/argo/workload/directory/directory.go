// Package directory reads a folder of plain manifests by Argo CD's rules.
package directory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

const skipMarker = "+argocd:skip-file-rendering"

// Render returns the objects in dir, by options whose variables are already expanded. If a submodule is missing, it
// returns the rest together with a *manifest.Unsupported.
func Render(files *repofs.FS, dir string, options *argo.Directory) (resources []manifest.Resource, err error) {
	err = walk(files, dir, options, func(name string) error {
		found, err := readFile(files, dir, name, options)
		resources = append(resources, found...)
		return err
	})
	return resources, err
}

// walk visits the files that the options select.
func walk(files *repofs.FS, dir string, options *argo.Directory, visit func(name string) error) error {
	var absent []string
	wanted := Selector(options)
	err := fs.WalkDir(files, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != dir && !options.Recurse().IsTrue():
			return fs.SkipDir
		case entry.IsDir() && files.IsAbsentSubmodule(name):
			absent = append(absent, "the git submodule "+name)
		case !entry.IsDir() && wanted(strings.TrimPrefix(name, dir+"/")):
			return visit(name)
		}
		return nil
	})
	if err == nil && len(absent) > 0 {
		err = &manifest.Unsupported{What: strings.Join(absent, ", ")}
	}
	return err
}

// Selector tells which files the options select, by their paths from the source's folder.
func Selector(options *argo.Directory) func(name string) bool {
	included, excluded := matcher(cmp.Or(options.Include().Str(), "*")), matcher(options.Exclude().Str())
	return func(name string) bool {
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(name))
		return (isManifest || options.DisableExtensionFilter().IsTrue()) && included(name) && !excluded(name)
	}
}

// matcher follows Argo CD: "*" also matches slashes, and a broken pattern matches nothing.
func matcher(pattern string) func(string) bool {
	compiled, err := glob.Compile(pattern)
	return func(name string) bool { return err == nil && pattern != "" && compiled.Match(name) }
}

func readFile(files *repofs.FS, dir, name string, options *argo.Directory) ([]manifest.Resource, error) {
	data, err := files.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) || files.IsDir(name) { // a symlink to nothing, or to a folder
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || bytes.Contains(data, []byte(skipMarker)) {
		return nil, err
	}
	var resources []manifest.Resource
	switch path.Ext(name) {
	case ".jsonnet":
		resources, err = evaluate(files, dir, name, options.Jsonnet())
	case ".json":
		resources, err = parseJSON(data)
	default:
		resources, err = manifest.Parse(data)
		if len(resources) == 0 && !looksLikeManifest(data) {
			return nil, nil // such as a values file
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return resources, nil
}

func parseJSON(data []byte) ([]manifest.Resource, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	var first json.RawMessage
	if err := decoder.Decode(&first); err != nil {
		return nil, err
	}
	if decoder.More() {
		return nil, errors.New("a JSON file may hold only one object")
	}
	resource, err := manifest.FromJSON(first)
	return []manifest.Resource{resource}, err
}

func looksLikeManifest(data []byte) bool {
	has := func(key string) bool { return bytes.Contains(data, []byte(key)) }
	return has("apiVersion:") && has("kind:") && has("metadata:")
}
