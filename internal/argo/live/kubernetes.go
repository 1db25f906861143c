package live

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"time"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // a kubeconfig's "auth-provider: oidc"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
)

// kubeAPI reads Argo CD's objects in one namespace. It needs get and list, and patch only for a refresh.
type kubeAPI struct {
	endpoint
	namespace string
}

var errNoContext = &OutOfReach{Lasting: true,
	Reason: "there is no live state to read: pass --argocd URL, --live FILE, or --kubeconfig and --context"}

// openKubeconfig never falls back on the cluster that the process runs in, which for a CI runner is seldom Argo CD's.
func openKubeconfig(file, contextName, namespace string) (*Source, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = file, nil, false
	loaded, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if contextName = cmp.Or(contextName, loaded.CurrentContext); contextName == "" {
		return nil, errNoContext
	}
	if loaded.Contexts[contextName] == nil {
		return nil, fmt.Errorf("the kubeconfig has no context %q", contextName)
	}
	api := &kubeAPI{namespace: namespace, endpoint: endpoint{
		refusedHint:     "the kubeconfig's user needs get and list in the namespace " + namespace,
		certificateHint: "set certificate-authority in the kubeconfig",
	}}
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, contextName,
		&clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err == nil {
		api.base, _, err = rest.DefaultServerUrlFor(config)
	}
	if err == nil {
		api.client, err = rest.HTTPClientFor(config)
	}
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig's context %q: %w", contextName, err)
	}
	api.token = config.BearerToken
	if config.BearerTokenFile != "" {
		api.token = "" // the client reads it again as it rotates
	}
	return &Source{Name: "the context " + contextName, backend: api}, nil
}

func (k *kubeAPI) path(kind Kind, name ...string) []string {
	group := "apis/" + names.ArgoAPIVersion
	if kind == secrets {
		group = "api/v1"
	}
	return append([]string{group, "namespaces", k.namespace, kind.plural()}, name...)
}

func (k *kubeAPI) each(ctx context.Context, kind Kind, selector string, yield func([]byte) error) error {
	r := request{path: k.path(kind)}
	if selector != "" {
		r.query = url.Values{"labelSelector": {selector}}
	}
	return k.list(ctx, r, yield)
}

func (k *kubeAPI) clusters(ctx context.Context) ([]appset.Cluster, error) {
	return clustersInSecrets(ctx, k)
}

func (k *kubeAPI) refresh(ctx context.Context, kind Kind, object Metadata) error {
	const annotate = `{"metadata":{"annotations":{%q:%q}}}`
	r := request{path: k.path(kind, object.Name)}
	if kind == ApplicationSets {
		// After a failure the annotation stays, and only a new value wakes the controller.
		r.patch = fmt.Sprintf(annotate, "argocd.argoproj.io/application-set-refresh",
			time.Now().UTC().Format(time.RFC3339))
		return k.call(ctx, r, func(io.Reader) error { return nil })
	}
	r.patch = fmt.Sprintf(annotate, "argocd.argoproj.io/refresh", cmp.Or(object.Annotations.Refresh, "normal"))
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		// The controller removes the annotation when it has compared.
		app, err := k.application(ctx, r)
		if err != nil || app.Metadata.Annotations.Refresh == "" {
			return err
		}
		r.patch = ""
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

const secrets Kind = "Secret"

// clustersInSecrets lacks Argo CD's own cluster unless that has a Secret.
func clustersInSecrets(ctx context.Context, from backend) (clusters []appset.Cluster, _ error) {
	err := from.each(ctx, secrets, appset.SecretTypeLabel+"=cluster", func(object []byte) error {
		cluster, err := appset.ParseCluster(object)
		if cluster != nil {
			clusters = append(clusters, *cluster)
		}
		return err
	})
	return clusters, err
}
