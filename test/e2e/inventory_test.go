//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// The scheduled example proposes each change, and the test merges it.
func TestAClusterComesAndGoesThroughTheScheduledSync(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	repo.Commit(fixture.Files{
		".argocd-fleet.json": `{"clusters": {"dev": {}}, "clusterSync": {"vars": {"account": "example.com/account"}},
			"defaults": {"destination": {"namespace": "default"}, "syncPolicy": {"automated": {}}}}`,
		"night/.argocd.json": `{"source": {"path": "chart"}, "values": false, "releaseName": "night-{{vars.account}}",
			"selectors": [{"match": "shift=night", "enabled": true, "optional": true}]}`,
		// A root does not prune its last Application.
		"day/.argocd.json":         `{"name": "night-stays", "source": {"path": "chart"}, "values": false, "clusters": {"dev": {"enabled": true}}}`,
		"chart/Chart.yaml":         "{apiVersion: v2, name: night, version: 1.0.0}",
		"chart/templates/map.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata: {made: here}\n",
	})
	s.Root(t, "night-root", repo, ".")
	p, temp := newPipeline(t, repo).through(s, "argocd"), t.TempDir()
	fixture.Must(t, os.WriteFile(filepath.Join(temp, "gh"), []byte("#!/bin/sh\n[ \"$2\" = list ] || echo gh \"$@\"\n"), 0o755))
	steps := readExample[struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}](t, "../ci/github-inventory.yaml").Jobs["sync"].Steps
	mergeOnce := func(text string) {
		t.Helper()
		stack.Eventually(t, func() error {
			p.git("reset", "--quiet", "--hard", "origin/main")
			cmd := p.command("bash", "-eo", "pipefail", "-c", "PATH=$RUNNER_TEMP:$PATH\n"+steps[len(steps)-1].Run)
			cmd.Env = slices.Concat(p.env, []string{"RUNNER_TEMP=" + temp, "SSL_CERT_FILE=" + s.API(t).CAFile})
			if got := fixture.Exec(t, cmd); !strings.Contains(got.Stdout, text) || !strings.Contains(got.Stdout, "gh pr create") {
				return fmt.Errorf("no pull request says %q:\n%s%s", text, got.Stdout, got.Stderr)
			}
			return nil
		})
		s.Deliver(t, "night-root", p.push())
	}

	s.Alias(t, "night-1", s.Dev)
	s.InCluster.Patch(t, "secrets", stack.Namespace, "stack-cluster-night-1",
		`{"metadata": {"labels": {"shift": "night"}, "annotations": {"example.com/account": "42", "example.com/other": "private"}}}`)
	mergeOnce("+ night on night-1")
	s.Dev.AwaitConfigMap(t, "default", "night-42", map[string]string{"made": "here"})
	if fleet := repo.Read(".argocd-fleet.json"); strings.Contains(fleet, "private") {
		t.Errorf("another annotation is copied:\n%s", fleet)
	}
	stack.Eventually(t, func() error {
		p.git("checkout", ".")
		p.expect(0, "", "cluster", "sync")
		version := readFleet(t, p.dir).Clusters["night-1"].KubeVersion
		return stack.Equal("the version "+version+" is Kubernetes'", strings.HasPrefix(version, "1."), true)
	})

	s.InCluster.Delete(t, "secrets", stack.Namespace, "stack-cluster-night-1")
	stack.Eventually(t, func() error {
		s.Refresh(t, "night-night-1")
		return stack.Equal("Argo CD refuses it", strings.Contains(stack.Describe(s.App(t, "night-night-1")), "InvalidSpecError"), true)
	})
	mergeOnce("removed night-1")
	s.InCluster.AwaitGone(t, "applications", stack.Namespace, "night-night-1")
	s.Dev.AwaitConfigMap(t, "default", "night-42", map[string]string{"made": "here"})
}

func readFleet(t *testing.T, dir string) (fleet struct {
	Clusters map[string]struct{ KubeVersion string }
}) {
	content, err := os.ReadFile(filepath.Join(dir, ".argocd-fleet.json"))
	fixture.Must(t, err)
	fixture.Must(t, json.Unmarshal(content, &fleet))
	return fleet
}
