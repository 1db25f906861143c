package fetch

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"helm.sh/helm/v3/pkg/helmpath"
	"oras.land/oras-go/v2/registry/remote/retry"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
)

// userAgent is set since some hosts turn Go's default away.
const userAgent = names.Plugin

// helmRepo is an entry that "helm repo add" wrote.
type helmRepo struct {
	Name               string `json:"name"`
	URL                string `json:"url"`
	Username           string `json:"username"`
	Password           string `json:"password"`
	CertFile           string `json:"certFile"`
	KeyFile            string `json:"keyFile"`
	CAFile             string `json:"caFile"`
	InsecureSkipVerify bool   `json:"insecure_skip_tls_verify"`
	PassCredentialsAll bool   `json:"pass_credentials_all"`
}

func helmConfigFile(variable, name string) string {
	if file := os.Getenv(variable); file != "" {
		return file
	}
	return helmpath.ConfigPath(name)
}

func readHelmRepos() ([]helmRepo, error) {
	name := helmConfigFile("HELM_REPOSITORY_CONFIG", "repositories.yaml")
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file struct {
		Repositories []helmRepo `json:"repositories"`
	}
	if yaml.Unmarshal(data, &file) != nil { // the parser's message could quote a password
		return nil, fmt.Errorf("%s is not a list of Helm repositories", name)
	}
	return file.Repositories, nil
}

// helmRepoAt returns the user's settings for a chart repository, which may be none.
func (s *Store) helmRepoAt(url string) (helmRepo, error) {
	repos, err := s.repos()
	for _, repo := range repos {
		if strings.TrimRight(repo.URL, "/") == strings.TrimRight(url, "/") {
			return repo, nil
		}
	}
	return helmRepo{}, err
}

// RepoNamed returns the URL of the chart repository that the user added to Helm under a name.
func (s *Store) RepoNamed(name string) (string, error) {
	repos, err := s.repos()
	if err != nil {
		return "", err
	}
	for _, repo := range repos {
		if repo.Name == name {
			return repo.URL, nil
		}
	}
	return "", fmt.Errorf("no chart repository is named %q; add it with \"helm repo add\"", name)
}

func (r helmRepo) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: r.InsecureSkipVerify}
	if r.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(r.CertFile, r.KeyFile)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if r.CAFile != "" {
		authorities, err := os.ReadFile(r.CAFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(authorities)
	}
	return config, nil
}

// client tries again when a server is busy or in trouble.
func (s *Store) client(transport *http.Transport) *http.Client {
	return &http.Client{Transport: retry.NewTransport(transport), Timeout: s.options.Timeout}
}

// withoutQuery is a URL for a message. Its query may be a signature.
func withoutQuery(url string) string {
	address, _, _ := strings.Cut(url, "?")
	return address
}

func (s *Store) get(url string, repo helmRepo) ([]byte, error) {
	transport := s.transport
	if repo.CertFile != "" || repo.CAFile != "" || repo.InsecureSkipVerify {
		config, err := repo.tlsConfig()
		if err != nil {
			return nil, fmt.Errorf("the Helm repository %q: %w", repo.Name, err)
		}
		transport = transport.Clone()
		transport.TLSClientConfig = config
		defer transport.CloseIdleConnections()
	}
	request, err := http.NewRequestWithContext(s.ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	if repo.Username != "" || repo.Password != "" {
		request.SetBasicAuth(repo.Username, repo.Password)
	}
	request.Header.Set("User-Agent", userAgent)
	response, err := s.client(transport).Do(request)
	address := withoutQuery(url)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%s gave no answer in %s; --timeout allows more", address, s.options.Timeout)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", address, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", address, response.Status)
	}
	return readLimited(response.Body)
}

// File downloads a values file, schema or manifest that is named by its URL. It sends no credentials.
func (s *Store) File(url string) ([]byte, error) {
	return s.files.Do(url, func() ([]byte, error) {
		data, err := s.cached("file "+url, changing, func() ([]byte, error) { return s.get(url, helmRepo{}) })
		if errors.Is(err, errOffline) {
			return nil, fmt.Errorf("%s: %w", withoutQuery(url), err)
		}
		return data, err
	})
}

// IsHTTP reports whether a name is a URL that File can download.
func IsHTTP(name string) bool {
	scheme, _, _ := strings.Cut(name, ":")
	return len(scheme) < len(name) && (strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http"))
}
