package plain

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Folder is where the files lie. It need not exist.
type Folder struct {
	// Name is how messages call it.
	Name string
	// InRepo is its path from the repo's root, or "" if it lies outside.
	InRepo string
	onDisk string
}

// FolderAt is for a path that the user typed.
func FolderAt(c *checkout.Checkout, typed string) (Folder, error) {
	absolute, err := filepath.Abs(typed)
	if err != nil {
		return Folder{}, err
	}
	d := Folder{Name: filepath.ToSlash(filepath.Clean(typed)), onDisk: withLinksFollowed(absolute)}
	if below, err := filepath.Rel(c.Dir, d.onDisk); err == nil && filepath.IsLocal(below) {
		var inside bool
		if d.InRepo, inside = repotree.Locate(".", filepath.ToSlash(below)); !inside || d.InRepo == "." {
			return d, fmt.Errorf("%s cannot hold rendered files; name a folder of their own, such as rendered", d.Name)
		}
	}
	return d, nil
}

func withLinksFollowed(name string) string {
	if real, err := filepath.EvalSymlinks(name); err == nil || name == filepath.Dir(name) {
		return cmp.Or(real, name)
	}
	return filepath.Join(withLinksFollowed(filepath.Dir(name)), filepath.Base(name))
}

// FolderOfFleet is for the fleet's "rendered". A file under review names it, so it may not lead out of the repo.
func FolderOfFleet(c *checkout.Checkout, rendered string) (Folder, error) {
	d, err := FolderAt(c, filepath.Join(c.Dir, rendered))
	if d.Name = rendered; err == nil && d.InRepo != rendered {
		err = fmt.Errorf(`"rendered" leads through a symlink, which Argo CD may not follow; make %s a real folder`,
			rendered)
	}
	return d, err
}

// draftName is a file's until it is whole. Argo CD reads no file with this ending.
const draftName = ".argocd-fanout.draft"

// isDraft also knows those of an edit. A killed run leaves them behind.
func (f *file) isDraft() bool {
	base := path.Base(f.path)
	return base == draftName || strings.HasPrefix(base, ".editing-") && strings.HasSuffix(base, ".lock")
}

// read refuses a folder with anything in it that is not ours: a root would apply that, and we may not remove it.
func (d Folder) read() (map[string]*file, error) {
	top, err := os.OpenRoot(d.onDisk)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer top.Close()
	var regular, foreign []string
	err = fs.WalkDir(os.DirFS(d.onDisk), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir() || entry.Name() == ".DS_Store":
		case entry.Type().IsRegular():
			regular = append(regular, name)
		default:
			foreign = append(foreign, name)
		}
		return err
	})
	files := make([]*file, len(regular))
	err = cmp.Or(err, inFolders(top, regular, func(folder *os.Root, i int) error {
		stored, err := folder.ReadFile(path.Base(regular[i]))
		files[i] = parseFile(regular[i], stored)
		return err
	}))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", d.Name, err)
	}
	byPath := make(map[string]*file, len(files))
	for i, f := range files {
		if byPath[regular[i]] = f; f == nil {
			foreign = append(foreign, regular[i])
		}
	}
	if len(foreign) > 0 {
		const mostNamed = 5
		return nil, fmt.Errorf("%s holds files that argocd-fanout did not write: %s; move them, or name another folder",
			d.Name, text.Some(foreign, mostNamed))
	}
	return byPath, nil
}

// inFolders works on files with their folder opened once, and on several folders at a time.
func inFolders(top *os.Root, names []string, work func(folder *os.Root, i int) error) error {
	byFolder := map[string][]int{}
	for i, name := range names {
		byFolder[path.Dir(name)] = append(byFolder[path.Dir(name)], i)
	}
	dirs := slices.Sorted(maps.Keys(byFolder))
	errs := make([]error, len(dirs))
	parallel.Each(len(dirs), func(d int) {
		folder, err := top.OpenRoot(dirs[d])
		if errs[d] = err; err != nil {
			return
		}
		defer folder.Close()
		for _, i := range byFolder[dirs[d]] {
			if err := work(folder, i); err != nil {
				errs[d] = fmt.Errorf("%s: %w", names[i], err)
				return
			}
		}
	})
	return cmp.Or(errs...)
}

// Write makes the changes. Each file is replaced in one step, and none is removed until all are written, so a run
// that is killed leaves no file cut or missing. The caller holds the checkout's lock.
func (p *Plan) Write() error {
	if err := p.write(); err != nil {
		return fmt.Errorf("cannot write %s: %w", p.folder.Name, err)
	}
	return nil
}

func (p *Plan) write() error {
	if len(p.Changes) == 0 {
		return nil
	}
	if err := os.MkdirAll(p.folder.onDisk, 0o777); err != nil {
		return err
	}
	top, err := os.OpenRoot(p.folder.onDisk)
	if err != nil {
		return err
	}
	defer top.Close()
	var written, removed []string
	var contents [][]byte
	made := map[string]bool{}
	for _, change := range p.Changes {
		if change.New == nil {
			removed = append(removed, change.Path)
			continue
		}
		written, contents = append(written, change.Path), append(contents, change.New)
		if dir := path.Dir(change.Path); !made[dir] {
			made[dir], err = true, cmp.Or(err, top.MkdirAll(dir, 0o777))
		}
	}
	// Unlike an edit's files these can be made again, so they are not worth a flush to the disk each.
	err = cmp.Or(err, inFolders(top, written, func(folder *os.Root, i int) error {
		if err := folder.WriteFile(draftName, contents[i], 0o666); err != nil {
			return errors.Join(err, folder.Remove(draftName))
		}
		return folder.Rename(draftName, path.Base(written[i]))
	}))
	if err != nil {
		return err
	}
	for _, name := range removed {
		if err := top.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) { // a draft may be used up
			return err
		}
		for dir := path.Dir(name); dir != "." && top.Remove(dir) == nil; { // which fails unless it is empty
			dir = path.Dir(dir)
		}
	}
	return nil
}

func shortHash(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:4])
}
