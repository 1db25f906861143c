//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// The CRD has defaults that we do not know. TestExampleZones covers a root that applies client-side.
func TestAServerSideRootIgnoresTheDefaultsOfAnExternalSecret(t *testing.T) {
	t.Parallel()
	const name = "cluster-defaults-1"
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	s.InCluster.InstallOperatorCRDs(t)
	commit := func(key string) string {
		return repo.Commit(fixture.Files{".argocd-fleet.json": fmt.Sprintf(
			`{"clusters": {"defaults-1": {"credentials": {"externalSecret": {"storeRef": "clusters", "key": %q}}}}}`, key)})
	}
	commit("first")
	root := s.Bootstrap(t, repo, "--name", "defaults", "--allow-empty")[0]
	s.InCluster.Await(t, "externalsecrets", stack.Namespace, name)
	s.InCluster.Patch(t, "externalsecrets", stack.Namespace, name,
		`{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`, "status")
	s.AwaitSynced(t, root)
	s.InCluster.Patch(t, "applications", stack.Namespace, root, `{"spec": {"syncPolicy": {"syncOptions": ["ServerSideApply=true"]}}}`)

	s.Deliver(t, root, commit("second"))
	s.RequireStaysSynced(t, root)
	spec := fmt.Sprint(s.InCluster.Get(t, "externalsecrets", stack.Namespace, name).Object["spec"])
	if !strings.Contains(spec, "key:second") || !strings.Contains(spec, "nullBytePolicy:Ignore") {
		t.Errorf("it lacks the new key or the default: %s", spec)
	}
}
