package reposerver

import (
	"context"
	"testing"

	"github.com/argoproj/argo-cd/v2/reposerver/apiclient"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// Dial returns a Server that asks a running repo-server, which may be newer than the code linked here.
func Dial(t testing.TB, address string) *Server {
	t.Helper()
	silence()
	connection, client, err := apiclient.NewRepoServerClientset(address, 120, apiclient.TLSConfiguration{DisableTLS: true}).NewRepoServerClient()
	fixture.Must(t, err)
	t.Cleanup(func() { connection.Close() })
	return &Server{t: t, generate: func(ctx context.Context, request *apiclient.ManifestRequest) (*apiclient.ManifestResponse, error) {
		return client.GenerateManifest(ctx, request)
	}}
}
