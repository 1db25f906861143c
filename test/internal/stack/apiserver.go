//go:build e2e

package stack

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	kubeconfig "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// token opens the API servers, which nothing outside the network namespace can reach.
const token = "e2e"

// startClusters runs an API server for each name, all on one etcd.
func startClusters(t testing.TB, names ...string) []*Cluster {
	t.Helper()
	pki := runDir(t, "pki")
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	fixture.Must(t, err)
	tokens := fmt.Sprintf("%s,admin,admin,system:masters\n%s,%s,reader\n", token, readerToken, readerUser)
	fixture.Files{"tls.crt": string(chain), "tls.key": string(key), "tokens.csv": tokens}.Write(t, pki)

	var clusters []*Cluster
	var servers []*program
	for i, name := range names {
		cluster := newCluster(t, name, fmt.Sprintf("https://127.0.0.1:%d", firstAPIPort+i), chain)
		clusters = append(clusters, cluster)
		authorization := "AlwaysAllow"
		if i == 0 {
			authorization = "RBAC" // for the Role that we ship
		}
		servers = append(servers, cluster.startServer(t, "apiserver-"+name, firstAPIPort+i, authorization))
	}
	for i, cluster := range clusters {
		servers[i].await(t, cluster.ready)
		// Argo CD deletes in the foreground, which never ends without the garbage collector.
		start(t, "controller-manager-"+cluster.Name, nil, "kube-controller-manager", "--kubeconfig", cluster.Kubeconfig,
			"--secure-port", "0", "--leader-elect=false", "--controllers", "garbagecollector,namespace",
			"--kube-api-qps", "200", "--kube-api-burst", "400")
	}
	return clusters
}

func (c *Cluster) startServer(t testing.TB, name string, port int, authorization string) *program {
	t.Helper()
	pki := runDir(t, "pki")
	return start(t, name, nil, "kube-apiserver",
		"--etcd-servers", etcdURL, "--etcd-prefix", "/"+c.Name,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", strconv.Itoa(port),
		"--cert-dir", pki, "--tls-cert-file", pki+"/tls.crt", "--tls-private-key-file", pki+"/tls.key",
		"--token-auth-file", pki+"/tokens.csv", "--authorization-mode", authorization, "--service-account-issuer", c.Server,
		"--service-account-key-file", pki+"/tls.key", "--service-account-signing-key-file", pki+"/tls.key",
		"--service-cluster-ip-range", "10.0.0.0/24", "--endpoint-reconciler-type", "none",
		"--disable-admission-plugins", "ServiceAccount", "--enable-priority-and-fairness=false")
}

func (c *Cluster) ready() error {
	return c.discovery.RESTClient().Get().AbsPath("/readyz").Do(background).Error()
}

// SpareKubeAPI starts a second API server for Argo CD's cluster, which only this test uses.
func (s *Stack) SpareKubeAPI(t testing.TB) (kubeconfig string, server Server) {
	t.Helper()
	const port = firstAPIPort - 1
	spare := newCluster(t, "spare", fmt.Sprintf("https://127.0.0.1:%d", port), s.InCluster.ca)
	p := s.InCluster.startServer(t, "apiserver-spare", port, "RBAC")
	t.Cleanup(p.Kill)
	p.await(t, spare.ready)
	return spare.Kubeconfig, p
}

func newCluster(t testing.TB, name, server string, ca []byte) *Cluster {
	t.Helper()
	file := filepath.Join(runDir(t, "pki"), name+".kubeconfig")
	fixture.Must(t, clientcmd.WriteToFile(kubeconfig.Config{
		CurrentContext: name,
		Contexts:       map[string]*kubeconfig.Context{name: {Cluster: name, AuthInfo: name, Namespace: Namespace}},
		Clusters:       map[string]*kubeconfig.Cluster{name: {Server: server, CertificateAuthorityData: ca}},
		AuthInfos:      map[string]*kubeconfig.AuthInfo{name: {Token: token}},
	}, file))
	config := &rest.Config{
		Host: server, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: ca},
		QPS: -1, WarningHandler: rest.NoWarnings{},
	}
	served := discovery.NewDiscoveryClientForConfigOrDie(config)
	return &Cluster{
		Name: name, Server: server, Kubeconfig: file, ca: ca,
		client: dynamic.NewForConfigOrDie(config), metadata: metadata.NewForConfigOrDie(config), discovery: served,
		mapper: restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(served)),
	}
}
