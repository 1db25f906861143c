package rendered

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// folder is what the paths of the touched files do not tell about an input.
type folder struct {
	// touchedByLink are the names under which symlinks show touched files here.
	touchedByLink []string
	// readers is the text of the templates and kustomizations.
	readers []byte
}

func (f *fileFinder) folderOf(input workload.Input) *folder {
	input.Digest = ""
	if f.folders[input] == nil {
		f.folders[input] = &folder{}
		for _, files := range []*repofs.FS{f.base, f.head} {
			f.survey(f.folders[input], files, input.Path, input.Deep, nil)
		}
	}
	return f.folders[input]
}

// survey visits a file or a folder.
// Above are the real paths of the folders that led to it, which end a loop of symlinks.
func (f *fileFinder) survey(into *folder, files *repofs.FS, name string, deep bool, above []string) {
	resolved, mode, err := files.RealPath(name)
	if err != nil || slices.Contains(above, resolved) {
		return
	}
	if resolved != name {
		for _, touched := range f.touched {
			if repotree.Within(touched, resolved) {
				into.touchedByLink = append(into.touchedByLink, path.Join(name, strings.TrimPrefix(touched, resolved)))
			}
		}
	}
	if !mode.IsDir() && (isTemplate(name) || argo.IsKustomization(path.Base(name))) {
		text, _ := fs.ReadFile(files, name)
		into.readers = append(into.readers, text...)
	} else if mode.IsDir() && (deep || above == nil) {
		entries, _ := files.ReadDir(name)
		for _, entry := range entries {
			f.survey(into, files, path.Join(name, entry.Name()), deep, append(above, resolved))
		}
	}
}

func isTemplate(name string) bool { return strings.Contains("/"+name, "/templates/") }

// mayRead tells a file that is deployed from one that only documents the folder.
func (f *folder) mayRead(name string) bool {
	return isTemplate(name) || bytes.Contains(f.readers, []byte(path.Base(name))) ||
		bytes.Contains(f.readers, []byte("Files.Glob"))
}
