package inputs

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/directory"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// The sums that are no file's content. Release IDs are made of digests and are stored, so how a sum is made must stay.
const (
	absent   = "absent"
	noValues = "no values"
)

type inputKey struct {
	files         *repofs.FS
	path, options string
	role          workload.Role
	optional      bool
}

func (r *Reader) input(place workload.Place) (*Input, error) {
	key := inputKey{place.Files, place.Path, strings.Join(place.Charts, "\x00"), place.Role, place.Optional}
	if place.Directory != nil {
		key.options = place.Directory.Node().JSON()
	}
	return r.inputs.Do(key, func() (*Input, error) {
		input := &Input{Place: place}
		if place.Role == workload.Searched {
			return input, nil
		}
		w := &walk{files: place.Files, top: place.Path, deep: true, wanted: isForeign, output: r.Output}
		if place.Role == workload.Manifests {
			selected := directory.Selector(place.Directory)
			w.deep = place.Directory.Recurse().IsTrue()
			w.wanted = func(name string) bool { return isForeign(name) && selected(name) }
		}
		err := w.visit(place.Path, nil)
		if err == nil {
			input.files, err = r.counted(place, w.found)
		}
		input.linked, input.sum = w.linked, sumOf(place, input.files)
		return input, err
	})
}

// isForeign leaves out the files in a folder that are ours, and Argo CD's override files. Those that concern an
// Application are places of their own.
func isForeign(name string) bool {
	base := path.Base(name)
	isOverride := strings.HasPrefix(base, ".argocd-source") && strings.HasSuffix(base, ".yaml")
	return !names.IsOwnFile(base) && base != names.LockFile && !isOverride
}

// counted drops the files that cannot matter, and sums values files up by their meaning.
func (r *Reader) counted(place workload.Place, files []file) (_ []file, err error) {
	switch place.Role {
	case workload.Chart:
		files, err = r.readByChart(place, files)
	case workload.Kustomization:
		files, err = readByKustomize(place, files)
	}
	for i, file := range files {
		isValues := place.Role == workload.Values ||
			place.Role == workload.Chart && file.path == path.Join(place.Path, "values.yaml")
		if isValues && err == nil {
			files[i].isValues = true
			files[i].sum, err = r.valuesSum(place.Files, file)
		}
	}
	return files, err
}

// sumOf is "" for an input that might as well not be there. It has no path from the repo's root in it.
func sumOf(place workload.Place, files []file) string {
	if len(files) == 1 && files[0].path == place.Path && files[0].sum == noValues || len(files) == 0 && place.Optional {
		return ""
	}
	sum := sha256.New()
	if len(files) == 0 && !place.Files.IsDir(place.Path) {
		fmt.Fprint(sum, absent)
	}
	for _, file := range files {
		fmt.Fprintf(sum, "%s\x00%s\x00", repotree.Relative(file.path, place.Path), file.sum)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// valuesSum keeps a file's documents apart, since Helm 3 reads the first and Helm 4 merges them.
func (r *Reader) valuesSum(files *repofs.FS, values file) (string, error) {
	if r.Verbatim || !files.IsFile(values.path) {
		return values.sum, nil
	}
	return r.values.Do(values.sum, func() (string, error) {
		text, err := files.ReadFile(values.path)
		if err != nil {
			return "", err
		}
		if meaning, isValid := meaningOf(text); !isValid {
			return values.sum, nil
		} else if meaning = strings.TrimRight(meaning, "\n"); meaning != "" {
			return fmt.Sprintf("%x", sha256.Sum256([]byte(meaning))), nil
		}
		return noValues, nil
	})
}

// meaningOf has a line of JSON, with sorted keys, for each document. That of an empty one is empty.
func meaningOf(text []byte) (_ string, isValid bool) {
	documents, err := argo.Version{Major: 3, Minor: 5}.ValuesDocuments(text)
	if err != nil {
		return "", false
	}
	// Helm 3 skips comments before a leading "---", where Helm 4 sees a document.
	first, err := argo.ParseValuesDocument(text)
	var lines []byte
	if first.Len() > 0 {
		lines = first.AppendJSON(lines)
	}
	var later []string
	for _, document := range documents {
		if len(documents) == 1 {
			break
		}
		values, err := argo.ParseValuesDocument(document)
		if err != nil {
			return "", false
		} else if values.Len() > 0 {
			later = append(later, values.JSON())
		}
	}
	if len(later) == 1 && later[0] == string(lines) {
		later = nil
	}
	return string(lines) + "\n" + strings.Join(later, "\n"), err == nil
}

// walk lists the files at or below a path, under the names by which a reader gets to them.
type walk struct {
	files *repofs.FS
	top   string
	deep  bool
	// wanted is asked about each file in a folder, by its path from the top.
	wanted func(name string) bool
	// output is a folder to pass over.
	output string

	found  []file
	linked []string
}

// visit takes any path. above has the real paths of the folders that led to it, which end a loop of symlinks.
func (w *walk) visit(name string, above []string) error {
	resolved, mode, err := w.files.RealPath(name)
	if resolved != name {
		w.linked = append(w.linked, linksOnTheWay(w.files, name)...)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		w.visitAbsent(name, resolved)
	case errors.Is(err, fs.ErrPermission):
		return err
	case err != nil || slices.Contains(above, resolved): // it leaves the repo, or runs in a circle
		w.found = append(w.found, file{path: name, sum: "unreadable"})
	case !mode.IsDir():
		return w.add(name, resolved)
	case w.deep || above == nil:
		return w.visitFolder(name, resolved, append(above, resolved))
	}
	return nil
}

// visitAbsent lets the commit of a submodule stand for each file in it, so that it need not be checked out.
func (w *walk) visitAbsent(name, resolved string) {
	dir := path.Dir(resolved)
	for dir != "." && !w.files.IsDir(dir) {
		dir = path.Dir(dir)
	}
	if commit := w.submoduleAt(dir); commit != "" {
		w.found = append(w.found, file{path: name, sum: commit + "/" + repotree.Relative(resolved, dir)})
	} else if name != w.top {
		w.found = append(w.found, file{path: name, sum: absent}) // a symlink to nothing
	}
}

func (w *walk) submoduleAt(dir string) (commit string) {
	if entries, _ := w.files.Entries(dir); len(entries) > 0 {
		return ""
	}
	info, _ := w.files.Lstat(dir)
	if object, inGit := info.(gitrepo.Object); inGit && object.IsSubmodule() {
		return object.ID()
	}
	return ""
}

func (w *walk) visitFolder(name, resolved string, above []string) error {
	entries, err := w.files.ReadDir(resolved)
	if len(entries) == 0 && err == nil {
		if commit := w.submoduleAt(resolved); commit != "" {
			w.found = append(w.found, file{path: name, sum: commit})
		}
	}
	for _, entry := range entries {
		child := path.Join(name, entry.Name())
		isFolder := entry.IsDir() || entry.Type() == fs.ModeSymlink && w.files.IsDir(child)
		object, inGit := entry.(gitrepo.Object)
		switch {
		case err != nil, !isFolder && !w.wanted(repotree.Relative(child, w.top)):
		case isFolder && (!w.deep || child == w.output):
		case inGit && entry.Type().IsRegular():
			w.found = append(w.found, file{path: child, sum: object.ID()})
		default:
			err = w.visit(child, above)
		}
	}
	return err
}

func (w *walk) add(name, resolved string) error {
	if path.Base(resolved) == names.LockFile {
		return nil
	}
	info, _ := w.files.Lstat(resolved)
	if object, inGit := info.(gitrepo.Object); inGit {
		w.found = append(w.found, file{path: name, sum: object.ID()})
		return nil
	}
	content, err := w.files.ReadFile(resolved)
	w.found = append(w.found, file{path: name, sum: gitrepo.BlobID(content)})
	return err
}

// linksOnTheWay lists the symlinks through which a path leads, and where it ends.
func linksOnTheWay(files *repofs.FS, name string) (way []string) {
	const maxLinks = 40
	for at, rest := ".", name; len(way) < maxLinks; {
		element, after, _ := strings.Cut(rest, "/")
		next := path.Join(at, element)
		if !fs.ValidPath(next) {
			break
		} else if info, err := files.Lstat(next); err == nil && info.Mode().Type() == fs.ModeSymlink {
			target, _ := files.ReadLink(next)
			way, rest = append(way, next), target+"/"+after
		} else if at, rest = next, after; rest == "" {
			return append(way, at)
		}
	}
	return way
}
