package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// BenchmarkRollout takes the CPU time of "rollout '*' --once", git's included, where each app has a step to take.
// The target is at most 12 times as much for ten times the apps. Unrelated files should cost only git's look at them.
func BenchmarkRollout(b *testing.B) {
	few, many, crowded := newRolloutRepo(b, 20, 0), newRolloutRepo(b, 200, 0), newRolloutRepo(b, 20, 100_000)
	var samples [3][]float64
	for b.Loop() {
		for i, run := range []func() float64{few, many, crowded} {
			samples[i] = append(samples[i], run())
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(samples[1])/median(samples[0]), "200/20-apps")
	b.ReportMetric(median(samples[0]), "20-apps-cpu-s")
	b.ReportMetric(median(samples[1]), "200-apps-cpu-s")
	b.ReportMetric(median(samples[2]), "among-100k-files-cpu-s")
}

// newRolloutRepo has apps in three stages, each with a second release in the first. Every run starts from there.
func newRolloutRepo(b *testing.B, apps, unrelated int) (run func() (cpuSeconds float64)) {
	repo, origin, live := fixture.NewRepo(b), b.TempDir(), filepath.Join(b.TempDir(), "live.json")
	repo.Git("config", "gc.auto", "0")
	files := fixture.Files{".argocd-fleet.json": `{"clusters": {"dev": {}, "staging": {}, "prod": {}},
  "stages": [{"name": "a", "match": "name=dev"}, {"name": "b", "match": "name=staging"}, {"name": "c", "match": "name=prod"}]}`}
	for i := range unrelated {
		files[fmt.Sprintf("src/%d/%d.txt", i/100, i)] = ""
	}
	release := func(replicas int) fixture.Files {
		changed := fixture.Files{}
		for i := range apps {
			changed[fmt.Sprintf("apps/app%d/.argocd.json", i)] = `{` + growthChart + `, "selectors": [{"match": "", "enabled": true}]}`
			changed[fmt.Sprintf("apps/app%d/values.yaml", i)] = fmt.Sprintf("{name: app%d, replicas: %d}", i, replicas)
		}
		return changed
	}
	repo.Commit(files, release(1))
	repo.Fanout("lock")
	repo.Commit()
	start := repo.Commit(release(2))
	fixture.Must(b, os.WriteFile(live, healthyList(b, repo.Fanout("render", "-o", "json"), start), 0o600))
	repo.Git("init", "--quiet", "--bare", origin)
	repo.Git("config", "url."+origin+".insteadOf", repo.URL)
	repo.Git("config", "user.name", "test")
	repo.Git("config", "user.email", "test@example.com")
	return func() float64 {
		repo.Git("reset", "--quiet", "--hard", start)
		repo.Git("push", "--quiet", "--force", "origin", "main")
		cmd := fixture.Fanout(b, repo.Dir, "rollout", "*", "--once", "--live", live)
		log := fixture.Output(b, cmd)
		pushes := strings.Count(repo.Git("reflog", "-2", "--format=%H", "origin/main"), start)
		if steps := strings.Count(log, ": Promote "); steps != apps || pushes != 1 {
			b.Fatalf("want %d steps in one push:\n%s", apps, log)
		}
		return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	}
}

// healthyList gives Applications the status that Argo CD would, once it had synced them at a commit.
func healthyList(b *testing.B, rendered, commit string) []byte {
	var items []string
	for line := range strings.Lines(rendered) {
		var app struct {
			Spec json.RawMessage
		}
		var spec struct {
			Sources []struct{ TargetRevision string }
		}
		fixture.Must(b, json.Unmarshal([]byte(line), &app))
		fixture.Must(b, json.Unmarshal(app.Spec, &spec))
		revisions := joined(len(spec.Sources), func(i int) string {
			return `"` + strings.Replace(spec.Sources[i].TargetRevision, "main", commit, 1) + `"`
		})
		synced := fmt.Sprintf(`{"revisions": [%s], "deployedAt": %q, %s`, revisions, time.Now().UTC().Format(time.RFC3339), app.Spec[1:])
		items = append(items, fmt.Sprintf(`{"status": {"health": {"status": "Healthy"}, "reconciledAt": %q, "history": [%s],
  "sync": {"status": "Synced", "comparedTo": %s, "revisions": [%s]}}, %s`, time.Now().UTC().Format(time.RFC3339), synced, app.Spec, revisions, line[1:]))
	}
	return []byte(`{"items": [` + strings.Join(items, ",") + "]}")
}
