package kustomize

import (
	"bytes"
	"errors"
	"io"
	"net/http"
)

// web is all that a build can reach of the network: the files fetched for it so far. Kustomize takes a
// URL wherever it takes a file, in any plugin's config too, and knows neither the cache nor --offline.
type web struct {
	fetched map[string][]byte
	// missing is the URL that stopped the last build.
	missing string
}

func (w *web) RoundTrip(request *http.Request) (*http.Response, error) {
	data, ok := w.fetched[request.URL.String()]
	if !ok {
		w.missing = request.URL.String()
		return nil, errors.New("not fetched yet")
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(data))}, nil
}

// connect takes the place of http.DefaultTransport, Kustomize's only hook, until disconnect is called.
// No other part of the program may use that variable.
func (w *web) connect() (disconnect func()) {
	original := http.DefaultTransport
	http.DefaultTransport = w
	return func() { http.DefaultTransport = original }
}
