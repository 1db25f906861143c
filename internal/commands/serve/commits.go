package serve

import (
	"context"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// commitStore keeps fetched commits on disk within a number of bytes, those on their way included.
type commitStore struct {
	dir   string
	limit int64

	mu      sync.Mutex
	bytes   int64
	made    int
	commits []*storedCommit // the latest used last
}

// storedCommit is one shallow bare repo. It stays while it has users.
type storedCommit struct {
	key, dir string
	bytes    int64
	users    int
	// fetched is closed once repo or err is set.
	fetched chan struct{}
	repo    *gitrepo.Repo
	err     error
}

// tooLarge refuses a commit that would not fit in an empty store either.
type tooLarge struct{ *refusal }

func (t tooLarge) Unwrap() error { return t.refusal }

// fetchFunc makes dir a repo that holds the commit.
type fetchFunc func(ctx context.Context, dir string) (*gitrepo.Repo, error)

// open gives a commit until done is called, with the outcome of reading it. The first caller fetches it,
// and the others wait for that one.
func (s *commitStore) open(
	ctx context.Context, key string, fetch fetchFunc,
) (_ *gitrepo.Repo, done func(error), err error) {
	c, first := s.hold(key)
	if first {
		s.fill(ctx, c, fetch)
	}
	select {
	case <-c.fetched:
		err = c.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		s.release(c)
		return nil, nil, err
	}
	return c.repo, func(failure error) {
		if failure != nil && ctx.Err() == nil { // the copy may be what is wrong
			s.forget(c)
		}
		s.release(c)
	}, nil
}

func (s *commitStore) hold(key string) (c *storedCommit, first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.commits, func(c *storedCommit) bool { return c.key == key }); i >= 0 {
		c = s.commits[i]
		s.commits = slices.Delete(s.commits, i, i+1)
	} else {
		s.made++
		dir := filepath.Join(s.dir, strconv.Itoa(s.made))
		c, first = &storedCommit{key: key, dir: dir, fetched: make(chan struct{})}, true
	}
	c.users++
	s.commits = append(s.commits, c)
	return c, first
}

// forget keeps new callers from a commit, which then goes with its last user.
func (s *commitStore) forget(c *storedCommit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.key = ""
}

func (s *commitStore) release(c *storedCommit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.users--
	s.trim()
}

// fill fetches, and stops a fetch that outgrows the room while it runs.
func (s *commitStore) fill(ctx context.Context, c *storedCommit, fetch fetchFunc) {
	const measureEvery = 200 * time.Millisecond
	defer close(c.fetched)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan struct{})
	go func() {
		defer close(done)
		c.repo, c.err = fetch(ctx, filepath.Join(c.dir, "repo"))
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		case <-time.After(measureEvery):
		}
		if err := s.resize(c, diskUse(c.dir)); err != nil {
			cancel()
			<-done
			c.err = err
			break
		}
	}
	if c.err != nil {
		s.forget(c)
	}
}

// resize records what a commit takes, and makes room for that. A fetch's final size is not known,
// so one that is refused in the end may have pushed out every idle commit on its way.
func (s *commitStore) resize(c *storedCommit, bytes int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if bytes > s.limit {
		return tooLarge{refuse(http.StatusInsufficientStorage,
			"the commit is larger than CACHE_DISK_MIB (%d)", s.limit>>20)}
	}
	s.bytes, c.bytes = s.bytes+bytes-c.bytes, bytes
	s.trim()
	if s.bytes > s.limit {
		return refuse(http.StatusInsufficientStorage,
			"the commit does not fit in CACHE_DISK_MIB (%d) beside those in use", s.limit>>20)
	}
	return nil
}

// trim removes idle commits: the forgotten ones, and the oldest while there are too many.
func (s *commitStore) trim() {
	const maxCommits = 1024
	spare := len(s.commits) - maxCommits
	s.commits = slices.DeleteFunc(s.commits, func(c *storedCommit) bool {
		if c.users > 0 || c.key != "" && s.bytes <= s.limit && spare <= 0 {
			return false
		}
		_ = os.RemoveAll(c.dir) // what cannot be removed now goes with the whole store
		s.bytes -= c.bytes
		spare--
		return true
	})
}

func (s *commitStore) size() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bytes
}

// diskUse counts whole blocks. Files come and go while git works, so one that is missing counts as none.
func diskUse(dir string) (bytes int64) {
	const block = 4096
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				bytes += (info.Size() + block - 1) / block * block
			}
		}
		return nil
	})
	return bytes
}
