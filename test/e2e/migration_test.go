//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/google/go-cmp/cmp"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// The commands come from docs/migration.md itself.
func TestMigrationKeepsEveryWorkload(t *testing.T) {
	t.Parallel()
	m := startMigration(t, "ledger")
	m.run("kubectl get applications -n argocd -o custom-columns")
	m.run("kubectl get applications ledger-dev ledger-prod")
	m.repo.Commit()
	m.handOver()
	m.checkUntouched("after the handover")
	for _, name := range m.apps() {
		if app := m.App(t, name); len(app.OwnerReferences) != 0 || len(app.Finalizers) != 1 {
			t.Errorf("%s has the owners %v and the finalizers %v, want none and the old one", name, app.OwnerReferences, app.Finalizers)
		}
	}

	// The root has applied the finalizer, so it can take it away.
	m.Deliver(t, m.root(), m.dropOnRemove())
	for _, name := range m.apps() {
		m.AwaitApp(t, name, "without its finalizer", func(app *v1alpha1.Application) bool { return len(app.Finalizers) == 0 })
	}
	m.removeFromDev()
}

func TestMigrationTakesOffAFinalizerThatTheRootNeverApplied(t *testing.T) {
	t.Parallel()
	m := startMigration(t, "tally")
	m.run("kubectl get applications ledger-dev ledger-prod")
	m.dropOnRemove()
	m.handOver()
	if finalizers := m.App(t, "tally-dev").Finalizers; len(finalizers) != 0 {
		t.Fatalf("the file says keep, and the finalizers are %v", finalizers)
	}
	// One that comes later, as Argo CD's own for a PostDelete hook, is not fought over.
	m.InCluster.Patch(t, "applications", stack.Namespace, "tally-prod", `{"metadata": {"finalizers": ["example.com/later"]}}`)
	m.RequireStaysSynced(t, m.root())
	if finalizers := m.App(t, "tally-prod").Finalizers; len(finalizers) != 1 {
		t.Fatalf("the later finalizers are %v", finalizers)
	}
	m.removeFromDev()

	m.run("kubectl delete application ledger-root")
	m.InCluster.Apply(t, fmt.Sprintf(migrationSet, m.name, m.repo.URL))
	for _, name := range m.apps() {
		m.AwaitApp(t, name, "owned by the set again", func(app *v1alpha1.Application) bool { return len(app.OwnerReferences) == 1 })
	}
	m.AwaitSynced(t, m.apps()...)
	m.checkUntouched("after going back")
}

// This is what the guide's --cascade=orphan prevents.
func TestMigrationWithoutOrphaningDeletesWorkloads(t *testing.T) {
	t.Parallel()
	m := startMigration(t, "abacus")
	m.InCluster.Kubectl(t, "", "delete", "applicationset", m.name)
	m.Prod.AwaitGone(t, "deployments", m.name, m.name)
}

// migration is an ApplicationSet with synced Applications on dev and prod.
type migration struct {
	*stack.Stack
	t    *testing.T
	repo *fixture.Repo
	// name stands for the guide's "ledger".
	name   string
	before map[string]string
}

func startMigration(t *testing.T, name string) *migration {
	m := &migration{Stack: stack.Shared(t), t: t, repo: fixture.NewRepo(t), name: name}
	chart := fixture.Chart(name, "1.0.0")
	chart["templates/deployment.yaml"] = migrationDeployment
	m.repo.Commit(chart.Under("chart"))
	m.Own(t, m.repo)
	m.InCluster.Apply(t, fmt.Sprintf(migrationSet, name, m.repo.URL))
	t.Cleanup(func() { m.InCluster.Delete(t, "applicationsets", stack.Namespace, name) })
	m.AwaitSynced(t, m.apps()...)
	m.awaitGarbageCollector()
	m.before = m.workloads()
	return m
}

// awaitGarbageCollector waits until it has noticed Argo CD's kinds, which in a new cluster takes it half a minute.
// Before that, an orphaning delete leaves the owner references on, and the Applications go after all.
func (m *migration) awaitGarbageCollector() {
	m.InCluster.Apply(m.t, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: %s-ownerless
  namespace: %s
  annotations: {argocd.argoproj.io/skip-reconcile: "true"}
  ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: gone, uid: gone}]
spec: {project: default, destination: {name: in-cluster}}
`, m.name, stack.Namespace))
	m.InCluster.AwaitGone(m.t, "applications", stack.Namespace, m.name+"-ownerless")
}

func (m *migration) apps() []string { return []string{m.name + "-dev", m.name + "-prod"} }
func (m *migration) root() string   { return m.name + "-root" }

func (m *migration) run(command string) {
	m.t.Helper()
	reader{m.t, "migration.md", m.repo.Dir, m.InCluster}.follow(command, "ledger", m.name)
}

func (m *migration) handOver() {
	m.t.Helper()
	uid := m.App(m.t, m.name+"-prod").UID
	m.run("kubectl delete applicationset")
	m.run("argocd-fanout bootstrap")
	m.AwaitSynced(m.t, m.root())
	for _, name := range m.apps() {
		m.AwaitApp(m.t, name, "taken over by the root", func(app *v1alpha1.Application) bool { return app.Labels["argocd-fanout/app"] == m.name })
	}
	m.Refresh(m.t, m.apps()...)
	m.AwaitSynced(m.t, m.apps()...)
	if m.App(m.t, m.name+"-prod").UID != uid {
		m.t.Error("the Application was deleted and made again")
	}
}

func (m *migration) dropOnRemove() (commit string) {
	m.repo.Replace("apps/"+m.name+"/.argocd.json", `"onRemove": "delete",`, "")
	return m.repo.Commit()
}

// removeFromDev shows that the root now rules the Applications, and that their workloads outlive them.
func (m *migration) removeFromDev() {
	m.t.Helper()
	m.repo.Replace("apps/"+m.name+"/.argocd.json", `"enabled": true`, `"enabled": false`)
	m.Deliver(m.t, m.root(), m.repo.Commit())
	m.InCluster.AwaitGone(m.t, "applications", stack.Namespace, m.name+"-dev")
	m.checkUntouched("after the Application on dev was removed")
}

// workloads gives each one's UID, and its resource version, which any write would change.
func (m *migration) workloads() map[string]string {
	found := map[string]string{}
	for _, cluster := range []*stack.Cluster{m.Dev, m.Prod} {
		for _, resource := range []string{"configmaps", "deployments"} {
			object := cluster.Await(m.t, resource, m.name, m.name)
			found[cluster.Name+" "+resource] = fmt.Sprint(object.GetUID(), " at ", object.GetResourceVersion())
		}
	}
	return found
}

func (m *migration) checkUntouched(when string) {
	m.t.Helper()
	if diff := cmp.Diff(m.before, m.workloads()); diff != "" {
		m.t.Errorf("workloads changed %s:\n%s", when, diff)
	}
}

const migrationSet = `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %[1]s}
spec:
  generators:
    - list: {elements: [{cluster: dev, message: hello}, {cluster: prod, message: welcome}]}
  template:
    metadata: {name: "%[1]s-{{cluster}}"}
    spec:
      project: default
      destination: {name: "{{cluster}}", namespace: %[1]s}
      source:
        repoURL: %[2]q
        targetRevision: main
        path: chart
        helm: {parameters: [{name: message, value: "{{message}}"}]}
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
`

// The release's name is in the selector, which cannot change.
const migrationDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: "{{ .Chart.Name }}"}
spec:
  selector: {matchLabels: {release: "{{ .Release.Name }}"}}
  template:
    metadata: {labels: {release: "{{ .Release.Name }}"}}
    spec:
      containers: [{name: main, image: example, args: ["{{ .Values.message }}"]}]
`
