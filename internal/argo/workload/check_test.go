package workload

import (
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
)

func TestWhatArgoCDOrTheClusterWouldRefuse(t *testing.T) {
	const budget = "apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: a}"
	repo := files{}
	var cases []clusterCase
	for i, c := range []clusterCase{
		{Cluster{}, "apiVersion: x/v1, kind: X, metadata: {name: a, annotations: {wave: 1}}", "error: X a: wave in metadata.annotations must be a string"},
		{Cluster{}, "apiVersion: x/v1, kind: X, metadata: {name: a, annotations: {gone: null}}", "error: gone in metadata.annotations"},
		{Cluster{}, "apiVersion: x/v1, kind: X, metadata: {name: a, annotations: [x]}", "error: metadata.annotations must be a map"},
		{Cluster{}, "apiVersion: x/v1, kind: X, metadata: {name: a, annotations: null}, spec: {any: 1}", "a=<nil>"},
		{Cluster{ArgoCD: argo.Settings{Version: argo.Version{Major: 2, Minor: 14}}},
			"apiVersion: x/v1, kind: X, metadata: {name: a, labels: {tier: 1}}", "error: tier in metadata.labels"},
		{Cluster{}, "apiVersion: v1, kind: Service, metadata: {name: a}, spec: {prots: []}", `a=<nil>; Service a: unknown field "spec.prots"`},
		{Cluster{}, "apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {replicas: '2'}",
			`a=<nil>; Deployment a: the field "spec.replicas" must be a whole number, not this string`},
		{Cluster{}, "apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {pin: 4711}",
			`a=<nil>; Secret a: the field "stringData" must be a string, not this number`},
		{Cluster{}, "apiVersion: v1, kind: Secret, metadata: {name: a}, data: {key: not base64}",
			"a=<nil>; Secret a: a value has the wrong form: illegal base64 data at input byte 3"},
		{Cluster{}, "apiVersion: v1, kind: Pod, metadata: {name: a, creationTimestamp: null}, spec: {containers: [{resources: {limits: {cpu: 1}}}]}", "a=<nil>"},
		{Cluster{}, "apiVersion: apps/v1, kind: Deploymnet, metadata: {name: a}", "a=<nil>; Deploymnet a: apps/v1 has no such kind"},
		{Cluster{}, budget, "a=<nil>"},
		{Cluster{KubeVersion: "1.24.9"}, budget, "a=<nil>"},
		{Cluster{KubeVersion: "1.25"}, budget,
			"a=<nil>; PodDisruptionBudget a: policy/v1beta1 no longer serves it since Kubernetes 1.25, and the cluster has 1.25"},
		{Cluster{KubeVersion: "1.25", APIVersions: []string{"policy/v1beta1/PodDisruptionBudget"}}, budget, "a=<nil>"},
		{Cluster{KubeVersion: "1.30"}, "apiVersion: autoscaling/v2beta2, kind: HorizontalPodAutoscaler, metadata: {name: a}",
			"a=<nil>; HorizontalPodAutoscaler a: autoscaling/v2beta2 no longer serves it since Kubernetes 1.26, and the cluster has 1.30"},
		{Cluster{KubeVersion: "1.20"}, "apiVersion: batch/v1, kind: CronJob, metadata: {name: a}",
			"a=<nil>; CronJob a: batch/v1 serves it from Kubernetes 1.21, and the cluster has 1.20"},
	} {
		dir := "case-" + string(rune('a'+i))
		repo[dir+"/a.yaml"] = "--- \n{" + c.source + "}"
		cases = append(cases, clusterCase{c.cluster, "path: " + dir, c.want})
	}
	runOnClusters(t, repo, cases)
}
