//go:build e2e

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

var scaleApplications = flag.Int("applications", 1000, "how many Applications BenchmarkScale makes; a multiple of 10")

const scaleClusters = 10

// BenchmarkScale times Applications from a commit to their existence. Argo CD is told of the commit
// at once, as by a webhook. The children sync nothing, but the controller does compare each.
func BenchmarkScale(b *testing.B) {
	s := stack.Shared(b)
	for i := range scaleClusters {
		s.Alias(b, fmt.Sprintf("scale-%d", i), s.Dev)
	}
	for _, way := range []struct {
		name  string
		setUp func(*scaleRun) (notify func())
	}{
		{"one-root", func(r *scaleRun) func() { return r.roots() }},
		{"root-per-cluster", func(r *scaleRun) func() { return r.roots("--per", "cluster") }},
		{"applicationset", (*scaleRun).applicationSet},
	} {
		b.Run(way.name, func(b *testing.B) {
			if b.N > 1 {
				b.Fatal("run with -benchtime 1x, and repeat with -count")
			}
			b.StopTimer()
			r := &scaleRun{Stack: s, b: b, repo: fixture.NewRepo(b), apps: *scaleApplications / scaleClusters}
			// One app exists beforehand, so that the clone and the clusters' caches are warm.
			r.commitApps(1)
			notify := way.setUp(r)
			r.awaitApps(1)

			r.commitApps(1 + r.apps)
			b.StartTimer()
			notify()
			r.awaitApps(1 + r.apps)
			b.StopTimer()
			r.reportRootSize()
		})
	}
}

type scaleRun struct {
	*stack.Stack
	b         *testing.B
	repo      *fixture.Repo
	apps      int
	rootNames []string
}

func (r *scaleRun) commitApps(count int) {
	clusters := map[string]struct{}{}
	for i := range scaleClusters {
		clusters[fmt.Sprintf("scale-%d", i)] = struct{}{}
	}
	fleet, err := json.Marshal(map[string]any{"clusters": clusters})
	fixture.Must(r.b, err)
	files := fixture.Files{".argocd-fleet.json": string(fleet)}
	for i := range count {
		dir := fmt.Sprintf("apps/app%04d", i)
		files[dir+"/.argocd.json"] = `{"source": {"path": "{{dir}}/manifests"}, "destination": {"namespace": "default"},
			"labels": {"scale": "true"}, "selectors": [{"match": "", "enabled": true}]}`
		files[dir+"/manifests/configmap.yaml"] = fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app%04d}\n", i)
	}
	r.repo.Commit(files)
}

func (r *scaleRun) awaitApps(count int) {
	deadline := time.Now().Add(20 * time.Minute)
	for r.InCluster.Count(r.b, "applications", stack.Namespace, "scale=true") != count*scaleClusters {
		if time.Now().After(deadline) {
			r.b.Fatal("the Applications did not appear")
		}
		time.Sleep(time.Second / 2)
	}
}

func (r *scaleRun) roots(split ...string) (notify func()) {
	r.rootNames = r.Bootstrap(r.b, r.repo, append([]string{"--name", "scale"}, split...)...)
	// The roots go first, or they would bring back each child as it is removed.
	r.b.Cleanup(func() {
		for _, name := range r.rootNames {
			r.InCluster.Delete(r.b, "applications", stack.Namespace, name)
		}
	})
	r.AwaitSynced(r.b, r.rootNames...)
	return func() {
		for _, name := range r.rootNames {
			r.InCluster.Patch(r.b, "applications", stack.Namespace, name, `{"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}`)
		}
	}
}

func (r *scaleRun) applicationSet() (notify func()) {
	r.Own(r.b, r.repo)
	var clusters []map[string]string
	for i := range scaleClusters {
		clusters = append(clusters, map[string]string{"cluster": fmt.Sprintf("scale-%d", i)})
	}
	elements, err := json.Marshal(clusters)
	fixture.Must(r.b, err)
	r.InCluster.Apply(r.b, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: scale}
spec:
  goTemplate: true
  syncPolicy: {preserveResourcesOnDeletion: true}
  generators:
    - matrix:
        generators:
          - git: {repoURL: %[1]q, revision: main, directories: [{path: apps/*}]}
          - list: {elements: %[2]s}
  template:
    metadata:
      name: "{{.path.basename}}-{{.cluster}}"
      labels: {scale: "true", argocd-fanout/app: "{{.path.basename}}", argocd-fanout/cluster: "{{.cluster}}"}
      annotations: {argocd-fanout/file: "{{.path.path}}/.argocd.json"}
    spec:
      project: default
      source: {repoURL: %[1]q, targetRevision: main, path: "{{.path.path}}/manifests"}
      destination: {name: "{{.cluster}}", namespace: default}
`, r.repo.URL, elements))
	r.b.Cleanup(func() { r.InCluster.Delete(r.b, "applicationsets", stack.Namespace, "scale") })
	return func() {
		r.InCluster.Patch(r.b, "applicationsets", stack.Namespace, "scale", `{"metadata": {"annotations": {"argocd.argoproj.io/application-set-refresh": "true"}}}`)
	}
}

// reportRootSize reports what etcd holds for the roots once they have finished, for each child.
func (r *scaleRun) reportRootSize() {
	size := 0
	for _, name := range r.rootNames {
		r.AwaitSynced(r.b, name)
		encoded, err := r.InCluster.Get(r.b, "applications", stack.Namespace, name).MarshalJSON()
		fixture.Must(r.b, err)
		size += len(encoded)
	}
	if size > 0 {
		r.b.ReportMetric(float64(size)/float64((1+r.apps)*scaleClusters), "root-B/child")
	}
}
