package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer/manifest"
)

func newImportCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import PATH… --out DIR",
		Short: "Turn existing Applications and ApplicationSets into app files",
		Long: `Read Applications, ApplicationSets and cluster Secrets from files, from folders, or from standard
input ("-"), and write one app file for each app. Names, release names, destinations and finalizers stay.

Each file is rendered and compared with the input first. What does not come back equal is reported
and the exit status is 1; the rest is still written. With --zone, all of the input is of that zone.`,
		Example: `  kubectl get applications -n argocd -o yaml | argocd-fanout import - --out apps
  argocd-fanout import argocd/applicationsets cluster-secrets.yaml --out apps`,
		Args: cobra.MinimumNArgs(1),
	}
	out := cmd.Flags().String("out", "", "The `DIR` in the config repo to write to.")
	force := cmd.Flags().Bool("force", false, "Replace app files that are there already.")
	_ = cmd.MarkFlagDirname("out") // the flag exists
	flags := addRepoFlags(cmd, "app", "cluster", "selector", "team", "kinds", "vars", "allow-empty",
		"allow-projects", "allow-clusters", "allow-namespaces", "allow-repos", "allow-names")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *out == "" {
			return usagef("--out must name the folder to write to")
		}
		input, err := c.readManifests(paths)
		if err != nil {
			return err
		}
		if _, err := os.Stat(*out); errors.Is(err, fs.ErrNotExist) {
			if err := os.MkdirAll(*out, 0o777); err != nil {
				return err
			}
			defer os.Remove(*out) // succeeds only if nothing was written
		}
		repo, err := flags.open(cmd.Context(), *out)
		if err != nil {
			return err
		}
		defer repo.close()
		if repo.findings.HasErrors() {
			return c.report(repo.findings, false)
		}
		return c.importInto(repo, input, *out, *force)
	}
	return cmd
}

func (c *console) readManifests(paths []string) (*manifest.Input, error) {
	input := &manifest.Input{}
	for _, path := range paths {
		if path != "-" {
			input.AddPath(path)
			continue
		}
		data, err := io.ReadAll(c.stdin)
		if err != nil {
			return nil, fmt.Errorf("cannot read standard input: %w", err)
		}
		input.Add("stdin", data)
	}
	return input, nil
}

func (c *console) importInto(repo *checkout, input *manifest.Input, out string, force bool) error {
	// A root's own folder, which --root would give, is not where the user asked to write.
	folder, err := realFolder(out)
	if err == nil {
		folder, err = filepath.Rel(repo.dir, folder)
	}
	if err != nil {
		return err
	}
	target := importer.Target{Repo: repo.fsys, Root: repo.opts, Overwrite: force}
	target.Root.Dir = filepath.ToSlash(folder)
	result := importer.Import(input, target)
	for _, file := range result.Files {
		if err := file.Write(repo.fsys.Root()); err != nil {
			return err
		}
		below, _ := filepath.Rel(folder, filepath.FromSlash(file.Path)) // both are relative, and one is below the other
		fmt.Fprintln(c.stdout, diag.Printable(file.Describe(filepath.Join(out, below))))
	}
	fmt.Fprintln(c.stdout, result.Summary())
	return c.report(append(repo.findings, result.Findings...), repo.opts.Strict)
}
