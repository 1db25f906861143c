package sidecar

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/diskfs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// writeChart renders a chart whose values are at another revision of its repo. The revision that the
// Application follows is the working directory, and the other is read from .git. Nothing is written to disk.
func (c *Call) writeChart(ctx context.Context, out io.Writer) error {
	root, err := diskfs.Open(c.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Stat(".git/HEAD"); err != nil || c.Subtree != "." {
		return errors.New("Argo CD sent the repo without .git, which this Application needs for its second revision; " + //nolint:staticcheck // a proper noun
			"check the repo-server's --plugin-tar-exclude and --plugin-use-manifest-generate-paths")
	}
	clone := map[string]*gitrepo.Repo{c.RepoURL: {Dir: c.Dir}}
	session := checkout.NewSession(ctx, workload.Options{Options: fetch.Options{Checkouts: clone}})
	defer session.Close()
	config := workload.ConfigRepo{Files: root, URL: c.RepoURL, Revision: c.Revision,
		Commit: os.Getenv("ARGOCD_APP_REVISION")}
	result := session.Renderer(config).Render(ctx, c.chartApp())
	switch {
	case errors.Is(result.Err, gitrepo.ErrUnknownRevision):
		return fmt.Errorf("%w in Argo CD's clone; push the tag and then a commit, and do not set a depth for this repo",
			result.Err)
	case result.Err != nil:
		return errors.New(diag.OneLine(result.Err))
	case len(result.NotRendered) > 0: // Argo CD would prune what is left out
		return fmt.Errorf("cannot render %s", result.NotRendered[0])
	}
	var all bytes.Buffer
	for _, resource := range result.Resources {
		if err := json.NewEncoder(&all).Encode(resource); err != nil {
			return err
		}
	}
	_, err = all.WriteTo(out)
	return err
}

// chartApp rebuilds the Application that Argo CD is asking about.
func (c *Call) chartApp() workload.App {
	parameters, _ := json.Marshal(c.Parameters) // they were decoded from JSON
	listed, _ := jsondoc.FromJSON(parameters)
	application := jsondoc.NewObject(
		jsondoc.O("metadata", jsondoc.T("name", c.Name)),
		jsondoc.O("spec",
			jsondoc.T("project", os.Getenv("ARGOCD_APP_PROJECT_NAME")),
			jsondoc.O("destination", jsondoc.T("namespace", c.Namespace)),
			jsondoc.O("source", jsondoc.T("repoURL", c.RepoURL), jsondoc.T("targetRevision", c.Revision),
				jsondoc.T("path", "."),
				jsondoc.O("plugin", jsondoc.T("name", names.Plugin), jsondoc.M("parameters", listed))),
		),
	)
	return workload.App{
		Application: (*argo.Application)(application),
		Cluster: workload.Cluster{
			KubeVersion:  os.Getenv("KUBE_VERSION"),
			APIVersions:  strings.FieldsFunc(os.Getenv("KUBE_API_VERSIONS"), func(r rune) bool { return r == ',' }),
			ListsAllAPIs: true,
		},
	}
}
