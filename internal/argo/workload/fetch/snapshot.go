package fetch

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// maxSnapshotBytes bounds the contents that one snapshot carries.
const maxSnapshotBytes = 1 << 20

// snapshotFile is a file, symlink or empty folder of a commit.
type snapshotFile struct {
	Path string
	Mode fs.FileMode
	// Content is valid if Held. The rest must be read from git.
	Content []byte
	Held    bool
}

// Snapshot returns a repo's files for reading the configuration under dir, with the submodules there. The cache
// holds a commit's listing and that configuration as one entry, so a repo that has not changed starts no process.
func (s *Store) Snapshot(url, revision, dir string) (fs.FS, error) {
	_, isMapped := lookUp(s.options.RepoMap, url)
	if _, isClone := lookUp(s.options.Checkouts, url); isMapped || isClone {
		return s.Git(url, revision, "")
	}
	commit, _, err := s.remoteCommit(url, revision, "")
	if err != nil {
		return nil, err
	}
	fetch := func(url, commit string) (*gitrepo.Repo, error) {
		if err := checkRemote(url); err != nil { // a submodule's URL is anybody's text
			return nil, err
		}
		return s.cachedCommit(url, commit)
	}
	open := func() (*gitrepo.Tree, error) { return gitrepo.RemoteTree(s.ctx, fetch, url, commit, dir) }
	data, err := s.cached(fmt.Sprintf("snapshot %q %s %q", repourl.Key(url), commit, dir), fixed,
		func() ([]byte, error) {
			tree, err := open()
			if err != nil {
				return nil, err
			}
			defer tree.Close()
			return encodeSnapshot(tree, dir)
		})
	var listed []snapshotFile
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&listed)
	}
	if err != nil {
		return nil, err
	}
	rest := sync.OnceValues(func() (*gitrepo.Tree, error) {
		tree, err := open()
		if err == nil {
			s.closeLater(tree)
		}
		return tree, err
	})
	files := make([]treefs.File, len(listed))
	for i, file := range listed {
		files[i] = treefs.File{Path: file.Path, Mode: file.Mode, Read: func() ([]byte, error) {
			if file.Held {
				return bytes.Clone(file.Content), nil
			}
			tree, err := rest()
			if err != nil {
				return nil, err
			}
			return file.readFrom(tree)
		}}
	}
	return treefs.New(files), nil
}

func (f snapshotFile) readFrom(tree *gitrepo.Tree) ([]byte, error) {
	if f.Mode.Type() == fs.ModeSymlink {
		target, err := tree.ReadLink(f.Path)
		return []byte(target), err
	}
	return tree.ReadFile(f.Path)
}

func encodeSnapshot(tree *gitrepo.Tree, dir string) ([]byte, error) {
	var files []snapshotFile
	room := maxSnapshotBytes
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		file := snapshotFile{Path: name, Mode: entry.Type() | 0o755}
		isConfig := slices.Contains([]string{".json", ".yaml", ".yml", ".gitmodules"}, path.Ext(name))
		if room > 0 && !entry.IsDir() && repotree.Within(name, dir) && (isConfig || entry.Type() == fs.ModeSymlink) {
			// What cannot be read is left to git, which says why if the file is ever needed.
			if content, err := file.readFrom(tree); err == nil && len(content) <= room {
				file.Content, file.Held, room = content, true, room-len(content)
			}
		}
		files = append(files, file)
		return nil
	})
	var data bytes.Buffer
	if err == nil {
		err = gob.NewEncoder(&data).Encode(files)
	}
	return data.Bytes(), err
}
