package gitrepo

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// Lister lists remotes' refs. Starting git and shaking hands is most of what it costs to learn that a repo is
// unchanged, so over HTTP and HTTPS it makes git's one request itself, on a connection that it keeps.
type Lister struct {
	// client is nil if the user has set git up in a way that only git can follow.
	client *http.Client
}

// NewLister makes one that waits at most patience for a server to answer, before it leaves that to git.
func NewLister(ctx context.Context, git Git, patience time.Duration) Lister {
	// Status 1 says that there is no such key.
	_, err := git.run(ctx, "", "config", "--name-only", "--get-regexp", `^(url|http)\.`)
	if !foundNone(err) || os.Getenv("ALL_PROXY")+os.Getenv("all_proxy") != "" {
		return Lister{}
	}
	trust := &tls.Config{}
	if file := os.Getenv("GIT_SSL_CAINFO"); file != "" {
		certificates, _ := os.ReadFile(file) // with none, every listing goes to git, which says why
		trust.RootCAs = x509.NewCertPool()
		trust.RootCAs.AppendCertsFromPEM(certificates)
	}
	return Lister{&http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: trust,
			DialContext:         (&net.Dialer{Timeout: patience}).DialContext,
			TLSHandshakeTimeout: patience, ResponseHeaderTimeout: patience,
			IdleConnTimeout: 90 * time.Second, MaxIdleConns: 64, MaxIdleConnsPerHost: 16,
		},
	}}
}

// List leaves to git whatever is not a whole, plain answer: redirects, other credentials, and explaining a failure.
// authorization, if set, is the header that git would send.
func (l Lister) List(ctx context.Context, git Git, remote, authorization string) (Refs, error) {
	asking, cancel := context.WithTimeout(ctx, git.timeout())
	defer cancel()
	if refs, err := l.ask(asking, remote, authorization); refs != nil || err != nil {
		return refs, err
	}
	return git.LsRemote(ctx, remote)
}

// BusyError is a server's answer that it is not to be asked again for a while.
type BusyError struct {
	Status int
	Wait   time.Duration
}

func (e *BusyError) Error() string {
	return fmt.Sprintf("the git host answered %d, and asks to be left alone for a while", e.Status)
}

// busy reads Retry-After, which is a number of seconds or a date.
func busy(response *http.Response) error {
	header := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return &BusyError{response.StatusCode, time.Duration(seconds) * time.Second}
	}
	if date, err := http.ParseTime(header); err == nil {
		return &BusyError{response.StatusCode, time.Until(date)}
	}
	return nil
}

// ask returns neither refs nor an error for what is left to git.
func (l Lister) ask(ctx context.Context, remote, authorization string) (Refs, error) {
	const maxListingBytes = 64 << 20
	response := l.get(ctx, remote, authorization)
	if response == nil {
		return nil, nil
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return nil, busy(response)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxListingBytes))
	if refs, whole := parseAdvertisement(string(body)); whole && err == nil && response.StatusCode == http.StatusOK {
		return refs, nil
	}
	return nil, nil
}

// get returns nil if there is no answer.
func (l Lister) get(ctx context.Context, remote, authorization string) *http.Response {
	u, err := url.Parse(remote)
	if l.client == nil || err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return nil
	}
	repo := u.Scheme + "://" + u.Host + strings.TrimSuffix(u.EscapedPath(), "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, repo+"/info/refs?service=git-upload-pack", nil)
	if err != nil {
		return nil
	}
	request.Header = http.Header{"User-Agent": {"git/2 (argocd-fanout)"}, "Pragma": {"no-cache"}}
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	response, err := l.client.Do(request)
	if err != nil {
		return nil
	}
	return response
}

// parseAdvertisement reads lines that each start with their length in four hex digits; "0000" ends the list.
func parseAdvertisement(text string) (_ Refs, whole bool) {
	text, smart := strings.CutPrefix(text, "001e# service=git-upload-pack\n0000")
	refs := Refs{}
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
