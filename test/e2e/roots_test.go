//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// Not parallel: the health check changes how every root behaves.
func TestWavesWaitForChildrenOnceTheHealthCheckIsInstalled(t *testing.T) {
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	reader{t, "install.md", fixture.Path(), s.InCluster}.follow("application-health.yaml")
	t.Cleanup(func() {
		s.InCluster.Patch(t, "configmaps", stack.Namespace, "argocd-cm", `{"data": {"resource.customizations.health.argoproj.io_Application": null}}`)
	})
	repo.Commit(configMapApp("waves-first", "one", enabledOnDev+`, "syncWave": -10`), configMapApp("waves-second", "one", enabledOnDev), fixture.Files{
		"apps/waves-first/deployment.yaml": `
apiVersion: apps/v1
kind: Deployment
metadata: {name: waves}
spec:
  selector: {matchLabels: {app: waves}}
  template: {metadata: {labels: {app: waves}}, spec: {containers: [{name: main, image: none}]}}`,
	})
	s.Bootstrap(t, repo, "--name", "waves")
	const quickRetries = `{"retry": {"limit": 1, "backoff": {"duration": "1s"}}}`
	s.InCluster.Patch(t, "applications", stack.Namespace, "waves", `{"spec": {"syncPolicy": `+quickRetries+`}}`)

	s.AwaitSynced(t, "waves-first-dev")
	s.AwaitApp(t, "waves", "waiting for the first wave", func(app *v1alpha1.Application) bool {
		state := app.Status.OperationState
		return state != nil && strings.Contains(state.Message, "waiting for healthy state of argoproj.io/Application/waves-first-dev")
	})
	s.Refresh(t, "waves-first-dev", "waves")
	if s.App(t, "waves-second-dev") != nil {
		t.Fatal("the second wave began while the first was not healthy")
	}

	newPipeline(t, repo).through(s, "reader").awaitState("waves-second-dev",
		"missing: Argo CD has no such Application; the sync of the root waves waits for waves-first-dev to be healthy")

	setStatus := func(conditions string) {
		generation := s.Dev.Get(t, "deployments", "default", "waves").GetGeneration()
		s.Dev.Patch(t, "deployments", "default", "waves", fmt.Sprintf(`{"status": {"observedGeneration": %d, "replicas": 1,
			"updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1, "conditions": %s}}`, generation, conditions), "status")
	}
	setStatus("null")
	s.AwaitSynced(t, "waves-second-dev", "waves")

	// Each step changes both waves. The root must give up, after a retry, and leave the second as it was.
	step := func(label, first string) string {
		marked := enabledOnDev + `, "labels": {"step": "` + label + `"}`
		return repo.Commit(configMapApp("waves-first", first, marked+`, "syncWave": -10`), configMapApp("waves-second", "one", marked),
			fixture.Files{".argocd-fleet.json": `{"defaults": {"syncPolicy": ` + quickRetries + `}}`})
	}
	requireHeld := func(commit string) {
		t.Helper()
		s.Deliver(t, "waves", commit)
		s.AwaitApp(t, "waves", "failed after a retry", func(app *v1alpha1.Application) bool {
			state := app.Status.OperationState
			return state != nil && state.Phase == "Failed" && state.RetryCount > 0 && state.Operation.Sync.Revision == commit
		})
		if label := s.App(t, "waves-second-dev").Labels["step"]; label != "" {
			t.Fatalf("the second wave took the step %q", label)
		}
	}
	setStatus(`[{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]`)
	s.AwaitApp(t, "waves-first-dev", "Degraded", func(app *v1alpha1.Application) bool { return app.Status.Health.Status == "Degraded" })
	requireHeld(step("degraded", "one"))

	// The API server refuses a ConfigMap whose data is a list, so this sync fails while all that runs is healthy.
	setStatus("null")
	s.AwaitApp(t, "waves-first-dev", "Healthy", func(app *v1alpha1.Application) bool { return app.Status.Health.Status == "Healthy" })
	broken := step("failed", "[two]")
	s.Deliver(t, "waves-first-dev", broken)
	requireHeld(broken)

	back := step("back", "one")
	s.Deliver(t, "waves-first-dev", back)
	s.Deliver(t, "waves", back)
	s.AwaitApp(t, "waves-second-dev", "rolled back", func(app *v1alpha1.Application) bool { return app.Labels["step"] == "back" })
	s.AwaitSynced(t, "waves")
}

func TestChangingHowRootsAreSplitDeletesNoChild(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	const everywhere = `"selectors": [{"match": "", "enabled": true}], "onRemove": "delete"`
	repo.Commit(configMapApp("split-a", "one", everywhere), configMapApp("split-b", "one", everywhere), fixture.Files{".argocd-fleet.json": `{
		"clusters": {"dev": {}, "staging": {}},
		"defaults": {"project": "split"},
		"projects": {"split": {"sourceRepos": ["*"], "destinations": [{"match": "", "namespace": "default"}]}},
		"teams": {
			"a": {"paths": ["apps/split-a"], "allow": {"projects": ["split"]}},
			"b": {"paths": ["apps/split-b"], "allow": {"projects": ["split"]}}}}`})
	children := []string{"split-a-dev", "split-a-staging", "split-b-dev", "split-b-staging"}
	identities := func() (uids string) {
		for _, name := range children {
			app := s.InCluster.Await(t, "applications", stack.Namespace, name)
			uids += fmt.Sprintln(name, app.GetUID(), app.GetDeletionTimestamp())
		}
		return uids + string(s.InCluster.Await(t, "appprojects", stack.Namespace, "split").GetUID())
	}
	s.Own(t, repo)
	roots := []string{"split"}
	reader{t, "install.md", repo.Dir, s.InCluster}.follow("bootstrap examples/selective", "examples/selective --name selective", "--name split")
	s.AwaitSynced(t, append(roots, children...)...)
	before := identities()

	for _, split := range []string{"--per team", "--per cluster", ""} {
		roots = replaceRoots(t, s, repo, roots, "--name split "+split)
		if now := identities(); now != before {
			t.Fatalf("after %q the children are\n%s\nand were\n%s", split, now, before)
		}
	}

	// The last root really owns them.
	repo.Git("rm", "-r", "apps/split-b")
	s.Deliver(t, roots[0], repo.Commit())
	s.Staging.AwaitGone(t, "configmaps", "default", "split-b")
}

func replaceRoots(t *testing.T, s *stack.Stack, repo *fixture.Repo, old []string, flags string) (roots []string) {
	reader{t, "install.md", repo.Dir, s.InCluster}.follow("Delete the old roots",
		"fanout-config", strings.Join(old, " "), "--per team", flags)
	for _, root := range fixture.Objects(t, repo.Read("roots.yaml")) {
		roots = append(roots, root.GetName())
	}
	s.Refresh(t, roots...)
	for _, root := range roots {
		s.AwaitApp(t, root, "the only owner of its children", func(app *v1alpha1.Application) bool {
			return app.Status.Sync.Status == v1alpha1.SyncStatusCodeSynced && len(app.Status.Conditions) == 0
		})
		requireTracksItsResources(t, s, root)
	}
	return roots
}

func requireTracksItsResources(t *testing.T, s *stack.Stack, root string) {
	t.Helper()
	for _, resource := range s.App(t, root).Status.Resources {
		object := s.InCluster.Get(t, strings.ToLower(resource.Kind)+"s", stack.Namespace, resource.Name)
		// Argo CD 3 tracks by annotation, and 2 by label.
		owner, _, _ := strings.Cut(object.GetAnnotations()["argocd.argoproj.io/tracking-id"], ":")
		fixture.Must(t, stack.Equal("the owner of "+resource.Name, cmp.Or(owner, object.GetLabels()["app.kubernetes.io/instance"]), root))
	}
}
