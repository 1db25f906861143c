package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
)

// Run plans an edit of a checkout and, unless dryRun, writes it.
func Run(ctx context.Context, c *checkout.Checkout, e Edit, dryRun bool) (*Outcome, error) {
	return RunIf(ctx, c, e, dryRun, func(*Outcome) error { return nil })
}

// RunIf is Run with a gate that may refuse the plan.
// Other edits of the checkout wait from the first read to the last write.
func RunIf(
	ctx context.Context, c *checkout.Checkout, e Edit, dryRun bool, gate func(*Outcome) error,
) (*Outcome, error) {
	w := &Writer{}
	if !dryRun {
		var err error
		if w, err = Lock(ctx, c); err != nil {
			return nil, err
		}
		defer w.Close()
	}
	rendered := &renewing{Edit: e}
	outcome, err := planOn(ctx, c, rendered)
	if err != nil {
		return nil, err
	}
	if err := outcome.checkPins(ctx, c, rendered.fleet == nil); err != nil {
		return nil, err
	}
	if err := outcome.checkLocksCommittable(ctx, c); err != nil {
		return nil, err
	}
	if err := gate(outcome); err != nil {
		return outcome, err
	}
	if err := cmp.Or(rendered.addFiles(ctx, c, outcome), context.Cause(ctx)); err != nil || dryRun {
		return outcome, err
	}
	if err := rendered.write(w, outcome.Files); err != nil {
		return outcome, err
	}
	outcome.stageCreated(ctx, c)
	return outcome, nil
}

// stageCreated tells git of each new lock and rendered file, or `git commit -a` would ship the edit without them.
func (o *Outcome) stageCreated(ctx context.Context, c *checkout.Checkout) {
	var paths []string
	for _, file := range o.Files {
		if file.Created && (file.Rendered || path.Base(file.Path) == names.LockFile) {
			paths = append(paths, file.Path)
		}
	}
	if c.Git == nil {
		return
	} else if err := c.Git.Add(ctx, paths); err != nil {
		o.Notes = append(o.Notes, fmt.Sprintf("WARNING: add the new files to your commit; git did not stage them: %v", err))
	}
}

func planOn(ctx context.Context, c *checkout.Checkout, e Edit) (*Outcome, error) {
	if c.Findings.Fails(c.Options.Strict) {
		return nil, &Refusal{Message: "the flags cannot be used", Findings: c.Findings}
	}
	readRepos := c.RepoReader(ctx) // what it fetches outlasts the plan
	ctx, stopGit := context.WithCancel(ctx)
	defer stopGit()
	repo := Input{FS: c.Files, Options: c.Options, ReadRepos: readRepos, Releases: releases.NewReader(ctx, c)}
	outcome, err := Plan(repo, e)
	if refusal, is := errors.AsType[*Refusal](err); is && len(refusal.Findings) > 0 {
		refusal.Findings = append(refusal.Findings, c.Findings...).Sorted()
	}
	return outcome, cmp.Or(ctx.Err(), err)
}

// checkPins refuses only under strict: the tag that an edit names may be made next.
func (o *Outcome) checkPins(ctx context.Context, c *checkout.Checkout, bySidecar bool) error {
	findings := c.RevisionFindings(ctx, o.Objects)
	if bySidecar {
		findings = append(findings, c.PinnedFindings(ctx, o.Objects)...)
	}
	if c.Options.Strict && findings.Fails(true) {
		return &Refusal{Message: "the files would not be valid with this edit", Findings: findings.Sorted()}
	}
	for _, f := range findings.Sorted() {
		if f.Code.Severity == diag.Error {
			o.Notes = append(o.Notes, fmt.Sprintf("Argo CD cannot render this as it stands: %s; %s", f.Message, f.Hint))
		} else {
			o.Findings = append(o.Findings, f)
		}
	}
	return nil
}

// checkLocksCommittable refuses a new lock that git would ignore, as by a pattern *.lock. Argo CD would never get it.
func (o *Outcome) checkLocksCommittable(ctx context.Context, c *checkout.Checkout) error {
	var locks []string
	for _, file := range o.Files {
		if file.Created && path.Base(file.Path) == names.LockFile {
			locks = append(locks, file.Path)
		}
	}
	if c.Git == nil {
		return nil
	} else if ignored := c.Git.FirstIgnored(ctx, locks); ignored != "" {
		return Refuse("git ignores %s, so it would never reach Argo CD", ignored).
			WithHint("add the line !%s to .gitignore", names.LockFile)
	}
	return nil
}
