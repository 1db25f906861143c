package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// editFlags are those of every command that changes files.
type editFlags struct {
	dir    string
	dryRun bool
	format *choice
	repo   *repoFlags
}

// addEditFlags comes after a command's own flags, which win over a plugin parameter of the same name.
func addEditFlags(cmd *cobra.Command) *editFlags {
	f := &editFlags{}
	cmd.Flags().StringVarP(&f.dir, "directory", "C", "", "Run as if started in `DIR`.")
	_ = cmd.MarkFlagDirname("directory") // the flag exists
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "Check the edit and show its effect, but write nothing.")
	f.format = addChoice(cmd, "output", "o", "Output format.", "text", "json")
	except := []string{"app", "cluster", "selector", "zone", "kinds", "allow-empty"}
	for _, name := range []string{"fleet", "namespace"} {
		if cmd.Flags().Lookup(name) != nil {
			except = append(except, name)
		}
	}
	f.repo = addRepoFlags(cmd, except...)
	return f
}

// open is the checkout as seen from -C, with that folder's path from the repo's root.
func (f *editFlags) open(ctx context.Context) (*checkout, string, error) {
	flags := *f.repo
	if flags.rootFile != "" && !filepath.IsAbs(flags.rootFile) {
		flags.rootFile = filepath.Join(f.dir, flags.rootFile)
	}
	start, err := realFolder(cmp.Or(f.dir, "."))
	if err != nil {
		return nil, "", err
	}
	repo, err := flags.open(ctx, f.dir)
	if err != nil {
		return nil, "", err
	}
	here, _ := filepath.Rel(repo.dir, start) // the one holds the other
	return repo, filepath.ToSlash(here), nil
}

// editReport is the JSON of an edit, made or refused.
type editReport struct {
	Changed  bool          `json:"changed"`
	DryRun   bool          `json:"dryRun"`
	Refused  string        `json:"refused,omitempty"`
	Hint     string        `json:"hint,omitempty"`
	UsedBy   []edit.Use    `json:"usedBy,omitempty"`
	Files    []edit.File   `json:"files"`
	Effect   *diff.Report  `json:"effect,omitempty"`
	Notes    []string      `json:"notes,omitempty"`
	Findings []diag.Record `json:"findings"`
}

// runEdit makes the edit that build gives for the starting folder, and reports it.
func (c *console) runEdit(cmd *cobra.Command, f *editFlags, build func(here string) edit.Edit) error {
	if err := checkTypedText(cmd); err != nil {
		return err
	}
	repo, here, err := f.open(cmd.Context())
	if err != nil {
		return err
	}
	defer repo.close()
	outcome, err := repo.edit(cmd.Context(), build(here), f.dryRun)
	if refusal, is := errors.AsType[*edit.Refusal](err); is {
		return c.reportRefusal(refusal, f)
	} else if err != nil {
		return err
	}
	repo.notePinnedFaults(cmd.Context(), outcome)
	if f.format.value == "json" {
		return diag.WriteIndented(c.stdout, editReport{Changed: len(outcome.Files) > 0, DryRun: f.dryRun,
			Files: outcome.Files, Effect: outcome.Effect, Notes: outcome.Notes, Findings: outcome.Findings.Records()})
	}
	c.reportOutcome(outcome, f.dryRun)
	return nil
}

// edit plans and writes. If another process gets in between, it starts again from what that one wrote.
func (c *checkout) edit(ctx context.Context, e edit.Edit, dryRun bool) (*edit.Outcome, error) {
	const tries, pause = 30, 100 * time.Millisecond
	if c.findings.Fails(c.opts.Strict) {
		return nil, &edit.Refusal{Message: "the flags cannot be used", Findings: c.findings}
	}
	ctx, stopGit := context.WithCancel(ctx)
	defer stopGit()
	repo := edit.Repo{FS: c.fsys, Options: c.opts}
	if c.inGit {
		repo.Committed = func() (fs.FS, error) { return c.lastCommit(ctx) }
	}
	for try := 1; ; try++ {
		outcome, err := edit.Plan(repo, e)
		if refusal, is := errors.AsType[*edit.Refusal](err); is && len(refusal.Findings) > 0 {
			refusal.Findings = append(refusal.Findings, c.findings...).Sorted()
		}
		if err = cmp.Or(err, ctx.Err()); err != nil || dryRun {
			return outcome, err
		}
		if err = edit.Write(c.dir, outcome.Files); !errors.Is(err, edit.ErrBusy) || try == tries {
			return outcome, err
		}
		time.Sleep(rand.N(pause))
	}
}

// notePinnedFaults does not refuse: the tag that an edit names may be made next.
func (c *checkout) notePinnedFaults(ctx context.Context, outcome *edit.Outcome) {
	if !c.inGit {
		return
	}
	findings, _ := pinnedFindings(ctx, c, outcome.Objects) // validate reports what cannot be decoded
	for _, f := range findings {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("Argo CD cannot render this as it stands: %s; %s", f.Message, f.Hint))
	}
}

// lastCommit is nil before the first commit. It can be read until ctx ends.
func (c *checkout) lastCommit(ctx context.Context) (fs.FS, error) {
	tree, err := (&gitrepo.Repo{Dir: c.dir}).Tree(ctx, "HEAD")
	if errors.Is(err, gitrepo.ErrUnknownRevision) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot compare with the last commit (--force goes without): %w", err)
	}
	context.AfterFunc(ctx, func() { _ = tree.Close() })
	return tree, nil
}

func (c *console) reportOutcome(outcome *edit.Outcome, dryRun bool) {
	fmt.Fprint(c.stderr, outcome.Findings.Text(wantsColour(c.stderr)))
	for _, file := range outcome.Files {
		verbs := map[bool][2]string{false: {"Edited", "Created"}, true: {"Would edit", "Would create"}}[dryRun]
		verb := verbs[0]
		if file.Created {
			verb = verbs[1]
		}
		fmt.Fprintln(c.stdout, verb, diag.Printable(file.Path))
	}
	switch {
	case len(outcome.Files) == 0:
		fmt.Fprintln(c.stdout, "Nothing to change")
	case len(outcome.Effect.Changes()) == 0 && len(outcome.Effect.Notices) == 0:
		fmt.Fprintln(c.stdout, "No Application changes")
	default:
		fmt.Fprint(c.stdout, outcome.Effect.Text(wantsColour(c.stdout)))
	}
	for _, note := range outcome.Notes {
		fmt.Fprintln(c.stdout, "note:", diag.Printable(note))
	}
}

func (c *console) reportRefusal(r *edit.Refusal, f *editFlags) error {
	message, hint := repourl.Redact(r.Message), repourl.Redact(r.Hint)
	fmt.Fprint(c.stderr, r.Findings.Text(wantsColour(c.stderr)))
	fmt.Fprintln(c.stderr, "refused:", diag.Printable(message))
	if hint != "" {
		fmt.Fprintln(c.stderr, "  hint:", diag.Printable(hint))
	}
	fmt.Fprintln(c.stderr, "Nothing was written.")
	if f.format.value == "json" {
		_ = diag.WriteIndented(c.stdout, editReport{DryRun: f.dryRun, Refused: message, Hint: hint, UsedBy: r.UsedBy, // Main reports a failed write
			Files: []edit.File{}, Findings: r.Findings.Records()})
	}
	return statusFailed
}
