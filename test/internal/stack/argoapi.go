//go:build e2e

package stack

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// API is Argo CD's API server.
type API struct {
	URL, CAFile string
	// Token has the rights that examples/rollout/access gives, and NoRights is a valid token with none.
	Token, NoRights string
	// Server is shared, so only a test that runs alone may kill it.
	Server Server
}

const (
	apiAddress = "127.0.0.1:8080"
	// readerToken signs in to Kubernetes as the ServiceAccount of examples/rollout/access.
	readerToken = "reader"
	readerUser  = "system:serviceaccount:" + Namespace + ":argocd-fanout"
)

// grantAccess applies the example before Argo CD starts, since a change of its settings makes it drop its caches.
// It also lets a ConfigMap state its health, in data.health, as no kubelet can give a workload any.
// "error" there makes the script itself fail.
func (s *Stack) grantAccess(t testing.TB) {
	t.Helper()
	s.InCluster.Apply(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-rbac-cm, labels: {app.kubernetes.io/part-of: argocd}}}`)
	access := fixture.Path("examples", "rollout", "access")
	s.InCluster.Kubectl(t, "", "apply", "-f", filepath.Join(access, "role.yaml"))
	for _, name := range []string{"argocd-cm", "argocd-rbac-cm"} {
		s.InCluster.Kubectl(t, "", "patch", "configmap", name, "--patch-file", filepath.Join(access, name+".yaml"))
	}
	s.InCluster.Patch(t, "configmaps", Namespace, "argocd-cm", `{"data": {"accounts.nobody": "apiKey",
		"resource.customizations.health.ConfigMap": "local h = (obj.data or {}).health; if h == 'error' then error(h) end; return {status = h or 'Healthy', message = 'as it states'}"}}`)
	pki := runDir(t, "pki")
	s.InCluster.Kubectl(t, "", "create", "secret", "tls", "argocd-server-tls", "--cert", pki+"/tls.crt", "--key", pki+"/tls.key")
}

// API starts the API server for the first test that asks.
func (s *Stack) API(t testing.TB) API {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if s.api != nil {
		return *s.api
	}
	server := start(t, "server", append(s.argoEnv(t), "ARGOCD_BINARY_NAME=argocd-server"), "argocd", "--namespace", Namespace,
		"--address", "127.0.0.1", "--metrics-address", "127.0.0.1", "--redis", redisAddress,
		"--repo-server", repoAddress, "--repo-server-plaintext", "--dex-server", "http://127.0.0.1:5556")
	api := &API{URL: "https://" + apiAddress, CAFile: filepath.Join(runDir(t, "pki"), "tls.crt"), Server: server}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.InCluster.ca)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	tokenFrom := func(path, bearer, body string) (token string) {
		server.await(t, func() error {
			request, err := http.NewRequestWithContext(background, http.MethodPost, api.URL+"/api/v1/"+path, strings.NewReader(body))
			fixture.Must(t, err)
			request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + bearer}}
			response, err := client.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			var reply struct{ Token, Message string }
			if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || reply.Token == "" {
				return fmt.Errorf("%s answers %s: %s", path, response.Status, reply.Message)
			}
			token = reply.Token
			return nil
		})
		return token
	}
	server.await(t, listening(apiAddress))
	secret := s.InCluster.Await(t, "secrets", Namespace, "argocd-initial-admin-secret")
	encoded, _, _ := unstructured.NestedString(secret.Object, "data", "password")
	password, err := base64.StdEncoding.DecodeString(encoded)
	fixture.Must(t, err)
	admin := tokenFrom("session", "", fmt.Sprintf(`{"username": "admin", "password": %q}`, password))
	api.Token, api.NoRights = tokenFrom("account/argocd-fanout/token", admin, "{}"), tokenFrom("account/nobody/token", admin, "{}")
	// The server learns of a token through its own watch.
	for _, token := range []string{api.Token, api.NoRights} {
		server.await(t, func() error {
			request, err := http.NewRequestWithContext(background, http.MethodGet, api.URL+"/api/v1/applications?name=none", nil)
			fixture.Must(t, err)
			request.Header.Set("Authorization", "Bearer "+token)
			response, err := client.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			return Equal("the status of a list", response.StatusCode, http.StatusOK)
		})
	}
	s.api = api
	return *api
}

// ReaderKubeconfig is a file for Argo CD's cluster with only the Role of examples/rollout/access.
func (s *Stack) ReaderKubeconfig(t testing.TB) string {
	t.Helper()
	config, err := clientcmd.LoadFromFile(s.InCluster.Kubeconfig)
	fixture.Must(t, err)
	config.AuthInfos[s.InCluster.Name].Token = readerToken
	file := filepath.Join(t.TempDir(), "kubeconfig")
	fixture.Must(t, clientcmd.WriteToFile(*config, file))
	return file
}

// IsolatedEnv is an environment for the product in which no default leads to this machine's own clusters or logins.
func IsolatedEnv(t testing.TB, settings ...string) []string {
	t.Helper()
	home := t.TempDir()
	return append([]string{
		"PATH=" + filepath.Dir(fixture.Binary(t)) + ":" + os.Getenv("PATH"),
		"HOME=" + home, "KUBECONFIG=" + filepath.Join(home, "none"), "ARGOCD_CONFIG_DIR=" + home, "ARGOCD_SERVER=", "ARGOCD_AUTH_TOKEN=",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}, settings...)
}
