//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

func TestStatusOfEachShapeOfApplication(t *testing.T) {
	t.Parallel()
	s, repo, other := stack.Shared(t), fixture.NewRepo(t), fixture.NewRepo(t)
	other.Commit(fixture.Chart("shape-foreign", "1.0.0").Under("chart"))
	charts := fixture.ServeCharts(t, fixture.Chart("shape-ref", "1.0.0"), fixture.Chart("shape-guard", "1.0.0"))
	shapes := map[string]string{
		"ref":     fmt.Sprintf(`"source": {"repoURL": %q, "chart": "shape-ref", "targetRevision": "1.0.0"}`, charts),
		"guard":   fmt.Sprintf(`"source": {"repoURL": %q, "chart": "shape-guard", "targetRevision": "1.x"}`, charts),
		"own":     `"source": {"path": "apps/own"}`,
		"inlined": `"source": {"path": "charts/inlined", "targetRevision": "v1.0.0", "helm": {"valuesObject": {"gone": null}}}`,
		"plugin":  `"source": {"path": "charts/plugin", "targetRevision": "v1.0.0"}, "valuesRevision": "develop"`,
		"foreign": fmt.Sprintf(`"source": {"repoURL": %q, "path": "chart", "targetRevision": "main"}`, other.URL),
		"plain":   `"source": {"path": "apps/plain"}`,
	}
	// messages are the files that put a message into each app's ConfigMap.
	messages := func(message string) fixture.Files {
		files := fixture.Files{
			"apps/guard/values.yaml": "message: " + message,
			"apps/plain/map.yaml":    "{apiVersion: v1, kind: ConfigMap, metadata: {name: shape-plain}, data: {message: " + message + "}}",
		}
		for _, shape := range []string{"ref", "own", "inlined", "plugin", "foreign"} {
			files["apps/"+shape+"/values.dev.yaml"] = "message: " + message
		}
		return files
	}
	files := fixture.Files{".argocd-fleet.json": threeStages}
	for shape, members := range shapes {
		files["apps/"+shape+"/.argocd.json"] = fmt.Sprintf(`{"name": "shape-%s", %s, "clusters": {"dev": {"enabled": true}}}`, shape, members)
	}
	repo.Commit(files, messages("one"), fixture.Chart("shape-own", "1.0.0").Under("apps/own"),
		fixture.Chart("shape-inlined", "1.0.0").Under("charts/inlined"), fixture.Chart("shape-plugin", "1.0.0").Under("charts/plugin"))
	repo.Git("tag", "v1.0.0")
	repo.Git("branch", "develop")
	s.Root(t, "shape-root", repo, ".")
	clone := newPipeline(t, repo)
	viaAPI, reader := clone.through(s, "argocd"), clone.through(s, "reader")
	requireAll := func(state string) {
		t.Helper()
		for _, p := range []*pipeline{viaAPI, reader} {
			states := p.states()
			for shape := range shapes {
				if got := states["shape-"+shape+"-dev"]; !strings.HasPrefix(got, state) || len(states) != len(shapes) {
					t.Fatalf("%s is %q, want %s, among %v", shape, got, state, states)
				}
			}
		}
	}
	viaAPI.awaitFirstDeploy("*")
	requireAll("healthy")

	t.Log("an unrelated commit, before and after Argo CD reads it")
	clone.commit(fixture.Files{"README.md": "text", "apps/guard/README.md": "text"})
	unrelated := clone.push()
	requireAll("healthy")
	s.Deliver(t, "shape-ref-dev", unrelated)
	s.Deliver(t, "shape-own-dev", unrelated)
	requireAll("healthy")

	t.Log("new values, which Argo CD cannot have read")
	clone.commit(messages("two"))
	clone.git("branch", "--force", "develop")
	requireAll("pending")
	clone.git("push", "--quiet", "origin", "main", "develop")
	clone.through(s, "kubernetes").expect(0, "", "wait", "*")
	for shape := range shapes {
		if got := fixture.Field(s.Dev.Get(t, "configmaps", "default", "shape-"+shape), "data", "message"); got != "two" {
			t.Errorf("wait has ended, and %s has the message %q", shape, got)
		}
	}

	t.Log("a commit to the chart's own repo")
	other.Commit(fixture.Chart("shape-foreign", "1.1.0").Under("chart"))
	viaAPI.expect(0, "", "wait", "shape-foreign")
	if got := fixture.Field(s.Dev.Get(t, "configmaps", "default", "shape-foreign"), "data", "version"); got != "1.1.0" {
		t.Errorf("wait has ended, and the chart is at %s", got)
	}

	t.Log("a root that fails on a file which this checkout lacks")
	repo.Commit(fixture.Files{"apps/broken/.argocd.json": "{"})
	s.AwaitError(t, "shape-root", "apps/broken")
	clone.edit("pause", "shape-plain", "dev")
	viaAPI.awaitState("shape-plain-dev", "pending: Argo CD still has another syncPolicy.automated; the root shape-root fails")

	t.Log("tokens that show nothing")
	for token, reason := range map[string]string{s.API(t).NoRights: "may lack the right", "not-a-token": "401"} {
		blind := *viaAPI
		blind.env = append(blind.env[:len(blind.env):len(blind.env)], "ARGOCD_AUTH_TOKEN="+token)
		blind.expect(notHealthyStatus, "7 unknown", "status", ownApps, "--check")
		blind.expect(1, reason, "status")
	}
}

func TestClusterSyncThroughBothAPIs(t *testing.T) {
	t.Parallel()
	s := stack.Shared(t)
	server := s.Alias(t, "sync-edge", s.Dev)
	s.InCluster.Patch(t, "secrets", stack.Namespace, "stack-cluster-sync-edge", `{"metadata": {"labels": {"region": "north"}}}`)
	for _, way := range []string{"argocd", "kubernetes"} {
		repo := fixture.NewRepo(t)
		repo.Commit(fixture.Files{".argocd-fleet.json": `{"clusters": {"retired": {},
			"sync-edge": {"labels": {"ours": "yes"}, "destination": {"server": "https://127.0.0.1:1"}}}}`})
		p := newPipeline(t, repo).through(s, way)
		p.expect(gateStatus, "added staging", "cluster", "sync", "--check")
		stack.Eventually(t, func() error {
			p.git("checkout", ".")
			p.expect(0, "removed retired", "cluster", "sync", "--prune")
			changes := p.git("diff", "--unified=1000")
			for text, want := range map[string]bool{server: true, `"region": "north"`: true, `"ours"`: true, "bearerToken": false, "secret-type": false} {
				if strings.Contains(changes, text) != want {
					return fmt.Errorf("through %s, holding %s should be %t:\n%s", way, text, want, changes)
				}
			}
			return nil
		})
	}
}
