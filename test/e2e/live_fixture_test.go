//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

const notHealthyStatus = 4

// pipeline is a CI job: a clone of a repo, and one way to Argo CD.
type pipeline struct {
	t   testing.TB
	dir string
	env []string
	// flags name the source of live state.
	flags []string
}

const threeStages = `{
  "clusters": {"dev": {}, "staging": {}, "prod": {}},
  "stages": [{"name": "first", "match": "name=dev"}, {"name": "canary", "match": "name=staging", "grace": "0s"},
    {"name": "last", "match": "name=prod"}],
  "defaults": {"destination": {"namespace": "default"}, "syncPolicy": {"automated": {"prune": true}, "retry": {"limit": 0}}}
}`

func newPipeline(t testing.TB, repo *fixture.Repo) *pipeline {
	repo.Git("config", "http.receivepack", "true")
	repo.Git("config", "receive.denyCurrentBranch", "updateInstead")
	p := &pipeline{t: t, dir: t.TempDir(), env: stack.IsolatedEnv(t)}
	p.git("clone", "--quiet", repo.URL, ".")
	return p
}

// through is the same clone with another way to Argo CD: "argocd" with the read-only token, "kubernetes" with every
// right, or "reader", whose Role allows no refresh.
func (p pipeline) through(s *stack.Stack, way string) *pipeline {
	switch way {
	case "argocd":
		api := s.API(p.t)
		p.env, p.flags = stack.IsolatedEnv(p.t, "ARGOCD_SERVER="+api.URL, "ARGOCD_AUTH_TOKEN="+api.Token), []string{"--argocd-ca", api.CAFile}
	case "kubernetes":
		p.env, p.flags = stack.IsolatedEnv(p.t), []string{"--kubeconfig", s.InCluster.Kubeconfig}
	case "reader":
		p.env, p.flags = stack.IsolatedEnv(p.t, "KUBECONFIG="+s.ReaderKubeconfig(p.t)), nil
	}
	return &p
}

func (p *pipeline) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

func (p *pipeline) git(args ...string) string {
	p.t.Helper()
	return strings.TrimSpace(fixture.Output(p.t, p.command("git", args...)))
}

// edit runs a command that needs no live state, and commits what it wrote.
func (p *pipeline) edit(args ...string) {
	p.t.Helper()
	fixture.Output(p.t, p.command(fixture.Binary(p.t), args...))
	p.commit(nil)
}

func (p *pipeline) commit(files fixture.Files) {
	p.t.Helper()
	files.Write(p.t, p.dir)
	p.git("add", "--all")
	p.git("commit", "--quiet", "--message=Change")
}

func (p *pipeline) push() string {
	p.t.Helper()
	p.git("push", "--quiet", "origin", "HEAD")
	return p.git("rev-parse", "HEAD")
}

func (p *pipeline) live(args ...string) *exec.Cmd {
	return p.command(fixture.Binary(p.t), append(args, p.flags...)...)
}

// expect runs a command on live state, which must end with this status and print the text.
func (p *pipeline) expect(status int, text string, args ...string) {
	p.t.Helper()
	result := fixture.Exec(p.t, p.live(args...))
	if result.Status != status || !strings.Contains(result.Stdout+result.Stderr, text) {
		p.t.Fatalf("%s: exit status %d, want %d and %q\n%s%s", args, result.Status, status, text, result.Stdout, result.Stderr)
	}
}

// awaitFirstDeploy outlasts the errors that Argo CD may report while it first reads a cluster on a busy machine.
func (p *pipeline) awaitFirstDeploy(appAndWhere ...string) {
	p.t.Helper()
	stack.Eventually(p.t, func() error {
		if result := fixture.Exec(p.t, p.live(append([]string{"wait", "--timeout", "1m"}, appAndWhere...)...)); result.Status != 0 {
			return errors.New(result.Stdout + result.Stderr)
		}
		return nil
	})
}

// states gives "state: reason" by Application.
func (p *pipeline) states() map[string]string {
	p.t.Helper()
	var report struct {
		Applications []struct{ Name, State, Reason string }
	}
	fixture.Must(p.t, json.Unmarshal([]byte(fixture.Exec(p.t, p.live("status", ownApps, "-o", "json")).Stdout), &report))
	states := map[string]string{}
	for _, app := range report.Applications {
		states[app.Name] = app.State + ": " + app.Reason
	}
	return states
}

// awaitState waits until status says this of an Application. It asks Argo CD for nothing.
func (p *pipeline) awaitState(name, prefix string) {
	p.t.Helper()
	stack.Eventually(p.t, func() error {
		if got := p.states()[name]; !strings.HasPrefix(got, prefix) {
			return fmt.Errorf("%s is %q, want %q", name, got, prefix)
		}
		return nil
	})
}

// requireGateShut checks that promote --if-healthy gives the reason and writes nothing.
func (p *pipeline) requireGateShut(app, reason string) {
	p.t.Helper()
	p.expect(notHealthyStatus, reason, "promote", app, "--if-healthy")
	if changes := p.git("status", "--porcelain"); changes != "" {
		p.t.Fatalf("a shut gate wrote %s", changes)
	}
}

// healthChart is fixture.Chart with a health: Degraded where the value "fragile" is its version.
func healthChart(name, version string) fixture.Files {
	chart := fixture.Chart(name, version)
	chart["templates/configmap.yaml"] += `  health: {{ eq (toString .Values.fragile) .Chart.Version | ternary "Degraded" "Healthy" }}` + "\n"
	return chart
}

// ownApps keeps out of status the Applications that other tests leave without a root, which are orphans to anyone.
const ownApps = "--app=*"
