//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// valuesChart prints its values in a ConfigMap that is named after the Application.
func valuesChart() fixture.Files {
	return fixture.Files{
		"Chart.yaml":  "apiVersion: v2\nname: values\nversion: 1.0.0\n",
		"values.yaml": "tag: latest\nlimits: {cpu: 200m, memory: 1Gi}\n",
		"templates/configmap.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}"}
data:
  tag: {{ .Values.tag | quote }}
  limits: {{ .Values.limits | toJson | quote }}
`,
	}
}

const defaultLimits = `{"cpu":"200m","memory":"1Gi"}`

func valuesApp(source, layer string) string {
	return `{"source": ` + source + `, "destination": {"namespace": "default"}, "syncPolicy": {"automated": {"prune": true}}, ` + layer + `}`
}

func chartSource(url, helm string) string {
	return fmt.Sprintf(`{"repoURL": %q, "chart": "values", "targetRevision": "1.0.0", "helm": %s}`, url, helm)
}

// The root is held back, so each child reads the commit with the spec that it had before.
func TestAChildAheadOfItsRootDeploysNoWrongValues(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	remote, local := chartSource(fixture.ServeCharts(t, valuesChart()), "{}"), `{"path": "chart"}`
	first, second := fixture.Files{"values.yaml": "tag: one\n"}, fixture.Files{"values.yaml": "{}\n", "values.dev.yaml": "tag: one\n"}
	before := map[string]fixture.Files{"split": first, "join": second, "move": first, "delete": first, "disable": second}
	var children []string
	repo.Commit(valuesChart().Under("chart"))
	for kind, source := range map[string]string{"remote": remote, "local": local} {
		for change, files := range before {
			dir := "apps/ahead-" + kind + "-" + change
			files.Write(t, repo.Dir+"/"+dir)
			fixture.Files{".argocd.json": valuesApp(source, enabledOnDev)}.Write(t, repo.Dir+"/"+dir)
			children = append(children, "ahead-"+kind+"-"+change+"-dev")
		}
	}
	repo.Commit()
	s.Root(t, "ahead", repo, ".")
	s.AwaitSynced(t, children...)
	s.RequireStaysSynced(t, "ahead")
	s.InCluster.Patch(t, "applications", stack.Namespace, "ahead", `{"spec": {"syncPolicy": null}}`)

	for _, dir := range []string{"apps/ahead-remote-", "apps/ahead-local-"} {
		fixture.Files{"values.yaml": "{}\n", "values.dev.yaml": "tag: two\n"}.Write(t, repo.Dir+"/"+dir+"split")
		first.Write(t, repo.Dir+"/"+dir+"join")
		repo.Replace(dir+"disable/.argocd.json", `"enabled": true`, `"enabled": false`)
		repo.Git("rm", "-rq", dir+"join/values.dev.yaml", dir+"disable/values.dev.yaml", dir+"delete")
		repo.Git("mv", dir+"move", dir+"moved")
		repo.Replace(dir+"moved/.argocd.json", "{", fmt.Sprintf(`{"name": %q, `, dir[len("apps/"):]+"move"))
	}
	commit := repo.Commit()
	deployed := func(child, tag string) {
		s.Dev.AwaitConfigMap(t, "default", child+"-dev", map[string]string{"tag": tag, "limits": defaultLimits})
	}
	for _, app := range []string{"ahead-remote-", "ahead-local-"} {
		s.Deliver(t, app+"split-dev", commit)
		deployed(app+"split", "two")
		noFolder := map[string]string{"ahead-remote-": "does not exist", "ahead-local-": "no such file"}[app]
		for change, stopsAt := range map[string]string{"join": "no such file", "disable": "no such file", "move": noFolder, "delete": noFolder} {
			s.AwaitError(t, app+change+"-dev", stopsAt)
			deployed(app+change, "one")
		}
	}

	s.InCluster.Patch(t, "applications", stack.Namespace, "ahead", `{"spec": {"syncPolicy": {"automated": {"prune": true}}}}`)
	s.Deliver(t, "ahead", commit)
	for _, child := range []string{"ahead-remote-join", "ahead-remote-move", "ahead-local-join", "ahead-local-move"} {
		s.Deliver(t, child+"-dev", commit)
		s.AwaitSynced(t, child+"-dev")
		deployed(child, "one")
	}
}

// As two sources of one repo, the children would resolve the branch to two commits, and retry that pair.
func TestASharedChartTakesQuickPushes(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	children := []string{"quick-a-dev", "quick-b-dev"}
	push := func(tag string) (commit string) {
		app := fixture.Files{".argocd.json": valuesApp(`{"path": "chart"}`, enabledOnDev), "values.yaml": "tag: " + tag}
		return repo.Commit(app.Under("apps/quick-a"), app.Under("apps/quick-b"))
	}
	// The guard must set no value, or a chart with such a schema would refuse it.
	chart := valuesChart()
	chart["values.schema.json"] = `{"additionalProperties": false, "properties": {"tag": {}, "limits": {}}}`
	repo.Commit(chart.Under("chart"))
	push("first")
	s.Root(t, "quick", repo, ".")
	s.AwaitSynced(t, children...)
	s.RequireStaysSynced(t, "quick")

	for i := range 8 {
		push(fmt.Sprint("v", i))
		for _, child := range children {
			s.InCluster.Patch(t, "applications", stack.Namespace, child, `{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"normal"}}}`)
		}
	}
	last := push("last")
	for _, child := range children {
		stack.Eventually(t, func() error {
			s.Refresh(t, child)
			app := s.App(t, child)
			state := app.Status.OperationState
			if state == nil {
				return errors.New(child + " is between two syncs")
			} else if state.RetryCount > 0 || app.Spec.HasMultipleSources() {
				t.Fatalf("it has two sources, or a sync failed: %s", stack.Describe(app))
			}
			return stack.Equal("what "+child+" synced", state.Operation.Sync.Revision, last)
		})
		s.Dev.AwaitConfigMap(t, "default", child, map[string]string{"tag": "last", "limits": defaultLimits})
	}
}

func TestANullReachesTheCluster(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	charts := fixture.ServeCharts(t, valuesChart())
	shapes := map[string]string{"null-source": `"values": false, `, "null-sources": ""}
	// Each step's valuesObject, and the limits that it gives.
	for i, step := range [][2]string{
		{`{"limits": {"cpu": null}}`, `{"memory":"1Gi"}`},
		{`{"limits": {"cpu": "1"}}`, `{"cpu":"1","memory":"1Gi"}`},
		{`{"limits": {"memory": null}}`, `{"cpu":"200m"}`},
	} {
		for name, layer := range shapes {
			file := valuesApp(chartSource(charts, `{"valuesObject": `+step[0]+`}`), layer+enabledOnDev)
			fixture.Files{"apps/" + name + "/.argocd.json": file}.Write(t, repo.Dir)
		}
		commit := repo.Commit()
		if i == 0 {
			s.Root(t, "null", repo, ".")
		}
		s.Deliver(t, "null", commit)
		for name := range shapes {
			s.Dev.AwaitConfigMap(t, "default", name+"-dev", map[string]string{"tag": "latest", "limits": step[1]})
		}
		s.RequireStaysSynced(t, "null")
	}
	t.Cleanup(func() { s.InCluster.Delete(t, "applications", stack.Namespace, "null-source-dev") })
}

func TestANullOutlastsAnAdoption(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	repo.Commit(valuesChart().Under("chart"))
	// As an ApplicationSet makes it: with no record of what was last applied.
	s.InCluster.Kubectl(t, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: adopted-dev}
spec:
  project: default
  destination: {name: dev, namespace: default}
  source: {repoURL: %q, targetRevision: main, path: chart, helm: {valuesObject: {tag: one, limits: {cpu: null}}}}
  syncPolicy: {automated: {}}
`, repo.URL), "create", "-f", "-")
	deployed := func(tag string) {
		s.Dev.AwaitConfigMap(t, "default", "adopted-dev", map[string]string{"tag": tag, "limits": `{"memory":"1Gi"}`})
	}
	deployed("one")

	live := t.TempDir()
	fixture.Files{"live.yaml": s.InCluster.Kubectl(t, "", "get", "application", "adopted-dev", "-o", "yaml")}.Write(t, live)
	repo.Fanout("import", live, "--out", "apps")
	repo.Commit()
	s.Root(t, "adopting", repo, "apps")
	s.AwaitApp(t, "adopted-dev", "taken over", func(app *v1alpha1.Application) bool { return app.Labels["argocd-fanout/app"] != "" })
	s.RequireStaysSynced(t, "adopting")
	s.AwaitSynced(t, "adopted-dev")
	deployed("one")

	repo.Replace(repo.Git("ls-files", "apps/*/.argocd.json"), `"one"`, `"two"`)
	s.Deliver(t, "adopting", repo.Commit())
	deployed("two")
}
