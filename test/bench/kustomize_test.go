package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

const kustomizeBase = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: web
      containers:
        - name: web
          image: registry.example.com/web:1.0.0
          ports: [{name: http, containerPort: 8080}]
          envFrom: [{configMapRef: {name: settings}}]
          resources: {requests: {cpu: 100m, memory: 128Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
`

const kustomizeOverlay = `resources: [../../base]
namespace: shop
labels: [{pairs: {cluster: cluster%d}}]
images: [{name: registry.example.com/web, newTag: 1.0.%d}]
configMapGenerator: [{name: settings, behavior: merge, literals: [CLUSTER=cluster%[1]d]}]
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: %[1]d
        template: {spec: {containers: [{name: web, resources: {limits: {memory: 1Gi}}}]}}
`

// BenchmarkKustomize compares template with one "kustomize build" for each of 200 Applications, on every core.
// Each app has a base, and an overlay with a patch for each cluster. The target is 3 times as fast.
// It needs kustomize on PATH.
func BenchmarkKustomize(b *testing.B) {
	const objects = 5
	fleet, files := &workloadFleet{Repo: fixture.NewRepo(b), cacheDir: b.TempDir()}, fixture.Files{}
	for app := range workloadApps {
		dir := fmt.Sprint("apps/app", app)
		files[dir+"/base/objects.yaml"] = kustomizeBase
		files[dir+"/base/kustomization.yaml"] = "{resources: [objects.yaml], configMapGenerator: [{name: settings, literals: [LEVEL=info]}]}"
		clusters := joined(workloadClusters, func(cluster int) string {
			files[fmt.Sprintf("%s/overlays/cluster%d/kustomization.yaml", dir, cluster)] = fmt.Sprintf(kustomizeOverlay, cluster, app)
			return fmt.Sprintf(`"cluster%d": {"enabled": true}`, cluster)
		})
		files[dir+"/.argocd.json"] = `{"source": {"path": "{{dir}}/overlays/{{cluster}}"}, "clusters": {` + clusters + `}}`
	}
	fleet.Commit(files)
	fixture.Binary(b)
	var ours, theirs workloadCost
	for b.Loop() {
		ourOutput, ourCost := fleet.timeFanout(b, "template")
		theirOutput, theirCost := timeEach(b, func(app, cluster string) *exec.Cmd {
			return exec.Command("kustomize", "build", filepath.Join(fleet.Dir, "apps", app, "overlays", cluster))
		})
		ours.add(ourCost)
		theirs.add(theirCost)
		for name, output := range map[string]string{"template": ourOutput, "kustomize": theirOutput} {
			if got, want := strings.Count(output, "\nkind: "), workloadApps*workloadClusters*objects; got != want {
				b.Fatalf("%s printed %d objects, want %d", name, got, want)
			}
		}
	}
	reportAgainst(b, "kustomize", ours, theirs)
}
