//go:build e2e

package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// diffReleaseApp is a chart whose one workload is a ConfigMap named after the release.
func diffReleaseApp(name, annotations, layer string) fixture.Files {
	return fixture.Files{
		".argocd.json": `{"source": {"path": "{{dir}}"}, "destination": {"namespace": "default"},
			"syncPolicy": {"automated": {"prune": true}}, ` + layer + enabledOnDev + `}`,
		"Chart.yaml":         "{apiVersion: v2, name: fate, version: 1.0.0}",
		"templates/map.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n  annotations: {" + annotations + "}\n",
	}.Under(name)
}

func TestDiffForetellsWhatArgoCDDeletes(t *testing.T) {
	t.Parallel()
	const deletes = `"onRemove": "delete", `
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	repo.Commit(
		diffReleaseApp("fate-kept", "", ""),
		diffReleaseApp("fate-deleted", "", deletes),
		diffReleaseApp("fate-spared", "helm.sh/resource-policy: keep", deletes),
		diffReleaseApp("fate-renamed", "", ""),
		diffReleaseApp("fate-pruned", "", ""),
		diffReleaseApp("fate-guarded", "argocd.argoproj.io/sync-options: Prune=false", ""),
		diffReleaseApp("fate-unpruned", "", ""))
	repo.Replace("fate-unpruned/.argocd.json", `"prune": true`, "")
	repo.Commit()
	s.Root(t, "fate", repo, ".")
	s.AwaitSynced(t, "fate", "fate-kept-dev", "fate-deleted-dev", "fate-spared-dev", "fate-renamed-dev", "fate-pruned-dev", "fate-guarded-dev", "fate-unpruned-dev")

	repo.Git("rm", "-r", "fate-kept", "fate-deleted", "fate-spared")
	repo.Git("mv", "fate-renamed", "fate-renamed2")
	for _, name := range []string{"fate-pruned", "fate-guarded", "fate-unpruned"} {
		repo.Replace(name+"/.argocd.json", `"clusters"`, `"releaseName": "`+name+`2", "clusters"`)
	}
	commit := repo.Commit()
	foretold := diffVerdicts(t, repo.Fanout("diff", "--base", "HEAD~", "--workloads", "-o", "json"))
	if difference := cmp.Diff(map[string]string{
		"fate-kept-dev": "left running", "fate-deleted-dev": "deleted", "fate-spared-dev": "left running",
		"fate-renamed-dev": "left running", "fate-renamed2-dev": "added", "fate-pruned-dev": "deleted", "fate-pruned2": "added",
		"fate-guarded-dev": "left running", "fate-guarded2": "added", "fate-unpruned-dev": "left until pruned", "fate-unpruned2": "added",
	}, foretold); difference != "" {
		t.Fatal(difference)
	}

	s.Deliver(t, "fate", commit)
	for _, name := range []string{"fate-kept-dev", "fate-deleted-dev", "fate-spared-dev", "fate-renamed-dev"} {
		s.InCluster.AwaitGone(t, "applications", "argocd", name)
	}
	for name, verdict := range foretold {
		switch verdict {
		case "added":
			s.Dev.Await(t, "configmaps", "default", name)
		case "deleted":
			s.Dev.AwaitGone(t, "configmaps", "default", name)
		}
	}
	for name, verdict := range foretold {
		if strings.HasPrefix(verdict, "left") && s.Dev.Get(t, "configmaps", "default", name) == nil {
			t.Errorf("%s was to be %s, and is gone", name, verdict)
		}
	}
}

// diffVerdicts gives each rendered object's fate, or else its action, by name.
func diffVerdicts(t *testing.T, output string) map[string]string {
	t.Helper()
	var report struct {
		Changes []struct {
			Workloads struct {
				Resources []struct{ Name, Action, Fate string }
			}
		}
	}
	fixture.Must(t, json.Unmarshal([]byte(output), &report))
	verdicts := map[string]string{}
	for _, change := range report.Changes {
		for _, r := range change.Workloads.Resources {
			if verdicts[r.Name] = r.Fate; r.Fate == "" {
				verdicts[r.Name] = r.Action
			}
		}
	}
	return verdicts
}
