//go:build e2e

// Package stack runs the real Argo CD, with this product as its sidecar, on real Kubernetes API
// servers. It takes every program from PATH. No kubelet runs, so no pod ever starts.
package stack

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// Namespace is where Argo CD and its Applications live.
const Namespace = "argocd"

// Ports can be fixed, since the network namespace is ours alone.
const (
	etcdURL      = "http://127.0.0.1:2379"
	redisAddress = "127.0.0.1:6379"
	repoAddress  = "127.0.0.1:8081"
	firstAPIPort = 6443
)

// Stack is one Argo CD and the clusters it manages, each with an API server of its own.
type Stack struct {
	// InCluster holds Argo CD. The others are registered as dev, staging and prod.
	InCluster, Dev, Staging, Prod *Cluster

	api *API
}

var shared struct {
	sync.Mutex
	tried bool
	stack *Stack
}

// Shared returns the stack that all tests of a package use, and starts it for the first.
func Shared(t testing.TB) *Stack {
	t.Helper()
	if os.Getenv(workDirVariable) == "" {
		t.Fatal("TestMain must call stack.Main")
	}
	shared.Lock()
	defer shared.Unlock()
	if !shared.tried {
		shared.tried = true
		shared.stack = up(t)
	}
	if shared.stack == nil {
		t.Fatal("the stack did not start; see the first test that used it")
	}
	return shared.stack
}

func up(t testing.TB) *Stack {
	t.Helper()
	start(t, "etcd", nil, "etcd", "--data-dir", runDir(t, "etcd"), "--unsafe-no-fsync").awaitLog(t, "ready to serve client requests")
	start(t, "redis", nil, "redis-server", "--bind", "127.0.0.1", "--save", "", "--appendonly", "no")
	clusters := startClusters(t, "in-cluster", "dev", "staging", "prod")
	s := &Stack{InCluster: clusters[0], Dev: clusters[1], Staging: clusters[2], Prod: clusters[3]}
	s.installCRDs(t)
	s.InCluster.Apply(t, settings)
	s.grantAccess(t)
	for _, cluster := range clusters[1:] {
		s.register(t, cluster.Name, cluster.Server)
	}
	s.startArgoCD(t)
	return s
}

const settings = `
{apiVersion: v1, kind: Namespace, metadata: {name: argocd}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: unused}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

// ArgoCDManifests returns the folder with the install manifests of the argo-cd module.
func ArgoCDManifests(t testing.TB) string {
	t.Helper()
	list := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/argoproj/argo-cd/v2")
	list.Dir = fixture.Path("test")
	return filepath.Join(strings.TrimSpace(fixture.Output(t, list)), "manifests")
}

// IsBefore reports whether the Argo CD on PATH is older than a version such as "2.14".
func IsBefore(t testing.TB, release string) bool {
	t.Helper()
	printed := strings.Fields(fixture.Output(t, exec.Command("argocd", "version", "--client", "--short")))
	return version.MustParseGeneric(printed[1]).LessThan(version.MustParseGeneric(release))
}

// installCRDs applies the CRDs of the argo-cd module. They are those of 2.14, so unknown fields
// are kept for the sake of newer controllers.
func (s *Stack) installCRDs(t testing.TB) {
	t.Helper()
	dir := filepath.Join(ArgoCDManifests(t), "crds")
	for _, kind := range []string{"application", "applicationset", "appproject"} {
		text, err := os.ReadFile(filepath.Join(dir, kind+"-crd.yaml"))
		fixture.Must(t, err)
		crd := fixture.Objects(t, string(text))[0]
		keepUnknownFields(crd.Object)
		s.InCluster.InstallCRD(t, crd)
	}
}

func keepUnknownFields(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			keepUnknownFields(item)
		}
	case map[string]any:
		for _, value := range node {
			keepUnknownFields(value)
		}
		if node["type"] == "object" && node["properties"] != nil {
			node["x-kubernetes-preserve-unknown-fields"] = true
		}
	}
}

// Alias registers one more cluster name with Argo CD for the length of a test, and returns its
// server URL. What Argo CD sends there arrives on the given cluster.
func (s *Stack) Alias(t testing.TB, name string, cluster *Cluster) string {
	t.Helper()
	server := cluster.Server + "/?cluster=" + name
	s.register(t, name, server)
	t.Cleanup(func() { s.InCluster.Delete(t, "secrets", Namespace, "stack-cluster-"+name) })
	return server
}

func (s *Stack) register(t testing.TB, name, server string) {
	t.Helper()
	config, err := json.Marshal(map[string]any{"bearerToken": token, "tlsClientConfig": map[string]any{"caData": s.InCluster.ca}})
	fixture.Must(t, err)
	s.InCluster.ApplyObject(t, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret",
		"metadata":   map[string]any{"name": "stack-cluster-" + name, "labels": map[string]any{"argocd.argoproj.io/secret-type": "cluster"}},
		"stringData": map[string]any{"name": name, "server": server, "config": string(config)},
	}})
}

func socketsVariable(t testing.TB) string { return "ARGOCD_PLUGINSOCKFILEPATH=" + runDir(t, "sock") }

func (s *Stack) argoEnv(t testing.TB) []string {
	t.Helper()
	env := []string{
		socketsVariable(t), "KUBECONFIG=" + s.InCluster.Kubeconfig, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false",
		"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(runDir(t, "tmp"), "askpass.sock"),
	}
	for _, variable := range []string{"APP_CONF_PATH", "TLS_DATA_PATH", "SSH_DATA_PATH", "GPG_DATA_PATH", "GNUPGHOME"} {
		env = append(env, fmt.Sprintf("ARGOCD_%s=%s", variable, runDir(t, "conf")))
	}
	return env
}

func (s *Stack) startArgoCD(t testing.TB) {
	t.Helper()
	env, sockets := s.argoEnv(t), socketsVariable(t)
	role := func(name string, env []string, args ...string) *program {
		return start(t, name, append([]string{"ARGOCD_BINARY_NAME=argocd-" + name}, env...), "argocd", args...)
	}
	sidecar := role("cmp-server", []string{sockets, "ARGOCD_CMP_WORKDIR=" + runDir(t, "cmp")}, "--config-dir-path", fixture.Path())
	repoServer := role("repo-server", env, "--redis", redisAddress, "--disable-tls")
	sidecar.awaitLog(t, "serving on")
	repoServer.await(t, listening(repoAddress))
	controller := role("application-controller", env, "--namespace", Namespace, "--redis", redisAddress,
		"--repo-server", repoAddress, "--repo-server-plaintext")
	sets := role("applicationset-controller", env, "--namespace", Namespace, "--argocd-repo-server", repoAddress,
		"--repo-server-plaintext", "--metrics-addr", "127.0.0.1:8091", "--probe-addr", "127.0.0.1:8092", "--enable-scm-providers=false")
	controller.await(t, listening("127.0.0.1:8082"))
	sets.awaitLog(t, "Starting manager")
}
