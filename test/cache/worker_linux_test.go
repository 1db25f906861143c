package cache

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

func TestAWorkerEndsWithItsKilledParent(t *testing.T) {
	repo, chart := fixture.NewRepo(t), fixture.Chart("web", "1.0.0")
	chart["templates/endless.yaml"] = `{{ $n := until 9999 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}`
	chart[".argocd.json"] = `{"source": {"path": "{{dir}}"}, "clusters": {"prod": {"enabled": true}}}`
	repo.Commit(chart.Under("web"))
	parent := fixture.Fanout(t, repo.Dir, "template", "--cache-dir", t.TempDir())
	fixture.Must(t, parent.Start())
	await := func(what string, isSo func() bool) {
		for end := time.Now().Add(time.Minute); !isSo(); time.Sleep(50 * time.Millisecond) {
			if time.Now().After(end) {
				t.Fatal("still waiting for " + what)
			}
		}
	}
	var worker string
	await("a worker that is busy with the chart", func() bool {
		all, _ := filepath.Glob("/proc/[0-9]*/stat")
		for _, worker = range all {
			if p := readProcess(worker); p.parent == parent.Process.Pid && p.userTicks > 50 {
				return true
			}
		}
		return false
	})
	fixture.Must(t, parent.Process.Kill())
	_ = parent.Wait()
	await("the worker to end", func() bool {
		state := readProcess(worker).state
		return state == "" || state == "Z"
	})
}

type process struct {
	state             string
	parent, userTicks int
}

// readProcess gives nothing for one that has gone.
func readProcess(statFile string) (p process) {
	text, _ := os.ReadFile(statFile)
	if f := strings.Fields(string(text)[strings.LastIndex(string(text), ")")+1:]); len(f) > 11 {
		_, _ = fmt.Sscan(f[0]+" "+f[1]+" "+f[11], &p.state, &p.parent, &p.userTicks)
	}
	return p
}
