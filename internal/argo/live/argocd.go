package live

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
)

// argoAPI is Argo CD's own API, where the right to get an Application also allows a refresh.
type argoAPI struct{ endpoint }

// openArgoCD takes a URL, or a host as the argocd program does.
func openArgoCD(address, caFile, zone string) (*Source, error) {
	base, login, err := locateArgoCD(address, zone)
	if err != nil {
		return nil, err
	}
	if caFile != "" {
		// Whoever names a CA wants it checked, whatever the login says.
		login.insecure = false
		if login.ca, err = os.ReadFile(caFile); err != nil {
			return nil, fmt.Errorf("--argocd-ca: %w", err)
		}
	}
	security, err := login.tlsConfig()
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, TLSClientConfig: security}
	return &Source{Name: base.String(), ui: base.String(), backend: &argoAPI{endpoint{
		client: &http.Client{Transport: transport}, base: base, headers: login.headers,
		token:           strings.TrimSpace(cmp.Or(ZoneVariable(tokenVariable, zone), login.token)),
		refusedHint:     "set " + tokenVariable + ", or run `argocd login`",
		certificateHint: "name its CA with --argocd-ca",
	}}}, nil
}

func (l login) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: l.insecure}
	if l.ca != nil {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(l.ca) {
			return nil, errors.New("the file with Argo CD's CA holds no certificate in PEM form")
		}
	}
	if len(l.certificate)+len(l.key) > 0 {
		pair, err := tls.X509KeyPair(l.certificate, l.key)
		if err != nil {
			return nil, fmt.Errorf("--client-crt and --client-crt-key of the argocd program are no pair: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func locateArgoCD(address, zone string) (*url.URL, login, error) {
	hasScheme := strings.Contains(address, "://")
	if !hasScheme {
		address = "https://" + address
	}
	base, err := url.Parse(strings.TrimRight(address, "/"))
	switch {
	case repourl.HasCredentials(address):
		return nil, login{}, errors.New("the URL of Argo CD holds credentials; put the token in " + tokenVariable)
	case err != nil || base.Host == "" || base.RawQuery != "" || base.Scheme != "https" && base.Scheme != "http":
		return nil, login{}, fmt.Errorf("%q is not the URL of an Argo CD, such as https://argocd.example.com", address)
	}
	options, err := readProgramOptions(zone)
	if err != nil {
		return nil, login{}, err
	}
	found, err := options.loginFor(base.Host)
	if !hasScheme && found.plainText {
		base.Scheme = "http"
	}
	if base.Path == "" && found.rootPath != "" {
		base.Path = "/" + strings.Trim(found.rootPath, "/")
	}
	return base, found, err
}

func (a *argoAPI) each(ctx context.Context, kind Kind, selector string, yield func([]byte) error) error {
	r := request{path: []string{"api/v1", kind.plural()}}
	if kind == AppProjects {
		r.path[1] = "projects"
	}
	if selector != "" {
		r.query = url.Values{"selector": {selector}}
	}
	return a.list(ctx, r, yield)
}

func (a *argoAPI) clusters(ctx context.Context) (clusters []appset.Cluster, _ error) {
	err := a.list(ctx, request{path: []string{"api/v1/clusters"}}, func(object []byte) error {
		var c struct {
			Name        string            `json:"name"`
			Server      string            `json:"server"`
			Project     string            `json:"project"`
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
			Info        struct {
				ServerVersion string `json:"serverVersion"`
			} `json:"info"`
		}
		err := json.Unmarshal(object, &c)
		clusters = append(clusters, appset.Cluster{Name: c.Name, Server: repourl.WithoutCredentials(c.Server),
			Project: c.Project, Labels: c.Labels, Annotations: c.Annotations, KubeVersion: c.Info.ServerVersion})
		return err
	})
	return clusters, err
}

func (a *argoAPI) refresh(ctx context.Context, kind Kind, object Metadata) error {
	if kind != Applications {
		return ErrCannotRefresh
	}
	_, err := a.application(ctx, object, url.Values{"refresh": {cmp.Or(object.Annotations.Refresh, "normal")}})
	return err
}

func (a *argoAPI) application(ctx context.Context, object Metadata, query url.Values) (*Application, error) {
	query.Set("appNamespace", object.Namespace)
	return a.endpoint.application(ctx, request{path: []string{"api/v1/applications", object.Name}, query: query})
}
