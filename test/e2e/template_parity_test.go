//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/common"
	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/reposerver/apiclient"
	"github.com/google/go-cmp/cmp"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/tools/txtar"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/reposerver"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

const parityBuildOptions = "--enable-helm --load-restrictor LoadRestrictionsNone"

const parityFleet = `{
  "argocd": {"kustomizeBuildOptions": "` + parityBuildOptions + `"},
  "clusters": {"prod": {"kubeVersion": "v1.31.2-eks-1", "apiVersions": ["example.com/v1", "example.com/v1/Widget"]}},
  "defaults": {"destination": {"namespace": "shop"}}
}`

// TestTemplateEqualsTheRepoServer renders each app of testdata/sources.yaml with both, and wants the same
// objects in the same order. An app whose name starts with "bad-" must fail in both.
func TestTemplateEqualsTheRepoServer(t *testing.T) {
	t.Parallel()
	repo, servers := newParityRepo(t)
	judge := reposerver.Dial(t, stack.StartRepoServer(t, servers.trust))
	judge.Prepare = func(request *apiclient.ManifestRequest) {
		request.KubeVersion = "v1.31.2-eks-1"
		request.ApiVersions = []string{"example.com/v1", "example.com/v1/Widget", "policy/v1/PodDisruptionBudget"}
		request.KustomizeOptions = &v1alpha1.KustomizeOptions{BuildOptions: parityBuildOptions}
		request.AppLabelKey, request.TrackingMethod = common.LabelKeyAppInstance, "annotation"
		request.HelmOptions = &v1alpha1.HelmOptions{ValuesFileSchemes: []string{"https", "http"}}
		// Argo CD's settings mark a registry as one for charts.
		request.Repo.EnableOCI = strings.HasPrefix(request.Repo.Repo, servers.host)
	}
	out := t.TempDir()
	ours := fixture.Exec(t, servers.asUser(fixture.Fanout(t, repo.Dir, "template", "apps", "--out", out)))

	applications := fixture.Objects(t, repo.Fanout("render", "apps"))
	for _, application := range applications {
		name := application.GetName()
		want, theirFailure := judge.Manifests(fixture.As[v1alpha1.Application](t, application))
		for _, object := range want {
			untrack(object)
		}
		text, ourFailure := os.ReadFile(filepath.Join(out, name+".yaml"))
		switch bad := strings.HasPrefix(name, "bad-"); {
		case (theirFailure != nil) != bad || !bad && len(want) == 0:
			t.Errorf("%s: Argo CD gives %d objects and the error %v", name, len(want), theirFailure)
		case (ourFailure != nil) != bad || strings.Contains(ours.Stderr, "error: "+name+":") != bad:
			t.Errorf("%s: we differ from Argo CD, whose error is %v", name, theirFailure)
		case !bad:
			if difference := cmp.Diff(want, fixture.Objects(t, string(text))); difference != "" {
				t.Errorf("%s (-Argo CD +ours):\n%s", name, difference)
			}
		}
	}
	t.Logf("compared %d Applications; template said:\n%s", len(applications), ours.Stderr)
}

// untrack takes away the annotation that Argo CD adds and we do not.
func untrack(object *unstructured.Unstructured) {
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", common.AnnotationKeyAppInstance)
	if left, found, _ := unstructured.NestedMap(object.Object, "metadata", "annotations"); found && len(left) == 0 {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations")
	}
}

// newParityRepo commits testdata/sources.txtar, serves its charts, and makes an app file for each case.
func newParityRepo(t *testing.T) (*fixture.Repo, *chartServers) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/sources.txtar")
	fixture.Must(t, err)
	probe := func(version string) fixture.Files {
		chart := filesUnder(archive, "charts/probe/", strings.NewReplacer())
		chart["Chart.yaml"] = strings.Replace(chart["Chart.yaml"], "1.0.0", version, 1)
		return chart
	}
	servers := startChartServers(t, "", probe("1.0.0"), probe("1.2.0"), probe("2.0.0-rc1"), fixture.Chart("db", "1.0.0"), fixture.Chart("db", "1.1.0"))
	for _, chart := range []fixture.Files{probe("1.0.0"), probe("1.3.0+build.7"), fixture.Chart("queue", "3.0.0")} {
		servers.push(chart)
	}
	pushParityArtifacts(t, servers, filesUnder(archive, "plain/", strings.NewReplacer()))

	repo, other := fixture.NewRepo(t), fixture.NewRepo(t)
	fill := strings.NewReplacer("CHARTS", servers.repository.URL, "REGISTRY", servers.host, "CONFIG", repo.URL, "OTHER", other.URL,
		"FILES", serveParityFiles(t, filesUnder(archive, "web/", strings.NewReplacer())), "LOCK", parityLockDigest(servers.repository.URL))
	files := filesUnder(archive, "", fill)
	for _, r := range []*fixture.Repo{repo, other} {
		r.Commit(files)
		r.Git("tag", "--annotate", "--message=old", "v1.0.0")
		r.Commit(probe("1.1.0").Under("charts/probe"))
		r.Git("tag", "v1.1.0")
		r.CommitOn("develop", fixture.Files{"values/common.yaml": "message: develop\n"})
	}
	fixture.Must(t, os.Symlink("../values/linked.yaml", filepath.Join(repo.Dir, "plain", "link.yaml")))
	fixture.Must(t, os.Symlink("../../../values/common.yaml", filepath.Join(repo.Dir, "charts", "probe", "files", "link.txt")))
	repo.Commit(parityApps(t, fill, other.Git("rev-parse", "v1.0.0^{commit}")), fixture.Files{".argocd-fleet.json": parityFleet})
	return repo, servers
}

func filesUnder(archive *txtar.Archive, prefix string, fill *strings.Replacer) fixture.Files {
	files := fixture.Files{}
	for _, file := range archive.Files {
		if name, ok := strings.CutPrefix(file.Name, prefix); ok {
			files[name] = fill.Replace(string(file.Data))
		}
	}
	return files
}

func parityApps(t *testing.T, fill *strings.Replacer, commit string) fixture.Files {
	t.Helper()
	text, err := os.ReadFile("testdata/sources.yaml")
	fixture.Must(t, err)
	var cases map[string]map[string]json.RawMessage
	fixture.Must(t, yaml.UnmarshalStrict([]byte(fill.Replace(string(bytes.ReplaceAll(text, []byte("COMMIT"), []byte(commit))))), &cases))
	files := fixture.Files{}
	for name, keys := range cases {
		app := map[string]json.RawMessage{"clusters": json.RawMessage(`{"prod": {"enabled": true}}`)}
		maps.Copy(app, keys)
		encoded, err := json.Marshal(app)
		fixture.Must(t, err)
		files["apps/"+name+"/.argocd.json"] = string(encoded)
	}
	return files
}

// parityLockDigest is what Helm wrote into Chart.lock when 1.0.0 was the newest db.
func parityLockDigest(repository string) string {
	const dependency = `[{"name":"db","version":%q,"repository":%q}]`
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "["+dependency+","+dependency+"]", "1.x", repository, "1.0.0", repository)))
}

// pushParityArtifacts makes OCI artifacts with the files in the folder "manifests", and tags a chart as latest.
func pushParityArtifacts(t *testing.T, servers *chartServers, files fixture.Files) {
	t.Helper()
	open := func(name string) *remote.Repository {
		repository, err := remote.NewRepository(servers.host + "/" + name)
		fixture.Must(t, err)
		repository.Client = servers.registry.Client()
		return repository
	}
	push := func(name, mediaType string, content []byte) {
		repository := open(name)
		layer, err := oras.PushBytes(t.Context(), repository, mediaType, content)
		fixture.Must(t, err)
		manifest, err := oras.PackManifest(t.Context(), repository, oras.PackManifestVersion1_1, "application/vnd.example.bundle",
			oras.PackManifestOptions{Layers: []ocispec.Descriptor{layer}})
		fixture.Must(t, err)
		fixture.Must(t, repository.Tag(t.Context(), manifest, "1.4.0"))
	}
	files["Chart.yaml"] = "name: manifests" // PackChart takes the folder's name from it
	zipped := fixture.PackChart(t, files)
	unzipping, err := gzip.NewReader(bytes.NewReader(zipped))
	fixture.Must(t, err)
	plain, err := io.ReadAll(unzipping)
	fixture.Must(t, err)
	push("bundle", ocispec.MediaTypeImageLayerGzip, zipped)
	push("tar", ocispec.MediaTypeImageLayer, plain)
	push("flux", "application/vnd.cncf.flux.content.v1.tar+gzip", zipped)
	_, err = oras.Tag(t.Context(), open("charts/probe"), "1.0.0", "latest")
	fixture.Must(t, err)
}
