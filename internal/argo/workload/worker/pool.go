package worker

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Limits bound one task.
type Limits struct {
	Time        time.Duration
	MemoryBytes int64
}

// patience is how long a task waits for a worker once each core has one. A further process is costly, and helps only
// while the others are held up, as by a download.
const patience = 250 * time.Millisecond

// Pool starts workers as they are needed, and keeps them for the next tasks. It is safe for parallel use.
type Pool struct {
	ctx         context.Context
	stop        context.CancelFunc
	limits      Limits
	fetcher     fetch.Fetcher
	busy        chan struct{}
	idle        chan *process
	running     sync.WaitGroup
	alive       atomic.Int64
	fetchFailed atomic.Bool

	mu     sync.Mutex
	ids    map[*repofs.FS]FilesID
	shared []*repofs.FS
}

// NewPool makes a pool of at most size workers, which get their sources from fetcher.
func NewPool(ctx context.Context, size int, limits Limits, fetcher fetch.Fetcher) *Pool {
	ctx, stop := context.WithCancel(ctx)
	return &Pool{
		ctx: ctx, stop: stop, limits: limits, fetcher: fetcher,
		busy: make(chan struct{}, size), idle: make(chan *process, size), ids: map[*repofs.FS]FilesID{},
	}
}

// Close ends the workers.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.running.Wait()
}

// Share lets the workers read files.
func (p *Pool) Share(files *repofs.FS) FilesID {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.ids[files]; !known {
		p.ids[files], p.shared = FilesID(len(p.shared)), append(p.shared, files)
	}
	return p.ids[files]
}

func (p *Pool) files(id FilesID) *repofs.FS {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.shared[id]
}

// Run has a worker do a task, with the types that the program gave to Serve. The wait for a free worker does not
// count towards the limit on time.
func Run[Result, Task any](ctx context.Context, p *Pool, task Task) (none Result, err error) {
	select {
	case p.busy <- struct{}{}:
		defer func() { <-p.busy }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	worker, err := p.take()
	if err != nil {
		return none, err
	}
	var result Result
	ended := make(chan error, 1)
	go func() { ended <- p.converse(worker, task, &result) }() // a download in it may outlast the task
	select {
	case err = <-ended:
	case <-time.After(p.limits.Time):
		err = fmt.Errorf("not rendered after %s; --timeout allows more", p.limits.Time)
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		worker.kill()
		return none, err
	}
	if worker.isSpent {
		worker.kill()
	} else {
		p.idle <- worker
	}
	return result, nil
}

func (p *Pool) take() (*process, error) {
	select {
	case worker := <-p.idle:
		return worker, nil
	default:
	}
	if p.alive.Add(1) > int64(runtime.GOMAXPROCS(0)) {
		select {
		case worker := <-p.idle:
			p.alive.Add(-1)
			return worker, nil
		case <-time.After(patience):
		}
	}
	p.mu.Lock() // so that Close waits for it
	defer p.mu.Unlock()
	worker, err := start(p.ctx, p.limits.MemoryBytes)
	if err != nil {
		p.alive.Add(-1)
		return nil, fmt.Errorf("starting a process to render in: %w", err)
	}
	p.running.Go(func() {
		worker.wait()
		p.alive.Add(-1)
	})
	return worker, nil
}

func (p *Pool) converse(worker *process, task, result any) error {
	for err := worker.to.Encode(task); err == nil; {
		var c call
		if worker.from.Decode(&c) != nil {
			break
		}
		if c.Operation != done && c.Operation != spent {
			err = worker.to.Encode(p.answer(c))
		} else if err = worker.from.Decode(result); err == nil {
			worker.isSpent = c.Operation == spent
			return nil
		}
	}
	return worker.causeOfDeath(p.limits.MemoryBytes)
}

// FetchFailed reports whether any task has asked for a repo, a chart or a file that could not be had.
func (p *Pool) FetchFailed() bool { return p.fetchFailed.Load() }

func (p *Pool) answer(c call) (a answer) {
	var tree *fetch.Tree
	var text string
	var err error
	switch c.Operation {
	case list:
		a.Entries, err = p.files(c.Files).Entries(c.Name)
	case readFile:
		a.Data, err = p.files(c.Files).ReadFile(c.Name)
	case readLink:
		text, err = p.files(c.Files).ReadLink(c.Name)
		a.Data = []byte(text)
	case fetchGit:
		tree, err = p.fetcher.Git(c.URL, c.Revision, c.TagPrefix)
	case fetchChart:
		tree, err = p.fetcher.Chart(c.URL, c.Name, c.Revision, c.PassCredentials)
	case fetchArtifact:
		tree, err = p.fetcher.Artifact(c.URL, c.Revision)
	case fetchFile:
		a.Data, err = p.fetcher.File(c.URL)
	case findRepo:
		text, err = p.fetcher.RepoNamed(c.Name)
		a.Data = []byte(text)
	}
	if err != nil && c.Operation >= fetchGit {
		p.fetchFailed.Store(true)
	}
	if a.Err = Pack(err); err == nil && tree != nil {
		a.Files, a.Revision, a.Moving = p.Share(tree.FS), tree.Revision, tree.Moving
	}
	return a
}
