//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

const zonesFleet = "examples/zones/.argocd-fleet.json"

// One Argo CD plays each zone in turn. It can reach both zones' clusters, so only the product keeps them apart.
func TestExampleZones(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), exampleRepo(t, "examples/zones")
	public, restricted := s.Staging, s.Prod
	s.InCluster.InstallOperatorCRDs(t)
	restricted.InstallOperatorCRDs(t)
	// No operator runs, so the test makes the Secrets that they would.
	s.Alias(t, "public-1", public)
	s.Alias(t, "restricted-1", restricted)

	root := s.Bootstrap(t, repo, "examples/zones", "--zone", "public", "--name", "zones-public")[0]
	// Argo CD holds the later waves back until the operator reports the credentials ready.
	s.InCluster.Await(t, "externalsecrets", stack.Namespace, "cluster-public-1")
	s.InCluster.Patch(t, "externalsecrets", stack.Namespace, "cluster-public-1", `{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`, "status")
	public.Await(t, "deployments", "shop", "catalog")
	s.RequireStaysSynced(t, root)
	requireAcceptedAsPrinted(t, s.InCluster, repo.Fanout("render", "examples/zones", "--zone", "public", "--kinds", "clusters"))
	for _, resource := range s.App(t, root).Status.Resources {
		if !strings.Contains(resource.Name, "public-1") {
			t.Errorf("the public zone has %s %s", resource.Kind, resource.Name)
		}
	}
	if restricted.Get(t, "namespaces", "", "records") != nil || restricted.Get(t, "namespaces", "", "shop") != nil || public.Get(t, "namespaces", "", "records") != nil {
		t.Error("a namespace is in the wrong zone")
	}

	z := zone{s, repo, root, public}
	z.addTeam(t, "kept", "keep")
	z.requireConfined(t, "kept")
	z.removeTeam(t, "kept", false)

	repo.Replace(zonesFleet, `"clusters": {`, `"onRemove": "delete", "clusters": {`)
	z.addTeam(t, "dropped", "delete")
	z.removeTeam(t, "dropped", true)
	if public.Get(t, "deployments", "shop", "catalog") == nil {
		t.Error("another team's workload is gone")
	}

	s.InCluster.Delete(t, "applications", stack.Namespace, root)
	root = "zones-restricted"
	reader{t, "zones.md", repo.Dir, s.InCluster}.follow("--zone restricted", "bootstrap", "bootstrap --name "+root)
	restricted.Await(t, "deployments", "records", "archive")
	restricted.Await(t, "vaultstaticsecrets", "records", "registry-pull-secret")
	s.RequireStaysSynced(t, root)
	s.RequireStaysSynced(t, "records-restricted-1-environment")
	requireAcceptedAsPrinted(t, s.InCluster, repo.Fanout("render", "examples/zones", "--zone", "restricted", "--kinds", "clusters"))
	environment := s.App(t, "records-restricted-1-environment").Spec.Source.Plugin.Parameters[0].Array
	requireAcceptedAsPrinted(t, restricted, strings.Join(environment, "\n"))
}

// requireAcceptedAsPrinted has the API server check objects against their CRDs, unknown fields included.
func requireAcceptedAsPrinted(t *testing.T, cluster *stack.Cluster, objects string) {
	t.Helper()
	cluster.Kubectl(t, objects, "apply", "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict", "-f", "-")
}

type zone struct {
	*stack.Stack
	repo    *fixture.Repo
	root    string
	cluster *stack.Cluster
}

func (z zone) addTeam(t *testing.T, team, onRemove string) {
	t.Helper()
	z.repo.Replace(zonesFleet, `"teams": {`, teamEntry(team))
	z.repo.Replace(zonesFleet, `"environments": [`, environmentEntry(team))
	z.Deliver(t, z.root, z.repo.Commit(fixture.Files{
		".argocd.json": fmt.Sprintf(`{"source": {"path": "{{dir}}"}, "project": "%[1]s-{{cluster}}", "destination": {"namespace": %[1]q},
			"onRemove": %[2]q, "clusters": {"public-1": {"enabled": true}}}`, team, onRemove),
		"configmap.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\n",
	}.Under("examples/zones/teams/"+team)))

	z.cluster.Await(t, "configmaps", team, "app")
	z.AwaitSynced(t, z.root, team+"-public-1-environment", team+"-public-1")
	z.requireQuota(t, team)
	z.InCluster.Await(t, "appprojects", stack.Namespace, team+"-public-1")
	for _, other := range []*stack.Cluster{z.InCluster, z.Prod} {
		if other.Get(t, "namespaces", "", team) != nil {
			t.Errorf("%s has the namespace %s", other.Name, team)
		}
	}
}

func teamEntry(team string) string {
	return fmt.Sprintf(`"teams": {%[1]q: {"paths": ["examples/zones/teams/%[1]s"], "allow": {"projects": ["%[1]s-*"]}},`, team)
}

func environmentEntry(team string) string {
	return fmt.Sprintf(`"environments": [{"team": %q, "match": "data=public", "quota": {"pods": 5}},`, team)
}

func (z zone) requireQuota(t *testing.T, team string) {
	t.Helper()
	quota := z.cluster.Get(t, "resourcequotas", team, "environment")
	fixture.Must(t, stack.Equal("the quota of pods", fixture.Field(quota, "spec", "hard", "pods"), "5"))
}

// requireConfined has the team's app try what its project forbids.
func (z zone) requireConfined(t *testing.T, team string) {
	t.Helper()
	app, file := team+"-public-1", "examples/zones/teams/"+team+"/attempt.yaml"
	z.Deliver(t, app, z.repo.Commit(fixture.Files{file: `
apiVersion: v1
kind: ResourceQuota
metadata: {name: environment}
spec: {hard: {pods: "500"}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: intruder, namespace: shop}
`}))
	z.AwaitApp(t, app, "refused", func(app *v1alpha1.Application) bool {
		if app.Status.OperationState == nil { // between two operations
			return false
		}
		state := fmt.Sprint(app.Status.OperationState.SyncResult)
		return strings.Contains(state, "ResourceQuota is not permitted") && strings.Contains(state, "namespace shop is not permitted")
	})
	z.requireQuota(t, team)
	if z.cluster.Get(t, "configmaps", "shop", "intruder") != nil {
		t.Error("the team wrote to another namespace")
	}
}

func (z zone) removeTeam(t *testing.T, team string, deletes bool) {
	t.Helper()
	z.repo.Replace(zonesFleet, teamEntry(team), `"teams": {`)
	z.repo.Replace(zonesFleet, environmentEntry(team), `"environments": [`)
	z.repo.Git("rm", "-r", "examples/zones/teams/"+team)
	z.Deliver(t, z.root, z.repo.Commit())

	project := team + "-public-1"
	z.InCluster.AwaitGone(t, "applications", stack.Namespace, project)
	z.InCluster.AwaitGone(t, "applications", stack.Namespace, project+"-environment")
	z.AwaitApp(t, z.root, "done", func(app *v1alpha1.Application) bool { return app.Operation == nil })
	if deletes {
		z.InCluster.AwaitGone(t, "appprojects", stack.Namespace, project)
		z.cluster.AwaitGone(t, "namespaces", "", team)
		return
	}
	z.requireQuota(t, team)
	if z.InCluster.Get(t, "appprojects", stack.Namespace, project) == nil || z.cluster.Get(t, "configmaps", team, "app") == nil {
		t.Error("the team's project or workload is gone")
	}
	z.AwaitSynced(t, z.root) // although it still owns the project
	z.InCluster.Delete(t, "appprojects", stack.Namespace, project)
}
