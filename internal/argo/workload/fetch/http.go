package fetch

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"helm.sh/helm/v3/pkg/helmpath"
	"sigs.k8s.io/yaml"
)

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
	response, err := (&http.Client{Transport: transport, Timeout: s.options.Timeout}).Do(request)
	address, _, _ := strings.Cut(url, "?") // a query may be a signature
	if err != nil {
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
			return nil, fmt.Errorf("%s: %w", url, err)
		}
		return data, err
	})
}

// IsHTTP reports whether a name is a URL that File can download.
func IsHTTP(name string) bool {
	scheme, _, _ := strings.Cut(name, ":")
	return len(scheme) < len(name) && (strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http"))
}
