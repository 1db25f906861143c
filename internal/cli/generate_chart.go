package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/decoded"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/sidecar"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/diskfs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// generateChart renders a chart whose values are at another revision of its repo. The revision that the
// Application follows is the working directory, and the other is read from .git. Nothing is written to disk.
func (c *console) generateChart(ctx context.Context, call *sidecar.Call) error {
	root, err := diskfs.Open(call.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Stat(".git/HEAD"); err != nil || call.Subtree != "." {
		return errors.New("Argo CD sent the repo without .git, which this Application needs for its second revision; " + //nolint:staticcheck // a proper noun
			"check the repo-server's --plugin-tar-exclude and --plugin-use-manifest-generate-paths")
	}
	session := newWorkloadSession(ctx, workload.Options{Options: fetch.Options{Checkouts: map[string]*gitrepo.Repo{call.RepoURL: {Dir: call.Dir}}}})
	defer session.Close()
	config := workload.ConfigRepo{Files: root, URL: call.RepoURL, Revision: call.Revision, Commit: os.Getenv("ARGOCD_APP_REVISION")}
	result := session.Renderer(config).Render(ctx, chartApp(call))
	switch {
	case errors.Is(result.Err, gitrepo.ErrUnknownRevision):
		return fmt.Errorf("%w in Argo CD's clone; push the tag and then a commit, and do not set a depth for this repo", result.Err)
	case result.Err != nil:
		return errors.New(oneLine(result.Err))
	case len(result.NotRendered) > 0: // Argo CD would prune what is left out
		return fmt.Errorf("cannot render %s", result.NotRendered[0])
	}
	var all bytes.Buffer
	for _, resource := range result.Resources {
		if err := json.NewEncoder(&all).Encode(resource); err != nil {
			return err
		}
	}
	_, err = all.WriteTo(c.stdout)
	return err
}

// chartApp rebuilds the Application that Argo CD is asking about.
func chartApp(call *sidecar.Call) workload.App {
	sources := decoded.PluginParameter{Name: names.SourcesParameter, String: call.Parameter(names.SourcesParameter).String}
	return workload.App{
		Application: &decoded.Application{
			Metadata: decoded.Metadata{Name: call.Name},
			Spec: decoded.Spec{
				Project:     os.Getenv("ARGOCD_APP_PROJECT_NAME"),
				Destination: decoded.Destination{Namespace: call.Namespace},
				Source: &decoded.Source{
					RepoURL: call.RepoURL, TargetRevision: call.Revision, Path: ".",
					Plugin: &decoded.Plugin{Name: names.Plugin, Parameters: []decoded.PluginParameter{sources}},
				},
			},
		},
		KubeVersion: os.Getenv("KUBE_VERSION"),
		APIVersions: strings.FieldsFunc(os.Getenv("KUBE_API_VERSIONS"), func(r rune) bool { return r == ',' }),
	}
}
