//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// configMapApp is an app whose one workload is a ConfigMap of the same name. The layer is more keys for its file.
func configMapApp(name, message, layer string) fixture.Files {
	return fixture.Files{
		".argocd.json": `{"source": {"path": "{{dir}}"}, "destination": {"namespace": "default"},
			"syncPolicy": {"automated": {"prune": true}}, ` + layer + `}`,
		"configmap.yaml": fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {message: %s}\n", name, message),
	}.Under("apps/" + name)
}

const enabledOnDev = `"clusters": {"dev": {"enabled": true}}`

func TestBrokenCommitShowsOnTheRootAndPrunesNothing(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	const deletable = enabledOnDev + `, "onRemove": "delete"`
	repo.Commit(configMapApp("broken-a", "one", deletable), configMapApp("broken-b", "one", deletable))
	s.Root(t, "broken", repo, ".")
	s.AwaitSynced(t, "broken", "broken-a-dev", "broken-b-dev")
	requireSameApps := s.Remember(t, repo)

	repo.Commit(fixture.Files{"apps/broken-a/.argocd.json": "{\n  \"clustres\": {}\n}\n"})
	s.AwaitError(t, "broken", "apps/broken-a/.argocd.json:2:3", "unknown-key", `"clusters"`)
	requireSameApps()

	// Thousands of findings must not overflow the root's status, or none would show.
	flood := fixture.Files{}
	for i := range 2000 {
		flood[fmt.Sprintf("flood/%d/.argocd.json", i)] = "{" + strings.Repeat(" ", 200) + "broken"
	}
	repo.Commit(flood)
	s.AwaitError(t, "broken", "flood/0/.argocd.json:1:")
	requireSameApps()

	repo.Git("revert", "--no-commit", "HEAD", "HEAD~")
	s.Deliver(t, "broken", repo.Commit())
	s.AwaitSynced(t, "broken")
	requireSameApps()
	if s.Dev.Get(t, "configmaps", "default", "broken-a") == nil {
		t.Error("the workload is gone")
	}
}

func TestPausedKeepsTheAppAndStopsItsSyncs(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	const running = `"clusters": {"dev": {"enabled": true}, "prod": {"enabled": true}}`
	const paused = `"clusters": {"dev": {"enabled": true}, "prod": {"enabled": true, "paused": true}}`
	repo.Commit(configMapApp("life-paused", "one", running))
	s.Root(t, "life-pause", repo, ".")
	s.AwaitSynced(t, "life-pause", "life-paused-dev", "life-paused-prod")

	s.Deliver(t, "life-pause", repo.Commit(configMapApp("life-paused", "one", paused)))
	s.RequireStaysSynced(t, "life-pause")
	commit := repo.Commit(configMapApp("life-paused", "two", paused))
	s.Deliver(t, "life-paused-prod", commit)
	s.Deliver(t, "life-paused-dev", commit)
	s.Dev.AwaitConfigMap(t, "default", "life-paused", map[string]string{"message": "two"})
	prod := s.App(t, "life-paused-prod")
	message := fixture.Field(s.Prod.Get(t, "configmaps", "default", "life-paused"), "data", "message")
	if prod.Status.Sync.Status != v1alpha1.SyncStatusCodeOutOfSync || prod.Operation != nil || message != "one" {
		t.Fatalf("the paused cluster has %q: %s", message, stack.Describe(prod))
	}

	s.Deliver(t, "life-pause", repo.Commit(configMapApp("life-paused", "two", running)))
	s.Prod.AwaitConfigMap(t, "default", "life-paused", map[string]string{"message": "two"})
}

func TestOnRemove(t *testing.T) {
	t.Parallel()
	s := stack.Shared(t)
	for _, onRemove := range []string{"keep", "delete", "confirm"} {
		t.Run(onRemove, func(t *testing.T) {
			t.Parallel()
			repo, name := fixture.NewRepo(t), "life-"+onRemove
			// The second app keeps the output from being empty, which Argo CD would not prune.
			repo.Commit(configMapApp(name, "one", fmt.Sprintf(`%s, "onRemove": %q`, enabledOnDev, onRemove)), configMapApp(name+"-other", "one", enabledOnDev))
			s.Root(t, name, repo, ".")
			s.AwaitSynced(t, name, name+"-dev")

			repo.Replace("apps/"+name+"/.argocd.json", `"enabled": true`, `"enabled": false`)
			s.Deliver(t, name, repo.Commit())
			// Older versions delete without asking, and a fleet that names one is refused.
			if onRemove == "confirm" && !stack.IsBefore(t, "2.14") {
				confirmRemoval(t, s, name)
			}
			s.InCluster.AwaitGone(t, "applications", stack.Namespace, name+"-dev")
			s.AwaitSynced(t, name)
			if kept := s.Dev.Get(t, "configmaps", "default", name) != nil; kept != (onRemove == "keep") {
				t.Errorf("the workload is kept: %t", kept)
			}
		})
	}
}

func TestNeitherAFrozenAppNorItsRootTakesWorkloadsAlong(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	const deletable = `"clusters": {"dev": {"enabled": true}, "prod": {"enabled": true}}, "onRemove": "delete"`
	repo.Commit(configMapApp("life-frozen", "one", deletable), fixture.Files{".argocd-fleet.json": "{}"})
	s.Bootstrap(t, repo, "--name", "life-freeze")
	s.AwaitSynced(t, "life-freeze", "life-frozen-dev", "life-frozen-prod")

	repo.Fanout("freeze", "prod", "--reason", "Sale")
	s.Deliver(t, "life-freeze", repo.Commit())
	s.AwaitApp(t, "life-frozen-prod", "frozen", func(app *v1alpha1.Application) bool { return app.Spec.SyncPolicy == nil })
	repo.Replace("apps/life-frozen/.argocd.json", `"prod": {"enabled": true}`, `"prod": {"enabled": false}`)
	s.Deliver(t, "life-freeze", repo.Commit())
	s.InCluster.AwaitGone(t, "applications", stack.Namespace, "life-frozen-prod")
	if s.Prod.Get(t, "configmaps", "default", "life-frozen") == nil {
		t.Error("the frozen workload is gone")
	}

	if stack.IsBefore(t, "3.4") {
		return
	}
	// This is how Argo CD's UI deletes an Application by default.
	s.AwaitSynced(t, "life-freeze")
	s.InCluster.Patch(t, "applications", stack.Namespace, "life-freeze", `{"metadata": {"finalizers": ["resources-finalizer.argocd.argoproj.io"]}}`)
	s.InCluster.Delete(t, "applications", stack.Namespace, "life-freeze")
	s.InCluster.AwaitGone(t, "applications", stack.Namespace, "life-freeze")
	if child := s.App(t, "life-frozen-dev"); child == nil || child.DeletionTimestamp != nil {
		t.Error("the root took its child along")
	}
}

func confirmRemoval(t *testing.T, s *stack.Stack, root string) {
	s.AwaitApp(t, root, "waiting for a confirmation", func(app *v1alpha1.Application) bool {
		return app.Status.OperationState != nil && strings.Contains(app.Status.OperationState.Message, "confirm")
	})
	if child := s.App(t, root+"-dev"); child == nil || child.DeletionTimestamp != nil || s.Dev.Get(t, "configmaps", "default", root) == nil {
		t.Fatal("deletion began before it was confirmed")
	}
	approval := time.Now().Add(time.Second).UTC().Format(time.RFC3339)
	s.InCluster.Kubectl(t, "", "annotate", "application", root, "argocd.argoproj.io/deletion-approved="+approval)
}
