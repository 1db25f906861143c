package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// Run plans an edit of a checkout and, unless dryRun, writes it.
// If another process gets in between, it starts again from what that one wrote.
func Run(ctx context.Context, c *checkout.Checkout, e Edit, dryRun bool) (*Outcome, error) {
	const tries, pause = 30, 100 * time.Millisecond
	for try := 1; ; try++ {
		outcome, err := planOn(ctx, c, e)
		if err == nil && !dryRun {
			err = Write(c.Dir, outcome.Files)
		}
		if err == nil {
			outcome.notePinnedFaults(ctx, c)
		}
		if !errors.Is(err, ErrBusy) || try == tries {
			return outcome, err
		}
		time.Sleep(rand.N(pause))
	}
}

func planOn(ctx context.Context, c *checkout.Checkout, e Edit) (*Outcome, error) {
	if c.Findings.Fails(c.Options.Strict) {
		return nil, &Refusal{Message: "the flags cannot be used", Findings: c.Findings}
	}
	ctx, stopGit := context.WithCancel(ctx)
	defer stopGit()
	repo := Repo{FS: c.Files, Options: c.Options}
	if c.Git != nil {
		repo.Committed = func() (fs.FS, error) { return lastCommit(ctx, c) }
	}
	outcome, err := Plan(repo, e)
	if refusal, is := errors.AsType[*Refusal](err); is && len(refusal.Findings) > 0 {
		refusal.Findings = append(refusal.Findings, c.Findings...).Sorted()
	}
	return outcome, cmp.Or(ctx.Err(), err)
}

// lastCommit is nil before the first commit.
func lastCommit(ctx context.Context, c *checkout.Checkout) (fs.FS, error) {
	files, err := c.At(ctx, "HEAD")
	if err != nil && !errors.Is(err, gitrepo.ErrUnknownRevision) {
		return nil, fmt.Errorf("cannot compare with the last commit (--force goes without): %w", err)
	}
	return files, nil
}

// notePinnedFaults does not refuse: the tag that an edit names may be made next.
func (o *Outcome) notePinnedFaults(ctx context.Context, c *checkout.Checkout) {
	findings, _ := c.PinnedFindings(ctx, o.Objects) // validate reports what cannot be decoded
	for _, f := range findings {
		o.Notes = append(o.Notes, fmt.Sprintf("Argo CD cannot render this as it stands: %s; %s", f.Message, f.Hint))
	}
}
