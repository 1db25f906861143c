// Package reposerver runs Argo CD's own repo-server and cmp-server code inside the test process.
// Plain directories and the plugin need only git; Helm and Kustomize sources need those programs.
package reposerver

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v2/cmpserver"
	"github.com/argoproj/argo-cd/v2/cmpserver/plugin"
	"github.com/argoproj/argo-cd/v2/common"
	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/reposerver/apiclient"
	repocache "github.com/argoproj/argo-cd/v2/reposerver/cache"
	"github.com/argoproj/argo-cd/v2/reposerver/metrics"
	"github.com/argoproj/argo-cd/v2/reposerver/repository"
	"github.com/argoproj/argo-cd/v2/util/argo"
	"github.com/argoproj/argo-cd/v2/util/cache"
	"github.com/argoproj/argo-cd/v2/util/git"
	"github.com/sirupsen/logrus"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// Server renders Applications as Argo CD's repo-server does.
type Server struct {
	// Prepare, if set, adjusts each request: the cluster's version, a repo's credentials and so on.
	Prepare func(*apiclient.ManifestRequest)

	t        testing.TB
	generate func(context.Context, *apiclient.ManifestRequest) (*apiclient.ManifestResponse, error)
}

// New starts a repo-server with Argo CD's default settings, changed by any options.
func New(t testing.TB, options ...func(*repository.RepoServerInitConstants)) *Server {
	t.Helper()
	silence()
	settings := repository.RepoServerInitConstants{
		MaxCombinedDirectoryManifestsSize: resource.MustParse("10M"),
		HelmManifestMaxExtractedSize:      1 << 30,
		HelmRegistryMaxIndexSize:          1 << 30,
	}
	for _, option := range options {
		option(&settings)
	}
	dir := t.TempDir()
	t.Cleanup(func() { unlock(dir) })
	store := repocache.NewCache(cache.NewCache(cache.NewInMemoryCache(time.Hour)), time.Hour, time.Hour, 10*time.Second)
	service := repository.NewService(metrics.NewMetricsServer(), store, settings, argo.NewResourceTracking(), git.NoopCredsStore{}, dir)
	return &Server{t: t, generate: service.GenerateManifest}
}

// silence drops Argo CD's log. Its command runner makes a logger of its own from the environment.
func silence() {
	logrus.SetOutput(io.Discard)
	_ = os.Setenv(common.EnvLogLevel, "panic")
}

// unlock gives back the permissions that the repo-server takes from its idle clones.
func unlock(dir string) {
	clones, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, clone := range clones {
		_ = os.Chmod(clone, 0o700)
	}
}

// Manifests renders every source of an Application, with no cache and no tracking label.
func (s *Server) Manifests(app *v1alpha1.Application) ([]*unstructured.Unstructured, error) {
	s.t.Helper()
	ctx := s.t.Context()
	sources := app.Spec.GetSources()
	refs, err := argo.GetRefSources(ctx, sources, app.Spec.Project, publicRepo, nil, false)
	if err != nil {
		return nil, err
	}
	var manifests []string
	for _, source := range sources {
		request := &apiclient.ManifestRequest{
			Repo: &v1alpha1.Repository{Repo: source.RepoURL}, Revision: source.TargetRevision,
			ApplicationSource: source.DeepCopy(), HasMultipleSources: app.Spec.HasMultipleSources(), RefSources: refs,
			AppName: app.Name, Namespace: app.Spec.Destination.Namespace,
			ProjectName: app.Spec.Project, ProjectSourceRepos: []string{"*"},
			AnnotationManifestGeneratePaths: app.Annotations[v1alpha1.AnnotationKeyManifestGeneratePaths],
			NoCache:                         true, NoRevisionCache: true,
		}
		if s.Prepare != nil {
			s.Prepare(request)
		}
		response, err := s.generate(ctx, request)
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, response.Manifests...)
	}
	return fixture.Objects(s.t, strings.Join(manifests, "\n")), nil
}

func publicRepo(_ context.Context, url, _ string) (*v1alpha1.Repository, error) {
	return &v1alpha1.Repository{Repo: url}, nil
}

// StartPlugin runs a cmp-server with the project's plugin.yaml and binary, where any Server finds it.
// Argo CD takes these settings from the process's environment, so the test cannot be parallel.
func StartPlugin(t testing.TB) *plugin.PluginConfig {
	t.Helper()
	silence()
	sockets, err := os.MkdirTemp("", "cmp") // t.TempDir can exceed the length of a socket's path
	fixture.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(sockets) })
	t.Setenv(common.EnvPluginSockFilePath, sockets)
	t.Setenv(common.EnvCMPWorkDir, t.TempDir())
	t.Setenv("PATH", filepath.Dir(fixture.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))

	config, err := plugin.ReadPluginConfig(fixture.Path())
	fixture.Must(t, err)
	sidecar, err := cmpserver.NewServer(plugin.CMPServerInitConstants{PluginConfig: *config})
	fixture.Must(t, err)
	server, err := sidecar.CreateGRPC()
	fixture.Must(t, err)
	listener, err := net.Listen("unix", config.Address())
	fixture.Must(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return config
}
