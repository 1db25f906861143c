package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/sidecar"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/diskfs"
)

func newGenerateCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "generate",
		Short: "Run as Argo CD's plugin",
		Long: `The sidecar's entry: render -o json, set up from the environment that Argo CD gives a plugin.
It prints everything or nothing, and needs neither git nor a .git folder to expand app files.`,
		Example: `  cd apps && ARGOCD_APP_SOURCE_PATH=apps ARGOCD_APP_SOURCE_TARGET_REVISION=main \
    ARGOCD_APP_SOURCE_REPO_URL=https://git.example.com/config.git argocd-fanout generate`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var findings diag.List
			err := c.generate(cmd.Context(), &findings)
			if _, reported := errors.AsType[exitStatus](err); err != nil && !reported {
				// As a finding it is cut to size, like all that Argo CD copies into a status.
				findings.Add(diag.PluginFailed, diag.Pos{}, "%v", err).WithHint("`argocd-fanout validate --workloads` on a checkout shows more")
			}
			fmt.Fprint(c.stderr, findings.TextWithin(sidecar.MaxStderrBytes))
			if err != nil {
				fmt.Fprintln(c.stderr, failureLine(findings))
				return statusFailed
			}
			return nil
		},
	}
}

func (c *console) generate(ctx context.Context, findings *diag.List) error {
	workDir, err := os.Getwd()
	if err != nil {
		return err
	}
	call, err := sidecar.Read(os.Getenv, workDir)
	if err != nil {
		return err
	}
	if manifests := call.Parameter(names.ManifestsParameter); manifests != nil && len(call.Parameters) == 1 {
		return c.generateManifests(manifests.Array)
	}
	if call.Parameter(names.SourcesParameter) != nil && len(call.Parameters) == 1 {
		return c.generateChart(ctx, call)
	}
	return c.generateApplications(call, findings)
}

func (c *console) generateApplications(call *sidecar.Call, findings *diag.List) error {
	opts := call.Options(findings)
	opts.Subtree = call.Subtree
	root, err := diskfs.Open(call.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	result := expand.Run(root, opts, expand.Scope{MaxOutputBytes: sidecar.MaxOutputBytes})
	result.AddFindings(*findings)
	if *findings = result.Findings; result.Failed() {
		return statusFailed
	}
	return expand.WriteJSON(c.stdout, result.Objects)
}

// generateManifests prints the objects that an environment's Application carries.
func (c *console) generateManifests(manifests []string) error {
	if len(manifests) == 0 {
		return fmt.Errorf("the parameter %q must be an array of JSON objects", names.ManifestsParameter)
	}
	var all strings.Builder
	for i, manifest := range manifests {
		object, err := jsondoc.FromJSON([]byte(manifest))
		if err != nil || object.Get("kind") == nil {
			return fmt.Errorf("item %d of the parameter %q is not a Kubernetes object in JSON", i+1, names.ManifestsParameter)
		}
		all.WriteString(object.JSON() + "\n")
	}
	_, err := fmt.Fprint(c.stdout, all.String())
	return err
}
