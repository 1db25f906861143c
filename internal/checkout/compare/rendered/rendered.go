// Package rendered adds to a report what lies below the Applications: the files that they read, and the objects that
// they render to.
package rendered

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/inputs"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/revisions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Comparison holds the inputs of a report's Applications.
type Comparison struct {
	// Revisions, if set, gives the files of the releases between which the lock moves a cluster.
	Revisions *revisions.Catalog
	// Reader may be told of a folder that holds output.
	Reader inputs.Reader

	// read reads the inputs on both sides, once.
	read       func()
	report     *compare.Report
	session    *workload.Session
	base, head state
	described  once.Map[fileChange, compare.File]
	// touched are the paths that git sees as different, sorted.
	touched  []string
	subjects []*subject
	// brought are the findings about several renderings.
	brought diag.List
}

// subject is an Application before and after. A side is nil where it does not exist.
type subject struct {
	*compare.Change
	before, after *side
	// outcome is that of rendering the later side. Its objects go once they are compared.
	outcome workload.Result
}

// state is the config repo before or after the change.
type state struct {
	workload.ConfigRepo
	files    *repofs.FS
	renderer *workload.Renderer
}

func newState(session *workload.Session, config workload.ConfigRepo) state {
	return state{config, repofs.NewWithout(config.Files, config.Local), session.Renderer(config)}
}

type side struct {
	app      workload.App
	renderer *workload.Renderer
	// files are those that inputs come from: the state's, or a release's.
	files  *repofs.FS
	inputs inputs.Set
	// unreadable is why the inputs are not known.
	unreadable error
}

// New takes each Application that has changed, or whose files may have.
func New(report *compare.Report, session *workload.Session, baseFiles fs.FS, head workload.ConfigRepo,
	mayDiffer func(*expand.Object) bool) *Comparison {
	// Both sides have one commit, or whatever uses $ARGOCD_APP_REVISION would differ in every change.
	base := head
	base.Files = baseFiles
	c := &Comparison{report: report, session: session, base: newState(session, base), head: newState(session, head)}
	c.Reader.Verbatim = true
	for _, change := range report.With(mayDiffer) {
		if change.Kind == "Application" && (report.WhenPromoted == nil || !change.StaysHeld()) {
			c.subjects = append(c.subjects, &subject{Change: change})
		}
	}
	c.read = sync.OnceFunc(func() {
		parallel.Each(len(c.subjects), func(i int) {
			s := c.subjects[i]
			earlier, later := c.releasesOf(s.Change)
			s.before, s.after = c.readSide(c.base, s.Before, earlier), c.readSide(c.head, s.After, later)
		})
	})
	return c
}

// releasesOf gives the commits at which an Application is locked, if the change moves it. One that follows has none.
func (c *Comparison) releasesOf(change *compare.Change) (earlier, later revisions.Revision) {
	if c.Revisions == nil || change.Before == nil || change.After == nil ||
		lockedAt(change.Before) == lockedAt(change.After) {
		return earlier, later
	}
	// Without one of them, its files are passed over like those of any other revision.
	earlier, _ = c.Revisions.Commit(lockedAt(change.Before))
	later, _ = c.Revisions.Commit(lockedAt(change.After))
	return earlier, later
}

func lockedAt(object *expand.Object) (commit string) {
	if p := object.Placement; p.Locked != nil && p.Repo == nil {
		return p.Locked.Commit
	}
	return ""
}

func (c *Comparison) readSide(at state, object *expand.Object, release revisions.Revision) *side {
	if object == nil {
		return nil
	}
	s, standsFor := &side{app: checkout.WorkloadApp(*object), renderer: at.renderer, files: at.files}, at.IsAt
	if release.Files != nil {
		s.files, standsFor = release.Files, func(revision string) bool { return revision == release.Commit }
	}
	s.inputs, s.unreadable = c.inputsOf(s.app, s.files, standsFor)
	return s
}

// inputsOf takes some files for the config repo at the revisions that they stand for, and passes over all others.
func (c *Comparison) inputsOf(
	app workload.App, files *repofs.FS, standsFor func(revision string) bool,
) (inputs.Set, error) {
	return c.Reader.In(app.Application, func(source *argo.Source) (*repofs.FS, error) {
		if source.IsGit() && repourl.Same(source.RepoURL().Str(), c.head.URL) &&
			standsFor(source.TargetRevision().Str()) {
			return files, nil
		}
		return nil, nil
	})
}

// rendersAlike reports whether both sides must give the same objects, apart from random output. Rendering is the last
// word, so even a touched file that is taken not to count is a reason for it.
func (c *Comparison) rendersAlike(s *subject) bool {
	return s.before != nil && s.after != nil && s.before.settings() == s.after.settings() &&
		s.before.unreadable == nil && s.after.unreadable == nil && s.before.inputs.Digest == s.after.inputs.Digest &&
		!slices.ContainsFunc(s.after.inputs.Paths(), c.isTouched)
}

// settings is all that decides an Application's objects, besides files.
func (s *side) settings() string {
	spec := s.app.Spec()
	return fmt.Sprintf("%q %q %q %#v %t %s", s.app.Metadata().Name().Str(), spec.Project().Str(),
		spec.Destination().Namespace().Str(), s.app.Cluster, spec.Sources().Len() > 0,
		jsondoc.NewList(spec.AllSources()...).Node().JSON())
}

// isTouched reports whether git sees a difference at or below a path.
func (c *Comparison) isTouched(name string) bool {
	_, found := slices.BinarySearch(c.touched, name)
	i, _ := slices.BinarySearch(c.touched, name+"/")
	return found || name == "." && len(c.touched) > 0 || i < len(c.touched) && repotree.Within(c.touched[i], name)
}

func (s *subject) markChanged() {
	if s.Action == compare.Unchanged {
		s.Action = compare.Changed
	}
}

// AddWorkloads renders the Applications whose inputs differ, jobs at a time, and compares their objects.
func (c *Comparison) AddWorkloads(ctx context.Context, jobs int, progress func(done, total int)) error {
	c.read()
	var pending []*subject
	for _, s := range c.subjects {
		if !c.rendersAlike(s) {
			pending = append(pending, s)
		} else if s.Action != compare.Unchanged {
			s.Workloads = &compare.Workloads{Resources: []compare.Resource{}}
		}
	}
	progress(0, len(pending))
	faults := brought{rendered: map[*subject]bool{}}
	compareOne := func(ctx context.Context, i int) *compare.Workloads { return pending[i].compareWorkloads(ctx) }
	for i, w := range parallel.Ordered(ctx, len(pending), jobs, compareOne) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		s := pending[i]
		if s.Workloads = w; len(w.Resources)+len(s.Effects) > 0 || w.Error+w.BaseError != "" {
			s.markChanged()
		}
		faults.add(s)
		s.outcome.Resources = nil
		progress(i+1, len(pending))
	}
	c.brought = faults.finish(ctx, c)
	c.report.DeleteWithNamespaces()
	return ctx.Err()
}

// Findings repeats for the log what a report in a file would hide, and adds the warnings of rendering.
func (c *Comparison) Findings() (findings diag.List) {
	for _, s := range c.subjects {
		if s.After != nil && s.Action != compare.Unchanged {
			checkout.AddRenderFindings(&findings, *s.After, s.outcome)
		}
	}
	return append(findings, c.brought...)
}

func (s *side) render(ctx context.Context) workload.Result {
	if s == nil {
		return workload.Result{}
	}
	return s.renderer.Render(ctx, s.app)
}
