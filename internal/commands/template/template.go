// Package template prints the workloads that a checkout's Applications deploy.
package template

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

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
	session, err := repo.Session(ctx, *r.Fetching)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	result, err := repo.ExpandSound(ctx, expand.Scope{OnlyEnabled: true})
	if err != nil {
		return nil, err
	}
	if result.AddFindings(result.SetAside); result.Failed() {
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
	for i, rendered := range session.Renderer(repo.ConfigRepo(ctx)).RenderAllAsYAML(ctx, apps) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		checkout.AddRenderFindings(&findings, applications[i], rendered)
		if rendered.Err == nil { // an empty file would read as an Application without objects
			if err := r.write(applications[i].Name, rendered); err != nil {
				return nil, err
			}
		}
		r.Progress(i+1, len(apps))
	}
	return findings.Sorted(), nil
}

func (r Request) write(name string, rendered workload.Result) error {
	text := fmt.Appendf(nil, "---\n# Application: %s\n", name)
	for _, what := range rendered.NotRendered {
		text = fmt.Appendf(text, "# Not rendered: %s\n", words.Printable(what))
	}
	text = append(text, bytes.Join(rendered.Documents, []byte("---\n"))...)
	if r.OutDir != "" {
		return maybe.WriteFile(filepath.Join(r.OutDir, name+".yaml"), text, 0o644)
	}
	_, err := r.Out.Write(text)
	return err
}
