//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// With the root held back, the child that diff warns of deploys the mix, and the one with inline values does not.
func TestDiffForetellsTheStateInBetween(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	charts := fixture.ServeCharts(t, fixture.Chart("mixed", "1.0.0"), fixture.Chart("mixed", "2.0.0"),
		fixture.Chart("unmixed", "1.0.0"), fixture.Chart("unmixed", "2.0.0"))
	commit := func(version string) string {
		for name, layer := range map[string]string{"mixed": "", "unmixed": `"values": {"inline": true}, `} {
			source := fmt.Sprintf(`{"repoURL": %q, "chart": %q, "targetRevision": %q}`, charts, name, version)
			fixture.Files{".argocd.json": valuesApp(source, layer+enabledOnDev), "values.yaml": "message: for " + version}.
				Write(t, repo.Dir+"/"+name)
		}
		return repo.Commit()
	}
	deployed := func(name, version, message string) {
		s.Dev.AwaitConfigMap(t, "default", name, map[string]string{"version": version, "release": name + "-dev", "message": message})
	}
	commit("1.0.0")
	s.Root(t, "between", repo, ".")
	s.AwaitSynced(t, "between", "mixed-dev", "unmixed-dev")
	s.InCluster.Patch(t, "applications", stack.Namespace, "between", `{"spec": {"syncPolicy": null}}`)

	s.Deliver(t, "mixed-dev", commit("2.0.0"))
	for name, warned := range map[string]bool{"mixed": true, "unmixed": false} {
		if report := repo.Fanout("diff", "--base", "HEAD~", "--app", name, "-o", "json"); strings.Contains(report, "in-between") != warned {
			t.Error(report)
		}
	}
	deployed("mixed", "1.0.0", "for 2.0.0")
	s.Refresh(t, "unmixed-dev")
	s.AwaitSynced(t, "unmixed-dev")
	deployed("unmixed", "1.0.0", "for 1.0.0")
}
