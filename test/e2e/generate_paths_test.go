//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// The repo is not registered in Argo CD, which is the case in which the annotation can stop all syncs.
func TestGeneratePathsHoldsNoChangeBack(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	remote := chartSource(fixture.ServeCharts(t, valuesChart()), "{}")
	umbrella := "apiVersion: v2\nname: umbrella\nversion: 1.0.0\ndependencies: [{name: values, version: 1.0.0, repository: 'file://../lib'}]\n"
	files := fixture.Files{"charts/umbrella/Chart.yaml": umbrella, "shared.yaml": "{}\n"}
	// Each app's source, and the file whose change must arrive.
	apps := map[string][2]string{
		"paths-new-file":   {remote, "apps/paths-new-file/values.dev.yaml"},
		"paths-link":       {remote, "shared.yaml"},
		"paths-chart":      {`{"path": "charts/own"}`, "charts/own/values.yaml"},
		"paths-dependency": {`{"path": "charts/umbrella"}`, "charts/lib/values.yaml"},
		"paths-one-source": {`{"path": "{{dir}}"}`, "apps/paths-one-source/values.yaml"},
	}
	for name, app := range apps {
		files["apps/"+name+"/.argocd.json"] = valuesApp(app[0], `"generatePaths": true, `+enabledOnDev)
		files["apps/"+name+"/values.yaml"] = "{}\n"
	}
	repo.Commit(files, valuesChart().Under("charts/own"), valuesChart().Under("charts/lib"), valuesChart().Under("apps/paths-one-source"))
	fixture.Must(t, os.Symlink("../../shared.yaml", filepath.Join(repo.Dir, "apps/paths-link/values.dev.yaml")))
	repo.Commit()
	s.Root(t, "paths", repo, ".")
	for name := range apps {
		s.AwaitSynced(t, name+"-dev")
		_, annotated := s.App(t, name+"-dev").Annotations[v1alpha1.AnnotationKeyManifestGeneratePaths]
		if annotated != (name == "paths-new-file") {
			t.Errorf("%s has the annotation: %t", name, annotated)
		}
	}

	// The root is not told, so each child must see its change by the paths that it has.
	for name, app := range apps {
		s.Deliver(t, name+"-dev", repo.Commit(fixture.Files{app[1]: "tag: changed\nlimits: " + defaultLimits}))
		s.Dev.AwaitConfigMap(t, "default", name+"-dev", map[string]string{"tag": "changed", "limits": defaultLimits})
	}
}

// BenchmarkOneCommit changes the values of one app among 200, and has every Application look, as a poll does.
func BenchmarkOneCommit(b *testing.B) {
	const apps = 200
	for _, generatePaths := range []bool{true, false} {
		b.Run(fmt.Sprint("generatePaths=", generatePaths), func(b *testing.B) {
			s, repo, prefix := stack.Shared(b), fixture.NewRepo(b), fmt.Sprint("commit-", generatePaths)
			file := valuesApp(chartSource(fixture.ServeCharts(b, valuesChart()), "{}"), fmt.Sprintf(`"generatePaths": %t, %s`, generatePaths, enabledOnDev))
			var children []string
			for i := range apps {
				name := fmt.Sprintf("%s-%03d", prefix, i)
				fixture.Files{".argocd.json": file, "values.yaml": "tag: first\n"}.Under("apps/"+name).Write(b, repo.Dir)
				children = append(children, name+"-dev")
			}
			repo.Commit()
			roots := s.Bootstrap(b, repo, "--name", prefix)
			b.Cleanup(func() { s.InCluster.Delete(b, "applications", stack.Namespace, roots[0]) })
			s.AwaitSynced(b, children...)
			s.Refresh(b, children...)

			runs, live, settled, commits := stack.HelmRuns(b, prefix), time.Duration(0), time.Duration(0), 0
			for b.Loop() {
				commits++
				tag, start := fmt.Sprint("v", commits), time.Now()
				repo.Commit(fixture.Files{fmt.Sprintf("apps/%s-%03d/values.yaml", prefix, apps/2): "tag: " + tag})
				s.InCluster.Kubectl(b, "", "annotate", "applications", "--overwrite", "--all", "argocd.argoproj.io/refresh=normal")
				s.Dev.AwaitConfigMap(b, "default", children[apps/2], map[string]string{"tag": tag, "limits": defaultLimits})
				live += time.Since(start)
				for _, child := range children {
					s.AwaitApp(b, child, "refreshed", func(app *v1alpha1.Application) bool { _, pending := app.IsRefreshRequested(); return !pending })
				}
				settled += time.Since(start)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(stack.HelmRuns(b, prefix)-runs)/float64(commits), "helm-runs")
			b.ReportMetric(live.Seconds()/float64(commits), "s-until-live")
			b.ReportMetric(settled.Seconds()/float64(commits), "s-until-all-compared")
		})
	}
}

// BenchmarkOneStagedCommit counts the Helm runs for a commit to one of 200 apps, which are locked on two of their
// three clusters.
func BenchmarkOneStagedCommit(b *testing.B) {
	const apps, prefix = 200, "staged"
	s, repo := stack.Shared(b), fixture.NewRepo(b)
	file := valuesApp(chartSource(fixture.ServeCharts(b, valuesChart()), "{}"), `"selectors": [{"match": "", "enabled": true}]`)
	var children []string
	for i := range apps {
		name := fmt.Sprintf("%s-%03d", prefix, i)
		fixture.Files{".argocd.json": file, "values.yaml": "tag: first\n"}.Under("apps/"+name).Write(b, repo.Dir)
		children = append(children, name+"-dev", name+"-staging", name+"-prod")
	}
	repo.Commit(fixture.Files{".argocd-fleet.json": threeStages})
	repo.Fanout("lock")
	repo.Commit()
	root := s.Bootstrap(b, repo, "--name", prefix)[0]
	b.Cleanup(func() { s.InCluster.Delete(b, "applications", stack.Namespace, root) })
	s.AwaitSynced(b, children...)
	s.Refresh(b, children...)

	runs, commits := stack.HelmRuns(b, prefix), 0
	for b.Loop() {
		commits++
		repo.Commit(fixture.Files{"apps/" + prefix + "-100/values.yaml": fmt.Sprint("tag: v", commits)})
		s.Refresh(b, children...)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(stack.HelmRuns(b, prefix)-runs)/float64(commits), "helm-runs")
}
