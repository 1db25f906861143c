// Package template prints the workloads that a checkout's Applications deploy.
package template

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/google/renameio/v2/maybe"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	words "github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Request says how to render, and where the workloads go: into a file each in OutDir if that is set, else to Out.
type Request struct {
	Out      io.Writer
	OutDir   string
	Fetching *checkout.Fetching
	Progress checkout.Progress
}

// Run writes the workloads of each Application that renders. The findings name those that do not.
func Run(ctx context.Context, repo *checkout.Checkout, r Request) (diag.List, error) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400) // this keeps little and throws away much
	}
	session, err := repo.Session(ctx, *r.Fetching)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	result, err := repo.Expand(ctx, expand.Scope{OnlyEnabled: true})
	if err != nil {
		return nil, err
	}
	if result.Failed() {
		return result.Findings, nil
	}
	applications, apps := checkout.Applications(result.Objects)
	if r.OutDir != "" {
		if err := os.MkdirAll(r.OutDir, 0o755); err != nil {
			return nil, err
		}
	}
	findings := result.Findings
	r.Progress(0, len(apps))
	for i, rendered := range workload.RenderAllAs(ctx, session.Renderer(repo.ConfigRepo(ctx)), apps, encodeWorkloads) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		checkout.AddRenderFindings(&findings, applications[i], rendered.Result)
		if rendered.Err == nil { // an empty file would read as an Application without objects
			if err := r.write(applications[i].Name, rendered); err != nil {
				return nil, err
			}
		}
		r.Progress(i+1, len(apps))
	}
	return findings.Sorted(), nil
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

func (r Request) write(name string, rendered encodedWorkloads) error {
	text := fmt.Appendf(nil, "---\n# Application: %s\n", name)
	for _, what := range rendered.NotRendered {
		text = fmt.Appendf(text, "# Not rendered: %s\n", words.Printable(what))
	}
	text = append(text, rendered.documents...)
	if r.OutDir != "" {
		return maybe.WriteFile(filepath.Join(r.OutDir, name+".yaml"), text, 0o644)
	}
	_, err := r.Out.Write(text)
	return err
}
