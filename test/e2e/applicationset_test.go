//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// applicationSet is one that calls a generator.
type applicationSet struct {
	*stack.Stack
	t    *testing.T
	name string
}

// refreshUntil has the controller call again every two seconds until check passes. Any change of an annotation
// does that. The one that webhooks set would not: after a failure it stays, so setting it changes nothing.
func (s applicationSet) refreshUntil(check func() error) {
	s.t.Helper()
	s.InCluster.Await(s.t, "applicationsets", stack.Namespace, s.name)
	stack.Eventually(s.t, func() error {
		err := check()
		if err != nil {
			s.InCluster.Patch(s.t, "applicationsets", stack.Namespace, s.name, fmt.Sprintf(`{"metadata": {"annotations": {"asked": "%d"}}}`, time.Now().Unix()/2))
			return fmt.Errorf("%w; the ApplicationSet says: %s", err, s.setError())
		}
		return nil
	})
}

func (s applicationSet) setError() string {
	set := fixture.As[v1alpha1.ApplicationSet](s.t, s.InCluster.Get(s.t, "applicationsets", stack.Namespace, s.name))
	for _, condition := range set.Status.Conditions {
		if condition.Type == v1alpha1.ApplicationSetConditionErrorOccurred && condition.Status == v1alpha1.ApplicationSetConditionStatusTrue {
			return condition.Message
		}
	}
	return ""
}

func (s applicationSet) awaitError(text string) {
	s.t.Helper()
	s.refreshUntil(func() error { return stack.Equal("showing "+text, strings.Contains(s.setError(), text), true) })
}

// owned lists the Applications that the ApplicationSet owns.
func (s applicationSet) owned() []*unstructured.Unstructured {
	var apps []*unstructured.Unstructured
	for _, app := range s.InCluster.List(s.t, "applications", stack.Namespace, "") {
		if owners := app.GetOwnerReferences(); len(owners) == 1 && owners[0].Name == s.name {
			apps = append(apps, &app)
		}
	}
	return apps
}

// awaitOwning waits until the ApplicationSet's Applications are exactly those that render printed.
func (s applicationSet) awaitOwning(rendered string) {
	s.t.Helper()
	written := func(apps []*unstructured.Unstructured) map[string][]any {
		byName := map[string][]any{}
		for _, app := range apps {
			byName[app.GetName()] = []any{app.GetLabels(), app.GetAnnotations(), app.GetFinalizers(), app.Object["spec"]}
		}
		return byName
	}
	want := written(fixture.Objects(s.t, rendered))
	s.refreshUntil(func() error {
		if got := written(s.owned()); !reflect.DeepEqual(got, want) || s.setError() != "" {
			gotJSON, _ := json.Marshal(got)
			wantJSON, _ := json.Marshal(want)
			return fmt.Errorf("the Applications are\n%s\nand render prints\n%s", gotJSON, wantJSON)
		}
		return nil
	})
}

// watchSurvival returns a check that these very Applications are still there, and not being deleted.
func (s applicationSet) watchSurvival(names ...string) func() {
	uids := map[string]string{}
	for _, name := range names {
		uids[name] = string(s.InCluster.Await(s.t, "applications", stack.Namespace, name).GetUID())
	}
	return func() {
		s.t.Helper()
		for name, uid := range uids {
			if app := s.App(s.t, name); app == nil || string(app.UID) != uid || app.DeletionTimestamp != nil {
				s.t.Fatalf("%s was deleted", name)
			}
		}
	}
}

// collectGarbage runs Kubernetes' garbage collector, which deletes or releases what an owner leaves behind.
func (s applicationSet) collectGarbage() {
	cmd := exec.Command("kube-controller-manager", "--kubeconfig", s.InCluster.Kubeconfig,
		"--controllers=garbage-collector-controller", "--secure-port=0", "--leader-elect=false")
	fixture.EndWithTests(cmd)
	fixture.Must(s.t, cmd.Start())
	s.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}
