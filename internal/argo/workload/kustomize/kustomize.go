// Package kustomize builds a kustomization as Argo CD does, without touching the disk or running a program.
package kustomize

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// building is held for each build, since Kustomize keeps its OpenAPI schema and finds its HTTP transport in global variables.
var building sync.Mutex

// Render builds the kustomization in dir with a source's options, whose variables are already expanded.
func Render(store *fetch.Store, files *repofs.FS, dir string, options *argo.Kustomize) ([]manifest.Resource, error) {
	dir, _, err := files.RealPath(dir)
	if err != nil {
		return nil, err
	}
	disk := newVirtualDisk(store, files)
	disk.top = path.Join(ownMount, dir)
	disk.editTop = func(k *types.Kustomization) error { return edit(k, options, files, dir) }
	disk.readAhead(disk.top, map[string]bool{})
	built, err := buildAndFetch(disk)
	if err != nil {
		return nil, err
	}
	resources := make([]manifest.Resource, built.Size())
	for i, resource := range built.Resources() {
		data, err := resource.MarshalJSON()
		if err == nil {
			resources[i], err = manifest.FromJSON(data)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", resource.CurId(), err)
		}
	}
	return resources, nil
}

// buildAndFetch builds again after each file that the build lacked, so that no download holds the lock.
func buildAndFetch(disk *virtualDisk) (resmap.ResMap, error) {
	network := &web{fetched: map[string][]byte{}}
	for {
		built, err := build(disk, network)
		switch {
		case network.missing != "":
			if network.fetched[network.missing], err = disk.store.File(network.missing); err != nil {
				return nil, err
			}
			network.missing = ""
		case err != nil:
			return nil, explain(disk, err)
		default:
			return built, nil
		}
	}
}

func build(disk *virtualDisk, network *web) (resmap.ResMap, error) {
	if disk.failure != nil {
		return nil, disk.failure
	}
	building.Lock()
	defer building.Unlock()
	defer network.connect()()
	defer func() {
		if disk.setsSchema {
			openapi.ResetOpenAPI()
		}
	}()
	options := krusty.MakeDefaultOptions() // no plugins, no Helm, files only from below each kustomization
	options.Reorder = krusty.ReorderOptionUnspecified
	built, err := krusty.MakeKustomizer(options).Run(disk, disk.top)
	if disk.failure != nil {
		return nil, disk.failure // Kustomize reports a kustomization that it cannot read as absent
	}
	return built, err
}

func explain(disk *virtualDisk, err error) error {
	switch text := err.Error(); {
	case disk.failure != nil:
		return err
	case strings.Contains(text, "must specify --enable-helm"):
		return &manifest.Unsupported{What: "a kustomization with helmCharts"}
	case strings.Contains(text, "external plugins disabled"):
		return &manifest.Unsupported{What: "a kustomization with a plugin"}
	default:
		return fmt.Errorf("kustomize: %s", strings.NewReplacer(ownMount+"/", "", ownMount, ".").Replace(text))
	}
}

// Folders lists the folders that building dir with extra components can read from. Kustomize reads
// files only from below a kustomization, so these are the kustomizations that it reaches.
func Folders(files *repofs.FS, dir string, components []string) []string {
	var folders []string
	var visit func(dir string, extra []string)
	visit = func(dir string, extra []string) {
		dir, mode, err := files.RealPath(dir)
		if err != nil || !mode.IsDir() || slices.Contains(folders, dir) {
			return
		}
		folders = append(folders, dir)
		for _, entry := range append(foldersNamedIn(files.ReadFile, dir), extra...) {
			visit(path.Join(dir, entry), nil)
		}
	}
	dir, _, _ = files.RealPath(dir)
	visit(dir, findComponents(files, dir, components))
	return folders
}

func foldersNamedIn(read func(string) ([]byte, error), dir string) []string {
	var entries []string
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		var k types.Kustomization
		if data, err := read(path.Join(dir, name)); err == nil && k.Unmarshal(data) == nil {
			for _, entry := range folderFields(&k) {
				entries = append(entries, *entry)
			}
			if k.HelmGlobals != nil && k.HelmGlobals.ChartHome != "" {
				entries = append(entries, k.HelmGlobals.ChartHome)
			}
		}
	}
	return entries
}
