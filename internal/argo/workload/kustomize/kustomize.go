// Package kustomize builds a kustomization as Argo CD does, without touching the disk or running a program.
package kustomize

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/helm"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Environment is what a build needs besides its source.
type Environment struct {
	Fetcher fetch.Fetcher
	ArgoCD  argo.Settings
	// The rest is for helmCharts. AllowHelm is asked before each.
	AllowHelm   func() error
	Charts      *helm.Charts
	KubeVersion string
	APIVersions []string
}

func (e Environment) buildOptions() BuildOptions { return BuildOptions(e.ArgoCD.KustomizeBuildOptions) }

// Render builds the kustomization in dir with a source's options, whose variables are already expanded.
// It is for a worker: Kustomize keeps its OpenAPI schema and finds its HTTP transport in global variables.
func Render(env Environment, files *repofs.FS, dir string, options *argo.Kustomize) ([]manifest.Resource, error) {
	dir, _, err := files.RealPath(dir)
	if err != nil {
		return nil, err
	}
	disk := newVirtualDisk(env, files)
	disk.top = path.Join(ownMount, dir)
	disk.editTop = func(k *types.Kustomization) error { return edit(k, options, files, dir) }
	http.DefaultTransport = disk

	settings := krusty.MakeDefaultOptions() // no plugins, and no helm program
	settings.Reorder = krusty.ReorderOptionUnspecified
	if env.buildOptions().readAnywhere() {
		settings.LoadRestrictions = types.LoadRestrictionsNone // the disk still holds only repos
	}
	built, err := krusty.MakeKustomizer(settings).Run(disk, disk.top)
	if disk.setsSchema {
		openapi.ResetOpenAPI()
	}
	if disk.failure != nil {
		return nil, disk.failure // Kustomize reports a kustomization that it cannot read as absent
	} else if err != nil {
		return nil, explain(err)
	}
	resources := make([]manifest.Resource, built.Size())
	for i, resource := range built.Resources() {
		data, err := resource.MarshalJSON()
		if err == nil {
			resources[i], err = manifest.FromJSON(data)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", resource.CurId(), err)
		}
	}
	return resources, nil
}

func explain(err error) error {
	text := strings.NewReplacer(ownMount+"/", "", ownMount, ".").Replace(err.Error())
	switch {
	case strings.Contains(text, "must specify --enable-helm"):
		return &manifest.Unsupported{What: "a kustomization with a HelmChartInflationGenerator"}
	case strings.Contains(text, "external plugins disabled"):
		return &manifest.Unsupported{What: "a kustomization with a plugin"}
	case strings.Contains(text, "is not in or below"):
		text += "; " + restrictorHint
	}
	return errors.New("kustomize: " + text)
}

const restrictorHint = "if Argo CD has another --load-restrictor, say so in the fleet's argocd.kustomizeBuildOptions"
