package gitrepo

import (
	"context"
	"io/fs"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// Tree is a commit's files as an fs.FS, byte for byte as committed: no attribute or filter applies.
// Symlinks are followed only inside it, and a submodule is an empty directory. It is safe for parallel use.
type Tree struct {
	*repofs.FS
	Commit string
	// Submodules gives each one's commit, by path.
	Submodules map[string]string

	files []treefs.File
	// A tree reads through its own blobs, or else through the parts that it is made of.
	blobs *blobs
	parts []*Tree
}

// Tree lists a revision's files. Their contents are read on demand, until ctx ends or Close is called.
func (r *Repo) Tree(ctx context.Context, revision string) (*Tree, error) {
	commit, err := r.Resolve(ctx, revision)
	if err != nil {
		return nil, err
	}
	// Asking for sizes would make a partial clone fetch every file.
	listing, err := r.Run(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return nil, err
	}
	contents := &blobs{start: func() (*catFile, error) { return r.startCatFile(ctx) }}
	var files []treefs.File
	submodules := map[string]string{}
	for _, record := range Records(listing) {
		head, name, ok := strings.Cut(record, "\t")
		if !ok {
			continue
		}
		id := head[strings.LastIndexByte(head, ' ')+1:]
		if fileMode(head).IsDir() {
			submodules[name] = id
		}
		read := func() ([]byte, error) {
			found, err := contents.read(id)
			return found.data, err
		}
		files = append(files, treefs.File{Path: name, Mode: fileMode(head), Read: read})
	}
	return &Tree{FS: treefs.New(files), Commit: commit, Submodules: submodules, files: files, blobs: contents}, nil
}

// Close ends the git process that serves the contents.
func (t *Tree) Close() error {
	if t.blobs != nil {
		t.blobs.close()
	}
	for _, part := range t.parts {
		_ = part.Close()
	}
	return nil
}

func fileMode(record string) fs.FileMode {
	switch record[:6] {
	case "120000":
		return fs.ModeSymlink | 0o777
	case "160000":
		return fs.ModeDir | 0o755
	case "100755":
		return 0o755
	}
	return 0o644
}
