package checkout

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/revisions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Revisions answers for the config repo's revisions, from one cache of commits. After a fetch, a commit or a push,
// call ForgetRevisions and ask for it again.
func (c *Checkout) Revisions() *revisions.Catalog {
	open := &c.revisions
	open.mu.Lock()
	defer open.mu.Unlock()
	if open.repo == nil {
		ctx, stop := context.WithCancel(c.ctx)
		open.stop, open.repo = stop, c.OpenRevisions(ctx)
	}
	return open.repo
}

// OpenRevisions is Revisions for a caller that needs the state of this moment. It works until ctx ends.
func (c *Checkout) OpenRevisions(ctx context.Context) *revisions.Catalog {
	return revisions.Open(ctx, revisions.Options{
		Git: c.Git, Disk: c.Files, URL: c.Options.RepoURL, Revision: c.Options.Revision,
		Others: sync.OnceValues(func() (*fetch.Store, error) { return c.StoreOfCommits(ctx) }),
	})
}

type openRevisions struct {
	mu   sync.Mutex
	repo *revisions.Catalog
	stop context.CancelFunc
}

// ForgetRevisions ends what Revisions gave, whose files can then no longer be read.
func (c *Checkout) ForgetRevisions() {
	o := &c.revisions
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.repo != nil {
		o.stop()
		o.repo = nil
	}
}

// RevisionFindings checks the revisions of the config repo that Applications name against those that the checkout has.
// Where git cannot tell, it finds nothing.
func (c *Checkout) RevisionFindings(ctx context.Context, objects []expand.Object) diag.List {
	if c.Git == nil || len(objects) == 0 {
		return nil
	}
	repo := c.Revisions()
	usual, commits := "", commitCheck{Checkout: c, repo: repo}
	if !repo.IsBranch(expand.DefaultRevision) { // a clone of one branch, as in CI, shows no default branch either
		usual = repo.DefaultBranch()
	}
	var findings diag.List
	for _, object := range objects {
		p := object.Placement
		if p == nil || p.Repo != nil { // a listed repo is checked in its own checkout
			continue
		}
		if usual != "" {
			c.checkMain(object, usual, &findings)
		}
		commits.add(object)
		// A branch is left alone: the change under way may be what brings the files to it. A release has its own files.
		isReleases := p.Locked != nil && p.Locked.Commit == p.ValuesRevision
		if name := p.ValuesRevision; name != "" && !isReleases && !repo.IsRoots(name) && !repo.Moves(name) {
			pinned, _ := repo.Pushed(name)
			c.checkPinnedValues(object, pinned.Files, &findings)
		}
	}
	return append(findings, commits.findings(ctx)...)
}

func (c *Checkout) isReadAt(source *argo.Source, revision string) bool {
	return source.IsGit() && source.TargetRevision().Str() == revision &&
		repourl.Same(source.RepoURL().Str(), c.Options.RepoURL)
}

func (c *Checkout) checkMain(object expand.Object, usual string, findings *diag.List) {
	followsMain := func(source *argo.Source) bool { return c.isReadAt(source, expand.DefaultRevision) }
	if !slices.ContainsFunc(object.Parsed().Spec().UnwrappedSources(), followsMain) {
		return
	}
	hint := fmt.Sprintf(`set "valuesRevision": %q here or in the fleet's defaults, and pass --revision %s`, usual,
		usual)
	if object.Placement.IsEnvironment {
		hint = "pass --revision " + usual
	}
	findings.Add(diag.DefaultRevision, diag.Pos{File: object.At.File},
		"this reads the config repo at %q, which has no such branch, but has %q", expand.DefaultRevision, usual).
		WithHint("%s", hint)
}

// checkPinnedValues finds values files that the working tree has and the pinned revision lacks, as after a move.
func (c *Checkout) checkPinnedValues(object expand.Object, pinned *repofs.FS, findings *diag.List) {
	if pinned == nil {
		return
	}
	p, working := object.Placement, repofs.New(c.Files)
	files := c.valuesFilesAt(object.Parsed().Spec().UnwrappedSources(), p.ValuesRevision)
	lost := slices.IndexFunc(files, func(file string) bool { return working.IsFile(file) && !pinned.IsFile(file) })
	// One file that came after the pin is what a pin is for.
	if lost < 0 || slices.ContainsFunc(files, pinned.IsFile) && pinned.IsDir(path.Dir(p.File)) {
		return
	}
	findings.Add(diag.NoValues, object.At, "%s takes its values from %s, which has no %s, so it goes without them",
		object.Name, p.ValuesRevision, files[lost]).
		WithHint(`pin a revision that has the file, or name its place at %s under "values"`, p.ValuesRevision)
}

// valuesFilesAt lists the values files that are read from one revision of the config repo, from its root.
func (c *Checkout) valuesFilesAt(sources []*argo.Source, revision string) []string {
	var files []string
	for _, source := range sources {
		for _, written := range source.Helm().ValueFiles().Strings() {
			holder, dir := source, source.Path().Str()
			ref, rest, _ := strings.Cut(written, "/")
			if i := slices.IndexFunc(sources, func(s *argo.Source) bool { return "$"+s.Ref().Str() == ref }); i >= 0 {
				holder, dir, written = sources[i], ".", rest
			}
			if file, inside := repotree.Locate(dir, written); inside && c.isReadAt(holder, revision) {
				files = append(files, file)
			}
		}
	}
	return files
}
