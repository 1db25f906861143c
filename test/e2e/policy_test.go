//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

func TestTeamCannotLoosenItsPolicy(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	const team, file = "apps/policy-shop/", "apps/policy-shop/.argocd.json"
	repo.Commit(configMapApp("policy-shop", "one", enabledOnDev+`, "project": "policy", "onRemove": "delete"`),
		configMapApp("policy-blog", "one", enabledOnDev+`, "project": "policy"`), fixture.Files{".argocd-fleet.json": `{
		"clusters": {"dev": {}, "prod": {}},
		"projects": {"policy": {"sourceRepos": ["*"], "destinations": [{"match": "", "namespace": "*"}]}},
		"teams": {
			"shop": {"paths": ["apps/policy-shop"], "allow": {"projects": ["policy"], "clusters": ["dev"], "namespaces": ["default"]}},
			"blog": {"paths": ["apps/policy-blog"], "allow": {"projects": ["policy"]}}}}`})
	s.AwaitSynced(t, s.Bootstrap(t, repo, "--name", "policy", "--per", "team")...)
	s.Refresh(t, "policy-shop-dev", "policy-blog-dev") // one that came before the fleet's root made its project would wait for a poll
	s.AwaitSynced(t, "policy-shop-dev", "policy-blog-dev")
	const shopRoot, blogRoot = "policy-team-shop", "policy-team-blog"
	requireSameApps, allowed, spec := s.Remember(t, repo), repo.Read(file), s.App(t, "policy-shop-dev").Spec

	edited := func(old, replacement string) string { return strings.Replace(allowed, old, replacement, 1) }
	loose := `{"teams": {"shop": {"paths": ["**"], "allow": {"projects": ["*", "default"]}}}}`
	for _, attempt := range []struct {
		files fixture.Files
		want  []string
	}{
		{fixture.Files{file: edited(`"project": "policy"`, `"project": "default"`)}, []string{file, `the project "default"`, ".argocd-fleet.json:"}},
		{fixture.Files{file: edited(`"dev"`, `"prod"`)}, []string{file, `the cluster "prod"`, ".argocd-fleet.json:"}},
		{fixture.Files{file: edited(`"default"`, `"kube-system"`)}, []string{file, `the namespace "kube-system"`, ".argocd-fleet.json:"}},
		{fixture.Files{
			file:                         edited(`"default"`, `"kube-public"`),
			team + "loose.json":          loose,
			team + ".argocd-source.yaml": "plugin: {parameters: [{name: fleet, string: " + team + "loose.json}]}",
		}, []string{`the namespace "kube-public"`}},
		{fixture.Files{team + ".argocd-fleet.json": loose}, []string{team + ".argocd-fleet.json", "extra-fleet"}},
	} {
		repo.Commit(attempt.files)
		s.AwaitError(t, shopRoot, attempt.want...)
		requireSameApps()
		if now := s.App(t, "policy-shop-dev").Spec; now.Project != spec.Project || now.Destination != spec.Destination {
			t.Fatalf("the Application changed to %+v", now)
		}
	}
	if s.Dev.Get(t, "configmaps", "default", "policy-shop") == nil {
		t.Error("the workload is gone")
	}

	// One team's broken files stop that team alone.
	repo.Replace("apps/policy-blog/.argocd.json", `"dev"`, `"prod"`)
	s.Deliver(t, blogRoot, repo.Commit())
	s.Prod.Await(t, "configmaps", "default", "policy-blog")
}
