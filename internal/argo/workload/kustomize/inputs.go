package kustomize

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/helm"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Inputs lists the folders and files that building dir with a source's options can read. Kustomize reads files only
// from below a kustomization, unless the build options lift that.
func Inputs(files *repofs.FS, dir string, options *argo.Kustomize, build BuildOptions) []string {
	f := &inputFinder{files: files, readsAnywhere: build.readAnywhere()}
	dir, _, _ = files.RealPath(dir)
	f.visit(dir)
	for _, component := range findComponents(files, dir, options.Components().Strings()) {
		f.visit(path.Join(dir, component))
	}
	if options.Patches() != nil {
		f.addPathsAbove(dir, options.Patches().Node().AppendJSON(nil))
	}
	return append(f.folders, slices.DeleteFunc(f.others, func(name string) bool {
		return slices.Contains(f.folders, name)
	})...)
}

type inputFinder struct {
	files         *repofs.FS
	readsAnywhere bool
	// folders are those of the kustomizations reached.
	folders, others []string
}

func (f *inputFinder) visit(dir string) {
	dir, mode, err := f.files.RealPath(dir)
	if err != nil || !mode.IsDir() || slices.Contains(f.folders, dir) {
		return
	}
	f.folders = append(f.folders, dir)
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		var k types.Kustomization
		text, err := f.files.ReadFile(path.Join(dir, name))
		if err != nil || k.Unmarshal(text) != nil {
			continue
		}
		k.FixKustomization()
		f.addPathsAbove(dir, text)
		for _, entry := range folderFields(&k) {
			f.visit(path.Join(dir, *entry))
		}
		for _, entry := range slices.Concat(k.Generators, k.Transformers, k.Validators) {
			config, _ := f.files.ReadFile(path.Join(dir, entry)) // it may be a folder, or stand inline
			f.addPathsAbove(dir, config)
		}
		for _, chart := range k.HelmCharts {
			f.add(dir, helm.Folders(f.files, path.Join(dir, chartFolder(&k, chart)))...)
		}
	}
}

// add leaves out what lies below the kustomization in dir, or outside the repo.
func (f *inputFinder) add(dir string, names ...string) {
	for _, name := range names {
		if fs.ValidPath(name) && !strings.HasPrefix(name, dir+"/") && !slices.Contains(f.others, name) {
			f.others = append(f.others, name)
		}
	}
}

// addPathsAbove takes every text in some YAML that climbs out of dir for a path. Too many fields can hold one.
func (f *inputFinder) addPathsAbove(dir string, text []byte) {
	if !f.readsAnywhere || !bytes.Contains(text, []byte("../")) {
		return
	}
	var search func(*yaml.Node)
	search = func(node *yaml.Node) {
		for _, child := range node.Content {
			search(child)
		}
		switch value := node.Value; {
		case strings.Contains(value, ": ") && len(value) < len(text): // a plugin's config, inline
			f.addPathsAbove(dir, []byte(value))
		case strings.Contains(value, "../"):
			// A generator's file may be written as KEY=PATH.
			if name := path.Join(dir, value[strings.IndexByte(value, '=')+1:]); !f.files.IsDir(name) {
				f.add(dir, name)
			}
		}
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return
		}
		search(&document)
	}
}
