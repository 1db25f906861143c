package checkout

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// Clone is one branch of a repo, with its history, in a temporary folder. The caller removes it.
type Clone struct {
	// Request opens it.
	Request Request

	git    *gitrepo.Repo
	branch string
	// withSubmodules is not for a team's repo, whose submodules may name any host.
	withSubmodules bool
	// files is held for writing while the working tree moves to another commit.
	files  sync.RWMutex
	commit string
}

func (c *Checkout) clone(ctx context.Context, url, branch string) (*Clone, error) {
	dir, err := os.MkdirTemp("", "argocd-fanout-")
	if err != nil {
		return nil, err
	}
	clone := &Clone{git: &gitrepo.Repo{Dir: dir}, branch: strings.TrimPrefix(branch, "refs/heads/")}
	if err := cmp.Or(c.Git, clone.git).CloneAlike(ctx, url, branch, dir); err != nil {
		clone.Remove()
		return nil, err
	}
	return clone, nil
}

// CloneRoot clones the branch that the root follows, to be read as this checkout is.
func (c *Checkout) CloneRoot(ctx context.Context) (*Clone, error) {
	url := c.Options.RepoURL
	if c.Git != nil {
		origin, _ := gitrepo.Origin(ctx, c.Dir) // the user's access is to that spelling, if there is one
		url = cmp.Or(origin, url)
	}
	clone, err := c.clone(ctx, url, c.Options.Revision)
	if err != nil {
		return nil, err
	}
	clone.withSubmodules, clone.Request = true, c.request
	request := &clone.Request
	request.Dir, request.RepoURL, request.Revision = clone.git.Dir, c.Options.RepoURL, c.Options.Revision
	if request.ReposProgress = nil; !c.FromRoot || c.request.Dir != "" {
		request.Dir = filepath.Join(clone.git.Dir, c.Start)
	}
	return clone, nil
}

// CloneListed clones a repo that this checkout's fleet file lists. Each Open reads that file from its host,
// so that a freeze arrives.
func (c *Checkout) CloneListed(ctx context.Context, repo *config.ListedRepo, fleetFile string) (*Clone, error) {
	clone, err := c.clone(ctx, repo.URL, repo.Revision)
	if err != nil {
		return nil, err
	}
	o, request := c.Options, &clone.Request
	*request = Request{Dir: clone.git.Dir, Search: true, RepoURL: repo.URL, Revision: repo.Revision, Fetching: c.request.Fetching}
	for name, value := range map[string]string{"fleet-repo": o.RepoURL, "fleet-revision": o.Revision,
		"fleet": fleetFile, "namespace": o.Namespace, "dir": repo.Dir} {
		if value != "" {
			request.Parameters = append(request.Parameters, params.Value{Name: name, String: &value})
		}
	}
	return clone, nil
}

// Update follows the branch wherever it has gone, also after a force push. It is for one goroutine.
func (c *Clone) Update(ctx context.Context) error {
	commit, err := c.git.FetchBranch(ctx, c.branch)
	if err != nil || commit == c.commit {
		return err
	}
	c.files.Lock()
	defer c.files.Unlock()
	if err := c.git.Overwrite(context.WithoutCancel(ctx), commit); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(c.git.Dir, ".gitmodules")); err == nil && c.withSubmodules {
		if err := c.git.CheckOutSubmodules(ctx); err != nil {
			return err
		}
	}
	c.commit = commit
	return nil
}

// Use opens the clone for the length of a call, during which no Update moves its files.
func (c *Clone) Use(ctx context.Context, use func(*Checkout) error) error {
	c.files.RLock()
	defer c.files.RUnlock()
	ctx, stopGit := context.WithCancel(ctx)
	defer stopGit()
	repo, err := Open(ctx, c.Request)
	if err != nil {
		return err
	}
	defer repo.Close()
	return use(repo)
}

// Remove deletes the folder.
func (c *Clone) Remove() { _ = os.RemoveAll(c.git.Dir) }
