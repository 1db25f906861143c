package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"reflect"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// ownMount is where the source's repo appears. No kustomization would name it by accident.
const ownMount = "/argocd-fanout.repo"

// virtualDisk is all that Kustomize sees: the source's repo, and beside it the repos of remote bases.
// It edits each kustomization as it is read.
type virtualDisk struct {
	filesys.FileSystem // an empty one in memory, for the methods that a build does not use

	Environment
	mounts  map[string]*repofs.FS
	overlay map[string][]byte // downloads, and the output of charts
	// namespaces has, by folder, the one that a kustomization sets or inherits for its charts.
	namespaces map[string]string
	top        string
	editTop    func(*types.Kustomization) error

	setsSchema bool
	failure    error
}

func newVirtualDisk(env Environment, files *repofs.FS) *virtualDisk {
	return &virtualDisk{
		FileSystem: filesys.MakeFsInMemory(), Environment: env, namespaces: map[string]string{},
		mounts: map[string]*repofs.FS{ownMount: files}, overlay: map[string][]byte{},
	}
}

// locate splits an absolute name into its mount and the path within.
func (d *virtualDisk) locate(name string) (mount, inner string, err error) {
	first, rest, _ := strings.Cut(strings.TrimPrefix(path.Clean(filepath.ToSlash(name)), "/"), "/")
	if d.mounts["/"+first] == nil {
		return "", "", repofs.ErrOutside
	}
	return "/" + first, path.Clean(rest), nil
}

func (d *virtualDisk) resolve(name string) (string, fs.FileMode, error) {
	name = filepath.ToSlash(name)
	if _, ok := d.overlay[name]; ok {
		return name, 0, nil
	}
	mount, inner, err := d.locate(name)
	if err != nil {
		return "", 0, err
	}
	resolved, mode, err := d.mounts[mount].RealPath(inner)
	return path.Join(mount, resolved), mode, err
}

func (d *virtualDisk) Exists(name string) bool {
	_, _, err := d.resolve(name)
	return err == nil
}

func (d *virtualDisk) IsDir(name string) bool {
	_, mode, err := d.resolve(name)
	return err == nil && mode.IsDir()
}

func (d *virtualDisk) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	resolved, mode, err := d.resolve(name)
	if err != nil {
		return "", "", err
	}
	if mode.IsDir() {
		return filesys.ConfirmedDir(filepath.FromSlash(resolved)), "", nil
	}
	// A kustomization that is a symlink keeps its name, by which ReadFile knows to edit it.
	name = filepath.ToSlash(name)
	if argo.IsKustomization(path.Base(name)) && strings.HasPrefix(resolved, path.Dir(name)+"/") {
		resolved = name
	}
	return filesys.ConfirmedDir(filepath.FromSlash(path.Dir(resolved))), path.Base(resolved), nil
}

func (d *virtualDisk) ReadFile(name string) ([]byte, error) {
	name = filepath.ToSlash(name)
	if data, ok := d.overlay[name]; ok {
		return data, nil
	}
	mount, inner, err := d.locate(name)
	if err != nil {
		return nil, err
	}
	data, err := d.mounts[mount].ReadFile(inner)
	if err != nil || !argo.IsKustomization(path.Base(name)) {
		return data, err
	}
	if data, err = d.rewrite(path.Dir(name), data); err != nil {
		d.failure = errors.Join(d.failure, fmt.Errorf("%s: %w", inner, err))
		return nil, err
	}
	return data, nil
}

// addFile puts a file below dir, from where Kustomize lets a kustomization read, and returns its path from there.
func (d *virtualDisk) addFile(dir, name string, data []byte) string {
	local := fmt.Sprintf(".added-%d/%s", len(d.overlay), name)
	d.overlay[path.Join(dir, local)] = data
	return local
}

func (d *virtualDisk) rewrite(dir string, data []byte) ([]byte, error) {
	var original, k types.Kustomization
	if err := original.Unmarshal(data); err != nil {
		return nil, err
	}
	if err := k.Unmarshal(data); err != nil {
		return nil, err
	}
	original.FixKustomization()
	k.FixKustomization()
	if dir == d.top {
		if err := d.editTop(&k); err != nil {
			return nil, err
		}
	}
	if err := d.localise(dir, &k); err != nil {
		return nil, err
	}
	d.namespaces[dir] = cmp.Or(k.Namespace, d.namespaces[dir])
	for _, entry := range folderFields(&k) {
		if base, _, err := d.resolve(path.Join(dir, *entry)); err == nil {
			d.namespaces[base] = d.namespaces[dir]
		}
	}
	if err := d.inflate(dir, &k); err != nil {
		return nil, err
	}
	d.setsSchema = d.setsSchema || len(k.OpenAPI) > 0
	if reflect.DeepEqual(original, k) {
		return data, nil
	}
	return yaml.Marshal(k)
}
