package cli

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

func newTemplateCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "template [DIR]",
		Short: "Print the workloads that the Applications deploy",
		Long: `Render each Application's charts, kustomizations and manifests as Argo CD would, with no cluster.
An Application that fails is reported after the others are printed, and the exit status is 1.`,
		Example: `  argocd-fanout template --app events --cluster staging
  argocd-fanout template apps --out rendered
  argocd-fanout template --offline --repo-map https://charts.example.com=../charts`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolders,
	}
	out := cmd.Flags().String("out", "", "Write NAME.yaml for each Application into `DIR`, not to stdout.")
	flags := addRepoFlags(cmd)
	fetching := addWorkloadFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		repo, err := flags.open(cmd.Context(), optionalArg(args, 0))
		if err != nil {
			return err
		}
		defer repo.close()
		session, err := fetching.session(cmd.Context(), repo)
		if err != nil {
			return err
		}
		defer session.Close()
		result := repo.run(expand.Scope{})
		if !result.Failed() {
			findings, err := c.template(cmd.Context(), session.Renderer(repo.configRepo(cmd.Context())), result.Objects, *out)
			if err != nil {
				return err
			}
			result.AddFindings(findings)
		}
		return c.report(result.Findings, repo.opts.Strict)
	}
	return cmd
}

func (c *console) template(ctx context.Context, renderer *workload.Renderer, objects []expand.Object, outDir string) (diag.List, error) {
	applications, apps, err := workloadApps(objects)
	if err == nil && outDir != "" {
		err = os.MkdirAll(outDir, 0o755)
	}
	if err != nil {
		return nil, err
	}
	var findings diag.List
	progress := c.startProgress(len(apps))
	defer progress.clear()
	for i, rendered := range workload.RenderAllAs(ctx, renderer, apps, encodeWorkloads) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		addWorkloadFindings(&findings, applications[i], rendered.Result)
		progress.clear()
		if rendered.Err == nil { // an empty file would read as an Application without objects
			if err := c.writeWorkloads(applications[i].Name, rendered, outDir); err != nil {
				return nil, err
			}
		}
		progress.show(i + 1)
	}
	return findings, nil
}

// encodedWorkloads is a result whose resources have become YAML documents.
type encodedWorkloads struct {
	workload.Result
	documents []byte
}

func encodeWorkloads(result workload.Result) encodedWorkloads {
	var documents [][]byte
	for _, resource := range result.Resources {
		document, err := resource.YAML()
		if err != nil {
			return encodedWorkloads{Result: workload.Result{Err: err}}
		}
		documents = append(documents, document)
	}
	result.Resources = nil
	return encodedWorkloads{result, bytes.Join(documents, []byte("---\n"))}
}

func (c *console) writeWorkloads(name string, rendered encodedWorkloads, outDir string) error {
	text := fmt.Appendf(nil, "---\n# Application: %s\n", name)
	for _, what := range rendered.NotRendered {
		text = fmt.Appendf(text, "# Not rendered: %s\n", diag.Printable(what))
	}
	text = append(text, rendered.documents...)
	if outDir != "" {
		return maybe.WriteFile(filepath.Join(outDir, name+".yaml"), text, 0o644)
	}
	_, err := c.stdout.Write(text)
	return err
}
