package kustomize

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/helm"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Inputs lists the folders and files that building dir with a source's options can read, whether or not they exist.
// It takes Kustomize to be allowed to read from outside a kustomization's folder: if it is not, the build fails.
func Inputs(files *repofs.FS, dir string, options *argo.Kustomize) []string {
	f := &inputFinder{files: files}
	f.visit(dir)
	dir, _, _ = files.RealPath(dir)
	for _, component := range slices.Concat(findComponents(files, dir, options.Components().Strings()),
		options.Components().Strings()) {
		f.follow(dir, component)
	}
	if options.Patches() != nil {
		f.addFiles(dir, options.Patches().Node().AppendJSON(nil))
	}
	return f.found
}

type inputFinder struct {
	files *repofs.FS
	found []string
	// visited has the real paths of the kustomizations reached.
	visited []string
}

// add leaves out what lies outside the repo.
func (f *inputFinder) add(name string) {
	if fs.ValidPath(name) && !slices.Contains(f.found, name) {
		f.found = append(f.found, name)
	}
}

func (f *inputFinder) visit(written string) {
	f.add(written)
	dir, mode, err := f.files.RealPath(written)
	if err != nil || !mode.IsDir() || slices.Contains(f.visited, dir) {
		return
	}
	f.visited = append(f.visited, dir)
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		var k types.Kustomization
		text, err := f.files.ReadFile(path.Join(dir, name))
		if err != nil {
			continue
		}
		if k.Unmarshal(text) != nil { // a plugin may make a valid one of it
			for _, written := range climbingPath.FindAllString(string(text), -1) {
				f.follow(dir, written)
			}
			continue
		}
		k.FixKustomization()
		for _, entry := range folderFields(&k) {
			f.follow(dir, *entry)
		}
		f.addFiles(dir, text)
		for _, entry := range slices.Concat(k.Generators, k.Transformers, k.Validators) {
			config, _ := f.files.ReadFile(path.Join(dir, entry)) // it may be a folder, or stand inline
			f.addFiles(dir, config)
		}
		for _, chart := range k.HelmCharts {
			for _, folder := range helm.Folders(f.files, path.Join(dir, chartFolder(&k, chart))) {
				if !repotree.Within(folder, dir) {
					f.add(folder)
				}
			}
		}
	}
}

// follow takes an entry that may be another kustomization, a file, a URL or a plugin's inline config.
func (f *inputFinder) follow(dir, entry string) {
	name := path.Join(dir, entry)
	if f.files.IsDir(name) || !repotree.Within(name, dir) && !strings.Contains(entry, "\n") {
		f.visit(name)
	}
}

// climbingPath finds a path with "../" in YAML or JSON, up to the next space or punctuation. It leaves out the KEY of
// a generator's KEY=PATH.
var climbingPath = regexp.MustCompile(`[^\s"'=,\[\]{}]*\.\./[^\s"'\\,\[\]{}]*`)

// spacedPath finds the same where the path has spaces, and fills the rest of its line or its quotes.
var spacedPath = regexp.MustCompile(`\.\./[^\r\n"']* [^\r\n"']*`)

// addFiles takes every text that climbs out of dir for a file's path. Too many fields can hold one.
func (f *inputFinder) addFiles(dir string, text []byte) {
	for _, written := range climbingPath.FindAllString(string(text), -1) {
		if name := path.Join(dir, written); !repotree.Within(name, dir) && !f.files.IsDir(name) {
			f.add(name)
		}
	}
	for _, written := range spacedPath.FindAllString(string(text), -1) {
		written, _, _ = strings.Cut(written, " #")
		if name := path.Join(dir, strings.TrimSpace(written)); f.files.IsFile(name) {
			f.add(name)
		}
	}
}
