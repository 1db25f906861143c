package cli

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/sidecar"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/diskfs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// checkout is the config repo on this machine, with the options that the flags give.
type checkout struct {
	// dir is the repo's root on disk. Outside git it is the folder that the user named.
	dir   string
	inGit bool
	fsys  *diskfs.FS
	opts  expand.Options
	// findings are about the flags, and join those of each run.
	findings diag.List
}

// open finds the checkout that holds dir, the command's argument. If that is "", it scans what the root names, else the working directory.
func (f *repoFlags) open(ctx context.Context, dir string) (*checkout, error) {
	start, err := realFolder(cmp.Or(dir, "."))
	if err != nil {
		return nil, err
	}
	c := &checkout{}
	c.dir, c.inGit = topOfCheckout(start)
	scanned, err := filepath.Rel(c.dir, start)
	if err != nil {
		return nil, err
	}
	if c.fsys, err = diskfs.Open(c.dir); err != nil {
		return nil, err
	}
	if err := f.readRootFile(c); err != nil {
		c.close()
		return nil, err
	}
	if f.rootFile == "" || dir != "" && scanned != "." {
		c.opts.Dir = filepath.ToSlash(scanned)
	}
	params.Apply(f.givenParameters(), &c.opts, &c.findings)
	c.opts.RootName = cmp.Or(f.rootName, c.opts.RootName)
	c.opts.Revision = cmp.Or(f.revision, c.opts.Revision, expand.DefaultRevision)
	if c.opts.RepoURL = cmp.Or(f.repoURL, c.opts.RepoURL); c.opts.RepoURL == "" {
		c.opts.RepoURL = c.originURL(ctx)
	}
	return c, nil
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
		return "", usagef("%s is a file; name the folder to scan, such as %s", dir, filepath.Dir(dir))
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func (f *repoFlags) readRootFile(c *checkout) error {
	if f.rootFile == "" {
		return nil
	}
	data, err := os.ReadFile(f.rootFile)
	if err != nil {
		return fmt.Errorf("--root: %w", err)
	}
	root, err := sidecar.ReadRoot(data, f.rootName)
	if err == nil {
		err = root.ApplyOverrides(c.fsys)
	}
	if err != nil {
		return fmt.Errorf("--root %s: %w", f.rootFile, err)
	}
	c.opts = root.Options(&c.findings)
	return nil
}

func (c *checkout) originURL(ctx context.Context) string {
	reason := gitrepo.ErrNotCheckout
	if c.inGit {
		var origin string
		if origin, reason = gitrepo.Origin(ctx, c.dir); reason == nil {
			return origin
		}
	}
	local := (&url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(c.dir))}).String()
	c.findings.Add(diag.NoOrigin, diag.Pos{}, "the config repo's URL is not known (%v), so a file:// URL stands in", reason).
		WithHint("pass --repo-url or --root, or add a remote named origin")
	return local
}

func (c *checkout) close() { _ = c.fsys.Close() }

// run expands the working tree.
func (c *checkout) run(scope expand.Scope) *expand.Result { return c.runOn(c.fsys, c.opts, scope) }

// runOn expands another state of the repo, or with other options. The result has the findings about the flags too.
func (c *checkout) runOn(fsys fs.FS, opts expand.Options, scope expand.Scope) *expand.Result {
	result := expand.Run(fsys, opts, scope)
	result.AddFindings(c.findings)
	return result
}

// expandCheckout opens, runs and reports: all that a command needs which only shows a result.
func (c *console) expandCheckout(ctx context.Context, flags *repoFlags, dir string, scope expand.Scope) (*expand.Result, error) {
	repo, err := flags.open(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer repo.close()
	result := repo.run(scope)
	return result, c.report(result.Findings, repo.opts.Strict)
}
