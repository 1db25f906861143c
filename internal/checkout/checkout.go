// Package checkout opens a config repo with a root's parameters, and expands it.
package checkout

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/diskfs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Request says which checkout to open, and how its root reads it.
type Request struct {
	// Dir is the folder to scan. If it is "", that is what the root names, else the working directory.
	Dir string
	// Search lets a folder inside an app stand for that app, unless there is a root.
	Search bool
	// RootFile holds the root Application. The fields after it win over that.
	RootFile                    string
	RootName, RepoURL, Revision string
	Parameters                  []params.Value
	// Unlocked expands as if today's files were promoted everywhere.
	Unlocked bool
	// Fetching says how other repos are had: the fleet's, or those that it lists.
	Fetching *Fetching
	// AllRepos makes each expansion cover the repos that the fleet lists, and tell ReposProgress.
	AllRepos      bool
	ReposProgress Progress
}

// Checkout is the config repo on this machine, as one root reads it.
type Checkout struct {
	// Dir is the repo's root on disk. Outside git it is the folder that the user named.
	Dir string
	// Start is the folder that the user named or stands in, from the repo's root.
	Start string
	// Git is nil outside git.
	Git     *gitrepo.Repo
	Files   *diskfs.FS
	Options expand.Options
	// FromRoot says that the options began as those of a root Application.
	FromRoot bool
	// Findings are about the request, and join those of each run.
	Findings diag.List

	request Request
	// listed is Files with the folders that search has listed, for the first expansion.
	listed     *repofs.FS
	ctx        context.Context // of the command, which git processes must not outlive
	revisions  openRevisions
	fetched    *fetch.Store
	repoFaults diag.List
}

// Open finds the checkout that holds the request's folder. The caller closes it.
func Open(ctx context.Context, request Request) (*Checkout, error) {
	c, err := find(cmp.Or(request.Dir, "."))
	if err != nil {
		return nil, err
	}
	c.ctx, c.request = ctx, request
	c.hideIgnored(ctx)
	if err := c.setOptions(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Checkout) setOptions(ctx context.Context) (err error) {
	request, o := c.request, &c.Options
	if c.FromRoot = request.RootFile != ""; c.FromRoot {
		if err := c.readRoot(request.RootFile, request.RootName); err != nil {
			return err
		}
	}
	if !c.FromRoot || request.Dir != "" && c.Start != "." {
		o.Dir = c.Start
	}
	params.Apply(request.Parameters, o, &c.Findings)
	o.RootName, o.Revision = cmp.Or(request.RootName, o.RootName), cmp.Or(request.Revision, o.Revision)
	if o.RepoURL = cmp.Or(request.RepoURL, o.RepoURL); o.RepoURL == "" {
		if o.RepoURL, err = c.originURL(ctx); err != nil {
			return err
		}
	}
	c.nameFleetRepo()
	if !c.FromRoot {
		c.search()
	}
	err = c.joinFleet(ctx)
	if o.Revision == "" {
		o.Revision = c.UsualBranch(ctx)
	}
	c.readTypedFilters()
	return err
}

// UsualBranch is the one that a root follows unless it is told otherwise.
func (c *Checkout) UsualBranch(ctx context.Context) string {
	var refs gitrepo.Refs
	if c.Git != nil {
		refs, _ = c.Git.Refs(ctx) // without git there is nothing to go by
	}
	return cmp.Or(refs.UsualBranch(), expand.DefaultRevision)
}

// Close releases the folder, and what was fetched.
func (c *Checkout) Close() {
	c.Refresh()
	c.ForgetRevisions()
	_ = c.Files.Close()
}

func find(dir string) (*Checkout, error) {
	start, err := realFolder(dir)
	if err != nil {
		return nil, err
	}
	top, inGit := topOfCheckout(start)
	below, _ := filepath.Rel(top, start) // the one holds the other
	c := &Checkout{Dir: top, Start: filepath.ToSlash(below)}
	if inGit {
		c.Git = &gitrepo.Repo{Dir: top}
	}
	c.Files, err = diskfs.Open(top)
	return c, err
}

// topOfCheckout looks for .git itself, which is quicker than asking git and works without it.
func topOfCheckout(start string) (dir string, found bool) {
	for at := start; ; at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at, true
		} else if at == filepath.Dir(at) {
			return start, false
		}
	}
}

func realFolder(dir string) (string, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return "", fmt.Errorf("cannot open the folder: %w", err)
	}
	if !info.IsDir() {
		return "", diag.Usagef("%s is a file; name the folder to scan, such as %s", dir, filepath.Dir(dir))
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func (c *Checkout) originURL(ctx context.Context) (string, error) {
	reason := gitrepo.ErrNotCheckout
	if c.Git != nil {
		var origin string
		if origin, reason = gitrepo.Origin(ctx, c.Dir); reason == nil {
			return origin, nil
		}
		// In a checkout that git refuses, it reads no remotes, and says why only when asked for more.
		_, err := c.Git.GitDir(ctx)
		if err != nil && strings.Contains(err.Error(), "safe.directory") {
			return "", err
		}
	}
	c.Findings.Add(diag.NoOrigin, diag.Pos{}, "the config repo's URL is not known (%v), so a file:// URL stands in",
		reason).
		WithHint("pass --repo-url or --root, or add a remote named origin")
	return (&url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(c.Dir))}).String(), nil
}
