package kustomize

import (
	"bytes"
	"errors"
	"io"
	"net/http"
)

// RoundTrip makes the disk all that a build can reach of the network. Kustomize takes a URL wherever it takes a file,
// in any plugin's config too, and knows neither the cache nor --offline.
func (d *virtualDisk) RoundTrip(request *http.Request) (*http.Response, error) {
	data, err := d.Fetcher.File(request.URL.String())
	if err != nil {
		d.failure = errors.Join(d.failure, err)
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(data))}, nil
}
