package sidecar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/diskfs"
)

// errFindings says that the findings hold the reason for a failure.
var errFindings = errors.New("the files have errors")

// Generate answers one call of the plugin. It writes everything or nothing.
func Generate(ctx context.Context, out io.Writer) (findings diag.List, failed bool) {
	err := generate(ctx, out, &findings)
	if err != nil && !errors.Is(err, errFindings) {
		// As a finding it is cut to size, like all that Argo CD copies into a status.
		findings.Add(diag.PluginFailed, diag.Pos{}, "%v", err).
			WithHint("`argocd-fanout validate --workloads` on a checkout shows more")
	}
	return findings, err != nil
}

func generate(ctx context.Context, out io.Writer, findings *diag.List) error {
	workDir, err := os.Getwd()
	if err != nil {
		return err
	}
	call, err := Read(os.Getenv, workDir)
	if err != nil {
		return err
	}
	if manifests := call.Parameter(names.ManifestsParameter); manifests != nil && len(call.Parameters) == 1 {
		return writeManifests(out, manifests.Array)
	}
	isForRoot := func(p params.Value) bool {
		return p.Name != names.SourcesParameter && p.Name != names.VersionParameter
	}
	if call.Parameter(names.SourcesParameter) != nil && !slices.ContainsFunc(call.Parameters, isForRoot) {
		return call.writeChart(ctx, out)
	}
	return call.writeApplications(ctx, out, findings)
}

func (c *Call) writeApplications(ctx context.Context, out io.Writer, findings *diag.List) error {
	opts := c.Options(findings)
	opts.Subtree = c.Subtree
	root, err := diskfs.Open(c.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	result, err := expand.RunContext(ctx, root, opts, expand.Scope{OnlyEnabled: true, MaxOutputBytes: MaxOutputBytes})
	if err != nil {
		return err
	}
	result.AddFindings(*findings)
	if *findings = result.Findings; result.Failed() {
		return errFindings
	}
	for i, object := range result.Objects {
		result.Objects[i].JSON = object.ForRoot()
	}
	return expand.WriteJSON(out, result.Objects)
}

// writeManifests prints the objects that an environment's Application carries.
func writeManifests(out io.Writer, manifests []string) error {
	if len(manifests) == 0 {
		return fmt.Errorf("the parameter %q must be an array of JSON objects", names.ManifestsParameter)
	}
	var all strings.Builder
	for i, manifest := range manifests {
		object, err := argo.Parse([]byte(manifest)) // every kind has the key "kind"
		if err != nil || object.KindName() == nil {
			return fmt.Errorf("item %d of the parameter %q is not a Kubernetes object in JSON", i+1,
				names.ManifestsParameter)
		}
		all.WriteString(object.Node().JSON() + "\n")
	}
	_, err := fmt.Fprint(out, all.String())
	return err
}
