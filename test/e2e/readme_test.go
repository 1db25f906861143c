//go:build e2e

package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

func TestTheReadmeLeadsToProduction(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	s.Own(t, repo)
	repo.Commit(fixture.Files{
		"Chart.yaml": "{apiVersion: v2, name: readme, version: 1.0.0}", "values.yaml": "image: {tag: 1.4.0}",
		"templates/app.yaml": `{apiVersion: v1, kind: PodTemplate, metadata: {name: readme},
  template: {spec: {containers: [{name: app, image: "app:{{ .Values.image.tag }}"}]}}}`,
	}.Under("apps/readme"))
	p := newPipeline(t, repo).through(s, "kubernetes")
	p.git("config", "user.name", "test")
	p.git("config", "user.email", "test@example.com")
	reader{t, "../README.md", p.dir, s.InCluster}.follow("init --fleet", "web", "readme", "--plain", "--name readme-root --plain")
	s.Dev.Await(t, "podtemplates", "readme", "readme")

	page, err := os.ReadFile(fixture.Path("README.md"))
	fixture.Must(t, err)
	rows := regexp.MustCompile("(?m)\\| `argocd-fanout (.*)` \\|$").FindAllStringSubmatch(string(page), -1)
	args := func(row int) []string { return strings.Fields(strings.ReplaceAll(rows[row][1], "web", "readme")) }
	p.edit(args(0)...)
	if preview := fixture.Output(t, p.command(fixture.Binary(t), args(1)...)); !strings.Contains(preview, "app:1.5.0") {
		t.Errorf("the preview lacks the image:\n%s", preview)
	}
	p.push()
	p.expect(0, "", args(2)...)
	p.expect(0, "2 healthy", append(args(3), ownApps)...)
	for _, cluster := range []*stack.Cluster{s.Dev, s.Prod} {
		runs, err := cluster.Get(t, "podtemplates", "readme", "readme").MarshalJSON()
		fixture.Must(t, err)
		fixture.Must(t, stack.Equal(cluster.Name+" runs 1.5.0", strings.Contains(string(runs), `"image":"app:1.5.0"`), true))
	}
}
