package worker

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Parent is a worker's way to files and to the network. It is a fetch.Fetcher, for one caller at a time.
type Parent struct {
	out   *bufio.Writer
	to    *gob.Encoder
	from  *gob.Decoder
	files map[FilesID]*repofs.FS
	// trees spares asking again, since a session's answers do not change.
	trees once.Map[call, *fetch.Tree]
}

func (p *Parent) send(values ...any) {
	for _, value := range values {
		exitOn(p.to.Encode(value))
	}
	exitOn(p.out.Flush())
}

func (p *Parent) receive(value any) { exitOn(p.from.Decode(value)) }

// exitOn ends a worker that can no longer talk to its parent.
func exitOn(err error) {
	if err != nil {
		os.Exit(1)
	}
}

func (p *Parent) ask(c call) (a answer, err error) {
	p.send(c)
	if p.receive(&a); a.Err != nil {
		return a, a.Err
	}
	return a, nil
}

// Files gives what the parent has shared, always as the same value.
func (p *Parent) Files(id FilesID) *repofs.FS {
	if p.files[id] == nil {
		p.files[id] = repofs.New(&parentFiles{parent: p, id: id})
	}
	return p.files[id]
}

func (p *Parent) tree(c call) (*fetch.Tree, error) {
	return p.trees.Do(c, func() (*fetch.Tree, error) {
		a, err := p.ask(c)
		if err != nil {
			return nil, err
		}
		return &fetch.Tree{FS: p.Files(a.Files), Revision: a.Revision, Moving: a.Moving}, nil
	})
}

func (p *Parent) Git(url, revision, tagPrefix string) (*fetch.Tree, error) {
	return p.tree(call{Operation: fetchGit, URL: url, Revision: revision, TagPrefix: tagPrefix})
}

func (p *Parent) Chart(url, name, version string, passCredentials bool) (*fetch.Tree, error) {
	return p.tree(call{Operation: fetchChart, URL: url, Name: name, Revision: version,
		PassCredentials: passCredentials})
}

func (p *Parent) Artifact(url, revision string) (*fetch.Tree, error) {
	return p.tree(call{Operation: fetchArtifact, URL: url, Revision: revision})
}

func (p *Parent) File(url string) ([]byte, error) {
	a, err := p.ask(call{Operation: fetchFile, URL: url})
	return a.Data, err
}

func (p *Parent) RepoNamed(name string) (string, error) {
	a, err := p.ask(call{Operation: findRepo, Name: name})
	return string(a.Data), err
}

// parentFiles is as much of a file system as repofs needs beneath it.
type parentFiles struct {
	parent *Parent
	id     FilesID
}

func (f *parentFiles) ask(what operation, name string) (answer, error) {
	return f.parent.ask(call{Operation: what, Files: f.id, Name: name})
}

func (f *parentFiles) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: errors.ErrUnsupported}
}

func (f *parentFiles) ReadFile(name string) ([]byte, error) {
	a, err := f.ask(readFile, name)
	return a.Data, err
}

func (f *parentFiles) ReadLink(name string) (string, error) {
	a, err := f.ask(readLink, name)
	return string(a.Data), err
}

func (f *parentFiles) ReadDir(name string) ([]fs.DirEntry, error) {
	a, err := f.ask(list, name)
	entries := make([]fs.DirEntry, len(a.Entries))
	for i, entry := range a.Entries {
		entries[i] = fs.FileInfoToDirEntry(entryInfo{entry})
	}
	return entries, err
}

func (f *parentFiles) Lstat(name string) (fs.FileInfo, error) {
	if name == "." {
		return entryInfo{repofs.Entry{Name: name, Type: fs.ModeDir}}, nil
	}
	entries, err := f.parent.Files(f.id).Entries(path.Dir(name))
	if entry, found := repofs.Find(entries, path.Base(name)); found {
		return entryInfo{entry}, nil
	}
	return nil, errors.Join(err, fs.ErrNotExist)
}

// entryInfo has a name and a type, which is all that a rendering asks.
type entryInfo struct{ entry repofs.Entry }

func (i entryInfo) Name() string       { return i.entry.Name }
func (i entryInfo) Mode() fs.FileMode  { return i.entry.Type }
func (i entryInfo) IsDir() bool        { return i.entry.Type.IsDir() }
func (i entryInfo) Size() int64        { return 0 }
func (i entryInfo) ModTime() time.Time { return time.Time{} }
func (i entryInfo) Sys() any           { return nil }
