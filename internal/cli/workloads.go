package cli

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/decoded"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// workloadFlags say how charts and repos are fetched and rendered.
type workloadFlags struct {
	repoMap  []string
	offline  bool
	cacheDir string
	timeout  time.Duration
	jobs     uint
}

func addWorkloadFlags(cmd *cobra.Command) *workloadFlags {
	f, flags := &workloadFlags{}, cmd.Flags()
	flags.StringArrayVar(&f.repoMap, "repo-map", nil, "Read a git repo or chart repository from a folder, as `URL=DIR`. May be repeated.")
	flags.BoolVar(&f.offline, "offline", false, "Use only the cache and this checkout.")
	flags.StringVar(&f.cacheDir, "cache-dir", "", "Keep charts and repos in `DIR`. Default: argocd-fanout in your cache folder.")
	flags.DurationVar(&f.timeout, "timeout", workload.DefaultTimeout, "Give up on an Application after this `TIME`.")
	flags.UintVar(&f.jobs, "jobs", 0, "Render `N` Applications at once. Default: two for each core.")
	return f
}

// session starts a session that looks in the checkout first for the config repo's other revisions.
func (f *workloadFlags) session(ctx context.Context, repo *checkout) (*workload.Session, error) {
	if f.timeout <= 0 {
		return nil, usagef("--timeout must be above zero")
	}
	options := fetch.Options{CacheDir: f.cacheDir, Offline: f.offline, Timeout: f.timeout, RepoMap: map[string]string{}, Checkouts: repo.asClone()}
	for _, entry := range f.repoMap {
		url, dir, _ := strings.Cut(entry, "=")
		if url == "" || dir == "" {
			return nil, usagef("--repo-map %s: write it as URL=DIR", entry)
		}
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("--repo-map: %s is not a folder", dir)
		}
		options.RepoMap[url] = dir
	}
	if options.CacheDir == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("%w; pass --cache-dir", err)
		}
		options.CacheDir = filepath.Join(userCache, names.Plugin)
	}
	return newWorkloadSession(ctx, workload.Options{Options: options, Jobs: int(min(f.jobs, 1024))}), nil
}

func newWorkloadSession(ctx context.Context, options workload.Options) *workload.Session {
	// Helm logs remarks that name no release and can quote values. Argo CD does not show them either.
	log.SetOutput(io.Discard)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400) // rendering keeps little and throws away much
	}
	return workload.NewSession(ctx, options)
}

func (c *checkout) asClone() map[string]*gitrepo.Repo {
	if !c.inGit {
		return nil
	}
	return map[string]*gitrepo.Repo{c.opts.RepoURL: {Dir: c.dir}}
}

// configRepo is the working tree, standing for the revision being rendered.
func (c *checkout) configRepo(ctx context.Context) workload.ConfigRepo {
	config := workload.ConfigRepo{Files: c.fsys, URL: c.opts.RepoURL, Revision: c.opts.Revision}
	if !c.inGit {
		return config
	}
	// Where git cannot answer, as before the first commit, the files are taken as they are.
	git := &gitrepo.Repo{Dir: c.dir}
	var ignored, converted []string
	var asking sync.WaitGroup
	asking.Go(func() { config.Commit, _ = git.Resolve(ctx, "HEAD") })
	asking.Go(func() { config.DefaultBranch = git.DefaultBranch(ctx) })
	asking.Go(func() { ignored, _ = git.Ignored(ctx, "**/charts/*.tgz", "**/Chart.lock", "**/requirements.lock") })
	asking.Go(func() { converted, _ = git.Converted(ctx) })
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

// workloadApps picks the Applications from the objects, and decodes each.
func workloadApps(objects []expand.Object) (applications []expand.Object, apps []workload.App, err error) {
	for _, object := range objects {
		if object.Placement == nil {
			continue
		}
		application, err := decoded.Decode(object.JSON)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", object.Name, err)
		}
		applications = append(applications, object)
		apps = append(apps, workload.App{Application: application, KubeVersion: object.Placement.KubeVersion, APIVersions: object.Placement.APIVersions})
	}
	return applications, apps, nil
}

// addWorkloadFindings records what went wrong in rendering an Application.
func addWorkloadFindings(findings *diag.List, application expand.Object, result workload.Result) {
	if result.Err != nil {
		findings.Add(diag.RenderFailed, application.At, "%s: %s", application.Name, oneLine(result.Err)).
			WithHint("Argo CD would likely fail too; check the revision, the values and your access to the repo")
	}
	for _, what := range result.NotRendered {
		findings.Add(diag.NotRendered, application.At, "%s: not rendered: %s", application.Name, what).
			WithHint("Argo CD may still render it; review that part by other means")
	}
	for _, warning := range result.Warnings {
		findings.Add(diag.RepeatedResource, application.At, "%s: %s", application.Name, warning).WithHint("remove or rename one of them")
	}
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }

// progress is a line on stderr that counts rendered Applications. It shows only on a terminal.
type progress struct {
	to    io.Writer
	total int
}

func (c *console) startProgress(total int) progress {
	p := progress{to: io.Discard, total: total}
	if terminalWidth(c.stderr) > 0 && os.Getenv("TERM") != "dumb" {
		p.to = c.stderr
	}
	p.show(0)
	return p
}

func (p progress) show(done int) { fmt.Fprintf(p.to, "\r\x1b[KRendering %d/%d", done, p.total) }

// clear takes the line away, as it must be before anything else is printed.
func (p progress) clear() { fmt.Fprint(p.to, "\r\x1b[K") }
