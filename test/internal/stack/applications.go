//go:build e2e

package stack

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// Root creates a root Application that prunes, and runs the plugin in a folder of the repo's main
// branch. It also calls Own.
func (s *Stack) Root(t testing.TB, name string, repo *fixture.Repo, path string, parameters ...v1alpha1.ApplicationSourcePluginParameter) {
	t.Helper()
	s.Own(t, repo)
	plugin, err := json.Marshal(v1alpha1.ApplicationSourcePlugin{Name: "argocd-fanout", Parameters: parameters})
	fixture.Must(t, err)
	s.InCluster.Apply(t, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %q}
spec:
  project: default
  source: {repoURL: %q, targetRevision: main, path: %q, plugin: %s}
  destination: {name: in-cluster, namespace: argocd}
  syncPolicy: {automated: {prune: true}}
`, name, repo.URL, path, plugin))
}

// Own removes, when the test ends, every Application that has a source in the repo. Their
// workloads stay. If the test failed, their states are logged first.
func (s *Stack) Own(t testing.TB, repo *fixture.Repo) {
	t.Cleanup(func() {
		// A root that is in the middle of a sync can make children after the first round.
		for apps := s.AppsOf(t, repo); len(apps) > 0; apps = s.AppsOf(t, repo) {
			for _, app := range apps {
				if t.Failed() {
					t.Log(Describe(app))
				}
				_, err := s.InCluster.resource(t, "applications", Namespace).Patch(background, app.Name,
					types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
				if !apierrors.IsNotFound(err) {
					fixture.Must(t, err)
				}
				s.InCluster.Delete(t, "applications", Namespace, app.Name)
			}
		}
	})
}

// AppsOf returns the Applications that have a source in the repo.
func (s *Stack) AppsOf(t testing.TB, repo *fixture.Repo) []*v1alpha1.Application {
	t.Helper()
	var apps []*v1alpha1.Application
	for _, object := range s.InCluster.List(t, "applications", Namespace, "") {
		app := fixture.As[v1alpha1.Application](t, &object)
		if slices.ContainsFunc(app.Spec.GetSources(), func(source v1alpha1.ApplicationSource) bool { return source.RepoURL == repo.URL }) {
			apps = append(apps, app)
		}
	}
	return apps
}

// App returns an Application, or nil if there is none.
func (s *Stack) App(t testing.TB, name string) *v1alpha1.Application {
	t.Helper()
	object := s.InCluster.Get(t, "applications", Namespace, name)
	if object == nil {
		return nil
	}
	return fixture.As[v1alpha1.Application](t, object)
}

// AwaitApp waits until an Application exists and meets a condition, and returns it.
func (s *Stack) AwaitApp(t testing.TB, name, description string, met func(*v1alpha1.Application) bool) (app *v1alpha1.Application) {
	t.Helper()
	Eventually(t, func() error {
		if app = s.App(t, name); app == nil {
			return fmt.Errorf("there is no Application %s", name)
		}
		if !met(app) {
			return fmt.Errorf("not %s: %s", description, Describe(app))
		}
		return nil
	})
	return app
}

// Refresh has Argo CD look at git again, as a webhook would, and waits until it has compared.
func (s *Stack) Refresh(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		s.InCluster.Patch(t, "applications", Namespace, name, `{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"normal"}}}`)
	}
	for _, name := range names {
		s.AwaitApp(t, name, "refreshed", func(app *v1alpha1.Application) bool {
			_, pending := app.IsRefreshRequested()
			return !pending
		})
	}
}

// AwaitSynced waits until the Applications are Synced and no operation runs.
func (s *Stack) AwaitSynced(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		s.AwaitApp(t, name, "Synced", func(app *v1alpha1.Application) bool {
			return app.Status.Sync.Status == v1alpha1.SyncStatusCodeSynced && app.Operation == nil
		})
	}
}

// Deliver waits until Argo CD has seen a commit on an Application's branch.
func (s *Stack) Deliver(t testing.TB, name, commit string) {
	t.Helper()
	s.InCluster.Await(t, "applications", Namespace, name)
	Eventually(t, func() error {
		// A comparison that began before the commit can swallow one request, so ask until it shows.
		s.Refresh(t, name)
		app := s.App(t, name)
		if app.Status.Sync.Revision != commit && !slices.Contains(app.Status.Sync.Revisions, commit) {
			return fmt.Errorf("not at %s: %s", commit, Describe(app))
		}
		return nil
	})
}

// AwaitError refreshes an Application until its conditions contain every text, and returns them.
func (s *Stack) AwaitError(t testing.TB, name string, texts ...string) (conditions string) {
	t.Helper()
	s.InCluster.Await(t, "applications", Namespace, name)
	Eventually(t, func() error {
		s.Refresh(t, name)
		conditions = conditionsOf(s.App(t, name))
		for _, text := range texts {
			if !strings.Contains(conditions, text) {
				return fmt.Errorf("the conditions of %s lack %q: %s", name, text, conditions)
			}
		}
		return nil
	})
	return conditions
}

// Sync starts a manual sync, as the button in the UI does.
func (s *Stack) Sync(t testing.TB, name string) {
	t.Helper()
	operation := v1alpha1.Operation{Sync: &v1alpha1.SyncOperation{}}
	if policy := s.App(t, name).Spec.SyncPolicy; policy != nil {
		operation.Sync.SyncOptions = policy.SyncOptions
	}
	encoded, err := json.Marshal(operation)
	fixture.Must(t, err)
	s.InCluster.Patch(t, "applications", Namespace, name, fmt.Sprintf(`{"operation":%s}`, encoded))
}

// Describe summarises an Application's state for a failure message.
func Describe(app *v1alpha1.Application) string {
	text := fmt.Sprintf("%s: sync %q, health %q", app.Name, app.Status.Sync.Status, app.Status.Health.Status)
	if state := app.Status.OperationState; state != nil {
		text += fmt.Sprintf(", operation %s (%s)", state.Phase, state.Message)
	}
	for _, resource := range app.Status.Resources {
		if resource.Status != v1alpha1.SyncStatusCodeSynced {
			text += fmt.Sprintf("\n  %s %s is %s", resource.Kind, resource.Name, resource.Status)
		}
	}
	return text + conditionsOf(app)
}

func conditionsOf(app *v1alpha1.Application) string {
	var text strings.Builder
	for _, condition := range app.Status.Conditions {
		fmt.Fprintf(&text, "\n  %s: %s", condition.Type, condition.Message)
	}
	return text.String()
}
