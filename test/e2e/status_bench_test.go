//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// benchNamespace holds copies of one real Application, where no controller rewrites them.
const benchNamespace = "status-bench"

// BenchmarkStatus compares status of 1,000 Applications with "kubectl get applications -o json" (target: 1.5 times),
// and takes the peak memory for 10,000 from a file (target: 512 MiB). Argo CD is a commit behind, so that each
// Application's files are compared. It needs GNU time on PATH.
func BenchmarkStatus(b *testing.B) {
	s := stack.Shared(b)
	m := newModelApplication(b, s)
	b.Run("1000", func(b *testing.B) {
		p, copies := m.fleet(b, 100)
		compareWithKubectl(b, s, p, copies)
	})
	b.Run("10000-from-a-file", func(b *testing.B) {
		p, copies := m.fleet(b, 1000)
		list := `{"items": [` + strings.Join(copies, ",\n") + "]}"
		file := filepath.Join(b.TempDir(), "live.json")
		fixture.Must(b, os.WriteFile(file, []byte(list), 0o600))
		var peak float64
		for b.Loop() {
			result := fixture.Exec(b, p.command("time", slices.Concat([]string{"--format=%M"}, p.live("status", "--live", file).Args)...))
			kib, err := strconv.ParseFloat(strings.TrimSpace(result.Stderr), 64)
			if err != nil || !strings.HasSuffix(result.Stdout, "\n10000 healthy\n") {
				b.Fatalf("%s\n%s", result.Stdout[max(0, len(result.Stdout)-500):], result.Stderr)
			}
			peak = max(peak, kib/1024)
		}
		b.ReportMetric(peak, "MiB")
		b.ReportMetric(float64(len(list))/(1<<20), "file-MiB")
	})
}

func secondsOf(b *testing.B, cmd *exec.Cmd) float64 {
	cmd.Stdout = io.Discard
	start := time.Now()
	fixture.Must(b, cmd.Run())
	return time.Since(start).Seconds()
}

// modelApplication is an Application of ten objects as Argo CD left it after a sync, indented as kubectl prints it.
type modelApplication struct{ text, appFile, repoURL, commit string }

func newModelApplication(b *testing.B, s *stack.Stack) modelApplication {
	chart := fixture.Chart("model", "1.0.0")
	chart["templates/more.yaml"] = "{{ range until 9 }}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: model-{{ . }} } }\n{{ end }}"
	repo := fixture.NewRepo(b)
	m := modelApplication{repoURL: repo.URL, appFile: fmt.Sprintf(`{"source": {"repoURL": %q, "chart": "model", "targetRevision": "1.0.0"},
		"destination": {"namespace": "default"}, "syncPolicy": {"automated": {"prune": true}}, "selectors": [{"match": "", "enabled": true}]}`,
		fixture.ServeCharts(b, chart))}
	m.commit = repo.Commit(fixture.Files{".argocd-fleet.json": `{"clusters": {"dev": {}}}`, "modelapp/.argocd.json": m.appFile,
		"modelapp/values.yaml": "a: 1", "modelapp/values.dev.yaml": "a: 2"})
	s.Root(b, "model-root", repo, ".")
	newPipeline(b, repo).through(s, "kubernetes").awaitFirstDeploy("modelapp")
	app := s.InCluster.Get(b, "applications", stack.Namespace, "modelapp-dev")
	app.SetNamespace(benchNamespace)
	app.SetUID("")
	app.SetResourceVersion("")
	app.SetManagedFields(nil)
	text, err := json.MarshalIndent(app.Object, "        ", "    ")
	fixture.Must(b, err)
	m.text = string(text)
	return m
}

// fleet is a checkout of apps on ten clusters, with the model's copy for each Application.
func (m modelApplication) fleet(b *testing.B, apps int) (_ *pipeline, copies []string) {
	var clusters []string
	for i := range 10 {
		clusters = append(clusters, fmt.Sprint("c", i))
	}
	files := fixture.Files{".argocd-fleet.json": `{"clusters": {"` + strings.Join(clusters, `": {}, "`) + `": {}}}`}
	for i := range apps {
		files[fmt.Sprintf("app%d/.argocd.json", i)], files[fmt.Sprintf("app%d/values.yaml", i)] = m.appFile, "a: 1"
		for _, cluster := range clusters {
			files[fmt.Sprintf("app%d/values.%s.yaml", i, cluster)] = "a: 2"
		}
	}
	repo := fixture.NewRepo(b)
	commit := repo.Commit(files)
	repo.Commit(fixture.Files{"README.md": "text"})
	for i := range apps {
		for _, cluster := range clusters {
			app := fmt.Sprint("app", i)
			copies = append(copies, strings.NewReplacer("modelapp-dev", app+"-"+cluster, "modelapp", app, m.commit, commit,
				`"dev"`, `"`+cluster+`"`, ".dev.", "."+cluster+".").Replace(m.text))
		}
	}
	return &pipeline{t: b, dir: repo.Dir, env: stack.IsolatedEnv(b), flags: []string{"--namespace", benchNamespace, "--repo-url", m.repoURL}}, copies
}
