// Package rendered adds to a report what lies below the Applications: the files that they read, and the objects that
// they render to.
package rendered

import (
	"context"
	"io/fs"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Comparison holds the inputs of a report's Applications.
type Comparison struct {
	report     *compare.Report
	session    *workload.Session
	base, head workload.ConfigRepo
	subjects   []*subject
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

type side struct {
	app         workload.App
	renderer    *workload.Renderer
	fingerprint string
	inputs      []workload.Input
}

// New reads the inputs, on both sides, of each Application that has changed or whose files may have.
// It fetches and renders nothing.
func New(report *compare.Report, session *workload.Session, baseFiles fs.FS, head workload.ConfigRepo,
	mayDiffer func(*expand.Object) bool) *Comparison {
	// Both sides have one commit, or whatever uses $ARGOCD_APP_REVISION would differ in every change.
	c := &Comparison{report: report, session: session, base: head, head: head}
	c.base.Files = baseFiles
	before, after := session.Renderer(c.base), session.Renderer(c.head)
	for _, change := range report.With(mayDiffer) {
		if change.Kind == "Application" {
			c.subjects = append(c.subjects, &subject{Change: change})
		}
	}
	parallel.Each(len(c.subjects), func(i int) {
		s := c.subjects[i]
		s.before, s.after = readSide(before, s.Before), readSide(after, s.After)
	})
	return c
}

func readSide(renderer *workload.Renderer, object *expand.Object) *side {
	if object == nil {
		return nil
	}
	app := checkout.WorkloadApp(*object)
	fingerprint, inputs := renderer.Inputs(app)
	return &side{app: app, renderer: renderer, fingerprint: fingerprint, inputs: inputs}
}

func (s *subject) hasSameInputs() bool {
	return s.before != nil && s.after != nil && s.before.fingerprint == s.after.fingerprint
}

func (s *subject) markChanged() {
	if s.Action == compare.Unchanged {
		s.Action = compare.Changed
	}
}

// AddWorkloads renders the Applications whose inputs differ, jobs at a time, and compares their objects.
func (c *Comparison) AddWorkloads(ctx context.Context, jobs int, progress func(done, total int)) error {
	var pending []*subject
	for _, s := range c.subjects {
		if !s.hasSameInputs() {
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
