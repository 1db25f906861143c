//go:build e2e

package e2e

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// It runs alone, since it kills the API server of Argo CD.
func TestWaitOutlastsARestartOfEitherAPIServer(t *testing.T) {
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	message := func(text string) fixture.Files {
		return fixture.Files{"app/map.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: restart}, data: {message: " + text + "}}"}
	}
	repo.Commit(message("first"), fixture.Files{".argocd-fleet.json": threeStages,
		"app/.argocd.json": `{"name": "restart", "source": {"path": "app"}, "clusters": {"dev": {"enabled": true}}}`})
	s.Root(t, "restart-root", repo, ".")
	clone := newPipeline(t, repo)
	viaAPI, viaKubernetes := clone.through(s, "argocd"), clone.through(s, "kubernetes")
	kubeconfig, kubeAPI := s.SpareKubeAPI(t)
	viaKubernetes.flags = []string{"--kubeconfig", kubeconfig}
	viaAPI.awaitFirstDeploy("restart")

	for _, way := range []struct {
		name   string
		job    *pipeline
		server stack.Server
	}{{"argocd", viaAPI, s.API(t).Server}, {"kubernetes", viaKubernetes, kubeAPI}} {
		clone.commit(message(way.name))
		wait := way.job.live("wait", "restart", "--timeout", "5m")
		output, err := wait.StdoutPipe()
		fixture.Must(t, err)
		wait.Stderr = wait.Stdout
		fixture.Must(t, wait.Start())
		var said strings.Builder
		lines := bufio.NewScanner(io.TeeReader(output, &said))
		says := func(text string) bool {
			for lines.Scan() {
				if strings.Contains(lines.Text(), text) {
					return true
				}
			}
			return false
		}

		before := says("pending")
		way.server.Kill()
		during := says("unknown")
		way.server.Start(t)
		clone.push()
		_, _ = io.Copy(&said, output)
		if err := wait.Wait(); err != nil || !before || !during {
			t.Fatalf("through %s, want pending, unknown and success; it ended with %v:\n%s", way.name, err, &said)
		}
		if got := fixture.Field(s.Dev.Get(t, "configmaps", "default", "restart"), "data", "message"); got != way.name {
			t.Errorf("through %s, wait has ended, and the message is %q", way.name, got)
		}
	}
}
