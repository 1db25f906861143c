package baseline

import (
	"context"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Reads is the head's files, and counts how often each touched one is opened.
type Reads struct {
	files  fs.FS
	counts map[string]*atomic.Int32
}

// CountReads is for expanding the head. It is nil unless only the content of regular files differs,
// so that every folder lists the same on both sides.
func (s *State) CountReads() *Reads {
	reads := &Reads{files: s.Head, counts: map[string]*atomic.Int32{}}
	for _, name := range s.Touched {
		for _, side := range []fs.FS{s.Files, s.Head} {
			if info, err := fs.Lstat(side, name); err != nil || !info.Mode().IsRegular() {
				return nil
			}
		}
		reads.counts[name] = new(atomic.Int32)
	}
	return reads
}

// Open implements fs.FS.
func (r *Reads) Open(name string) (fs.File, error) {
	if count := r.counts[name]; count != nil {
		count.Add(1)
	}
	return r.files.Open(name)
}

// ReadDir implements fs.ReadDirFS.
func (r *Reads) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(r.files, name) }

// Lstat implements fs.ReadLinkFS.
func (r *Reads) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(r.files, name) }

// ReadLink implements fs.ReadLinkFS.
func (r *Reads) ReadLink(name string) (string, error) { return fs.ReadLink(r.files, name) }

// Derive gives the base from the head's result, at the cost of the app files that differ. It is nil if the head's
// run failed or read any other touched file, or if the base may be broken: only a whole run can tell then.
func (s *State) Derive(ctx context.Context, head *expand.Result, reads *Reads, opts expand.Options) *Base {
	if head.Failed() {
		return nil
	}
	files := []string{}
	for _, name := range s.Touched {
		isApp := func(p *expand.Placement) bool { return p.File == name }
		switch count := reads.counts[name].Load(); {
		case count == 1 && slices.ContainsFunc(head.Placements, isApp):
			files = append(files, name)
		case count > 0:
			return nil
		}
	}
	narrow, err := s.run(ctx, opts, files)
	if err != nil || narrow.Failed() {
		return nil
	}
	result, unique := head.Replacing(files, narrow)
	if !unique {
		return nil
	}
	return &Base{State: s, Result: result, Notices: s.unseenNotices()}
}
