package checkout

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Fetching says how charts and repos are fetched and rendered.
type Fetching struct {
	// RepoMap has entries of the form URL=DIR.
	RepoMap   []string
	Offline   bool
	CacheDir  string
	CacheMiB  uint
	Timeout   time.Duration
	Jobs      uint
	MemoryMiB uint
}

// Progress is told how many Applications are rendered so far.
type Progress func(done, total int)

// Session starts a session that looks in the checkout first for the config repo's other revisions.
func (c *Checkout) Session(ctx context.Context, f Fetching) (*workload.Session, error) {
	const maxJobs = 1024
	options, err := c.FetchOptions(f)
	if err != nil {
		return nil, err
	}
	jobs, memory := int(min(f.Jobs, maxJobs)), mebibytes(cmp.Or(f.MemoryMiB, workload.DefaultMemoryBytes>>20))
	return NewSession(ctx, workload.Options{Options: options, Jobs: jobs, MemoryBytes: memory}), nil
}

// FetchOptions are those of a store that looks in the checkout first.
func (c *Checkout) FetchOptions(f Fetching) (fetch.Options, error) {
	options := fetch.Options{CacheDir: f.CacheDir, Offline: f.Offline, Timeout: f.Timeout, RepoMap: map[string]string{}}
	options.CacheBytes, options.Checkouts = mebibytes(f.CacheMiB), c.asClone()
	if f.Timeout <= 0 {
		return options, diag.Usagef("--timeout must be above zero")
	}
	for _, entry := range f.RepoMap {
		url, dir, _ := strings.Cut(entry, "=")
		if url == "" || dir == "" {
			return options, diag.Usagef("--repo-map %s: write it as URL=DIR", entry)
		}
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return options, fmt.Errorf("--repo-map: %s is not a folder", dir)
		}
		options.RepoMap[url] = dir
	}
	if options.CacheDir == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return options, fmt.Errorf("%w; pass --cache-dir", err)
		}
		options.CacheDir = filepath.Join(userCache, names.Plugin)
	}
	return options, nil
}

// Fetching is what the checkout was opened with.
func (c *Checkout) Fetching() Fetching {
	return *cmp.Or(c.request.Fetching, &Fetching{Timeout: workload.DefaultTimeout})
}

func (c *Checkout) requestedFetchOptions() (fetch.Options, error) {
	return c.FetchOptions(c.Fetching())
}

// mebibytes gives at least a byte, since zero would mean the default.
func mebibytes(count uint) int64 { return max(1, int64(min(count, math.MaxInt32))<<20) }

// NewSession starts a session, and sets the process up for rendering.
func NewSession(ctx context.Context, options workload.Options) *workload.Session {
	// Helm logs remarks that name no release and can quote values. Argo CD does not show them either.
	log.SetOutput(io.Discard)
	return workload.NewSession(ctx, options)
}

func (c *Checkout) asClone() map[string]*gitrepo.Repo {
	if c.Git == nil {
		return nil
	}
	return map[string]*gitrepo.Repo{c.Options.RepoURL: c.Git}
}

// ConfigRepo is the working tree, standing for the revision being rendered.
func (c *Checkout) ConfigRepo(ctx context.Context) workload.ConfigRepo {
	config := workload.ConfigRepo{Files: c.Files, URL: c.Options.RepoURL, Revision: c.Options.Revision}
	if c.Git == nil {
		return config
	}
	// Where git cannot answer, as before the first commit, the files are taken as they are.
	var ignored, converted []string
	var asking sync.WaitGroup
	asking.Go(func() { config.Commit, _ = c.Git.Resolve(ctx, "HEAD") })
	asking.Go(func() { config.DefaultBranch = c.Git.DefaultBranch(ctx) })
	asking.Go(func() { ignored, _ = c.Git.Ignored(ctx, "**/charts/*.tgz", "**/Chart.lock", "**/requirements.lock") })
	asking.Go(func() { converted, _ = c.Git.Converted(ctx) })
	asking.Wait()
	config.Local = repofs.Local{Ignored: setOf(ignored), CRLF: setOf(converted)}
	return config
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// Applications picks the Applications from the objects, and gives each as a renderer takes it.
func Applications(objects []expand.Object) (applications []expand.Object, apps []workload.App) {
	for _, object := range objects {
		if object.Placement != nil {
			applications, apps = append(applications, object), append(apps, WorkloadApp(object))
		}
	}
	return applications, apps
}

// WorkloadApp joins an Application with what is known of its cluster.
func WorkloadApp(object expand.Object) workload.App {
	p := object.Placement
	cluster := workload.Cluster{KubeVersion: p.KubeVersion, APIVersions: p.APIVersions, ArgoCD: p.ArgoCD}
	return workload.App{Application: object.Parsed(), Cluster: cluster}
}

// AddRenderFindings records what went wrong in rendering an Application.
func AddRenderFindings(findings *diag.List, application expand.Object, result workload.Result) {
	if result.Err != nil {
		findings.Add(diag.RenderFailed, application.At, "%s: %s", application.Name, diag.OneLine(result.Err)).
			WithHint("Argo CD would likely fail too; check the revision, the values and your access to the repo")
	}
	for _, what := range result.NotRendered {
		findings.Add(diag.NotRendered, application.At, "%s: not rendered: %s", application.Name, what).
			WithHint("Argo CD may still render it; review that part by other means")
	}
	for _, warning := range result.Warnings {
		findings.Add(warning.Code, application.At, "%s: %s", application.Name, warning.Text).
			WithHint("%s", warning.Hint)
	}
}
