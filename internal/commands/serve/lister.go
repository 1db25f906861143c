package serve

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// lister lists a remote's refs. Starting git and shaking hands is most of what a call for an unchanged commit
// costs, so over HTTPS it makes git's one request itself, on a connection that it keeps.
type lister struct {
	// client is nil if the operator has set git up in a way that only git can follow.
	client *http.Client
}

func newLister(ctx context.Context, settings *Settings) lister {
	// Status 1 says that there is no such key.
	_, err := settings.git("https", nil).Run(ctx, "", "config", "--name-only", "--get-regexp", `^(url|http)\.`)
	if none, is := errors.AsType[*gitrepo.Error](err); !is || none.ExitCode != 1 || os.Getenv("ALL_PROXY")+os.Getenv("all_proxy") != "" {
		return lister{}
	}
	trust := &tls.Config{}
	if file := os.Getenv("GIT_SSL_CAINFO"); file != "" {
		certificates, _ := os.ReadFile(file) // with none, every listing goes to git, which says why
		trust.RootCAs = x509.NewCertPool()
		trust.RootCAs.AppendCertsFromPEM(certificates)
	}
	patience := settings.timeout / 5
	return lister{&http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: trust, DialContext: (&net.Dialer{Timeout: patience}).DialContext,
			TLSHandshakeTimeout: patience, ResponseHeaderTimeout: patience, IdleConnTimeout: 90 * time.Second, MaxIdleConns: 64, MaxIdleConnsPerHost: 8,
		},
	}}
}

// list leaves to git whatever is not a whole, plain answer: redirects, other credentials, and explaining a failure.
func (l lister) list(ctx context.Context, r *remote) (gitrepo.Refs, error) {
	if l.client != nil && r.address.Scheme == "https" {
		if refs, whole := l.ask(ctx, r); whole {
			return refs, nil
		}
	}
	return r.git.LsRemote(ctx, r.url)
}

func (l lister) ask(ctx context.Context, r *remote) (_ gitrepo.Refs, whole bool) {
	const maxListingBytes = 64 << 20
	address := "https://" + r.address.Host + strings.TrimSuffix(r.address.EscapedPath(), "/") + "/info/refs?service=git-upload-pack"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, false
	}
	request.Header = http.Header{"User-Agent": {"git/2 (argocd-fanout)"}, "Pragma": {"no-cache"}}
	if r.authorization != "" {
		request.Header.Set("Authorization", r.authorization)
	}
	response, err := l.client.Do(request)
	if err != nil {
		return nil, false
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxListingBytes))
	if err != nil || response.StatusCode != http.StatusOK {
		return nil, false
	}
	return parseAdvertisement(string(body))
}

// parseAdvertisement reads lines that each start with their length in four hex digits; "0000" ends the list.
func parseAdvertisement(text string) (_ gitrepo.Refs, whole bool) {
	text, smart := strings.CutPrefix(text, "001e# service=git-upload-pack\n0000")
	refs := gitrepo.Refs{}
	for smart && len(text) > 4 {
		length, err := strconv.ParseUint(text[:4], 16, 16)
		if err != nil || length < 4 || int(length) > len(text) {
			return nil, false
		}
		line, _, _ := strings.Cut(strings.TrimSuffix(text[4:length], "\n"), "\x00") // the first also lists capabilities
		commit, name, _ := strings.Cut(line, " ")
		if !versions.IsCommitID(commit) || name == "capabilities^{}" { // the latter stands in an empty repo
			return nil, false
		}
		// A tag's peeled line follows its own, and so replaces it.
		refs[strings.TrimSuffix(name, "^{}")], text = commit, text[length:]
	}
	return refs, smart && text == "0000"
}
