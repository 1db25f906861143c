//go:build e2e

package stack

import (
	"maps"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// Remember notes the Applications that have a source in the repo. The function that it returns
// fails the test if one has since come, gone, been made again or been marked for deletion.
func (s *Stack) Remember(t testing.TB, repo *fixture.Repo) (requireSame func()) {
	t.Helper()
	living := func() map[string]types.UID {
		uids := map[string]types.UID{}
		for _, app := range s.AppsOf(t, repo) {
			if app.DeletionTimestamp == nil {
				uids[app.Name] = app.UID
			}
		}
		return uids
	}
	before := living()
	return func() {
		t.Helper()
		if now := living(); !maps.Equal(now, before) {
			t.Fatalf("the Applications were %v and are now %v", before, now)
		}
	}
}

// RequireStaysSynced checks that a root is still Synced once Argo CD has reconciled its children,
// and so has written them back, and that no further sync was needed to keep it so.
func (s *Stack) RequireStaysSynced(t testing.TB, root string) {
	t.Helper()
	s.AwaitSynced(t, root)
	before := s.App(t, root)
	for _, resource := range before.Status.Resources {
		if resource.Kind == "Application" {
			s.Refresh(t, resource.Name)
		}
	}
	s.Refresh(t, root)
	after := s.App(t, root)
	if after.Status.Sync.Status != v1alpha1.SyncStatusCodeSynced || after.Operation != nil ||
		!after.Status.OperationState.StartedAt.Equal(&before.Status.OperationState.StartedAt) {
		t.Fatalf("did not stay Synced: %s", Describe(after))
	}
}

// Bootstrap applies what `argocd-fanout bootstrap` prints, as the docs do, and returns the roots' names.
// It also calls Own.
func (s *Stack) Bootstrap(t testing.TB, repo *fixture.Repo, args ...string) (roots []string) {
	t.Helper()
	s.Own(t, repo)
	printed := repo.Fanout(append([]string{"bootstrap"}, args...)...)
	s.InCluster.Kubectl(t, printed, "apply", "-f", "-")
	for _, root := range fixture.Objects(t, printed) {
		roots = append(roots, root.GetName())
	}
	return roots
}
