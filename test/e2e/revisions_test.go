//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

func chartData(version, message string) map[string]string {
	return map[string]string{"version": version, "message": message}
}

// The first three ways in which a chart and its values can lie.
func TestEachClusterGetsItsChartAndValuesRevision(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	app := func(name, source, staging string) fixture.Files {
		return fixture.Files{
			".argocd.json": fmt.Sprintf(`{
				"source": %s, "destination": {"namespace": "default"}, "syncPolicy": {"automated": {"prune": true, "selfHeal": false}},
				"clusters": {"prod": {"enabled": true}, "staging": {"enabled": true, %s}, "dev": {"enabled": false}}}`, source, staging),
			"values.yaml":         "message: shared on main",
			"values.staging.yaml": "message: staging on main",
		}.Under("apps/" + name)
	}
	repo.Commit(fixture.Chart("rows-tagged", "1.0.0").Under("charts/tagged"))
	repo.Git("tag", "v1")
	repo.Commit(fixture.Chart("rows-tagged", "2.0.0").Under("charts/tagged"))
	repo.Git("tag", "v2")
	charts := fixture.ServeCharts(t, fixture.Chart("rows-apart", "1.0.0"), fixture.Chart("rows-apart", "2.0.0"), fixture.Chart("rows-apart", "2.1.0"))
	repo.Commit(
		app("rows-apart", fmt.Sprintf(`{"repoURL": %q, "chart": "rows-apart", "targetRevision": "1.0.0"}`, charts), `"chartRevision": "2.0.0", "valuesRevision": "develop"`),
		app("rows-together", `{"path": "charts/together"}`, `"valuesRevision": "develop"`),
		app("rows-tagged", `{"path": "charts/tagged", "targetRevision": "v1"}`, `"chartRevision": "v2"`),
		fixture.Chart("rows-together", "1.0.0").Under("charts/together"),
		fixture.Chart("rows-tagged", "3.0.0").Under("charts/tagged"))
	repo.CommitOn("develop", fixture.Chart("rows-together", "2.0.0").Under("charts/together"), fixture.Files{
		"apps/rows-apart/values.staging.yaml":    "message: staging on develop",
		"apps/rows-together/values.staging.yaml": "message: staging on develop",
	})
	s.Root(t, "rows", repo, ".")

	for name, staging := range map[string]string{"rows-apart": "staging on develop", "rows-together": "staging on develop", "rows-tagged": "staging on main"} {
		s.Prod.AwaitConfigMap(t, "default", name, chartData("1.0.0", "shared on main"))
		s.Staging.AwaitConfigMap(t, "default", name, chartData("2.0.0", staging))
		if s.App(t, name+"-dev") != nil || s.Dev.Get(t, "configmaps", "default", name) != nil {
			t.Errorf("%s is disabled on dev, and arrived there", name)
		}
	}
	s.RequireStaysSynced(t, "rows")

	// One cluster's chartRevision changes that cluster alone.
	prod := s.Prod.Get(t, "configmaps", "default", "rows-apart")
	repo.Replace("apps/rows-apart/.argocd.json", `"2.0.0"`, `"2.1.0"`)
	commit := repo.Commit()
	s.Deliver(t, "rows", commit)
	s.Staging.AwaitConfigMap(t, "default", "rows-apart", chartData("2.1.0", "staging on develop"))
	s.Deliver(t, "rows-apart-prod", commit)
	s.AwaitSynced(t, "rows-apart-prod")
	if now := s.Prod.Get(t, "configmaps", "default", "rows-apart"); now.GetResourceVersion() != prod.GetResourceVersion() {
		t.Errorf("production changed from %v to %v", prod, now)
	}

	// Inlined values travel through the root.
	s.Deliver(t, "rows", repo.Commit(fixture.Files{"apps/rows-tagged/values.staging.yaml": "message: edited"}))
	s.Staging.AwaitConfigMap(t, "default", "rows-tagged", chartData("2.0.0", "edited"))
	s.RequireStaysSynced(t, "rows")
}

func TestMovingAnAppsFolderKeepsItsValues(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	repo.Commit(fixture.Files{
		".argocd.json": fmt.Sprintf(`{
			"source": {"repoURL": %q, "chart": "life-moved", "targetRevision": "1.0.0"}, "destination": {"namespace": "default"},
			"syncPolicy": {"automated": {}}, "clusters": {"prod": {"enabled": true}}}`, fixture.ServeCharts(t, fixture.Chart("life-moved", "1.0.0"))),
		"values.yaml": "message: ours",
	}.Under("old/life-moved"))
	s.Root(t, "life-move", repo, ".")
	before := s.Prod.AwaitConfigMap(t, "default", "life-moved", chartData("1.0.0", "ours"))
	s.AwaitSynced(t, "life-move", "life-moved-prod")

	// The worst order: the child sees the commit while it still names the old folder.
	s.InCluster.Patch(t, "applications", stack.Namespace, "life-move", `{"spec": {"syncPolicy": null}}`)
	repo.Git("mv", "old", "new")
	commit := repo.Commit()
	s.AwaitError(t, "life-moved-prod", "old/life-moved: app path does not exist")

	s.Deliver(t, "life-move", commit)
	s.Sync(t, "life-move")
	s.Deliver(t, "life-moved-prod", commit)
	s.AwaitSynced(t, "life-move", "life-moved-prod")
	if now := s.Prod.Get(t, "configmaps", "default", "life-moved"); now.GetResourceVersion() != before.GetResourceVersion() {
		t.Errorf("the workload changed from %v to %v", before, now)
	}
}
