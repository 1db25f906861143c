package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// interruptOn is a stream whose first use sends the interrupt. It then hangs until release, if there is one.
type interruptOn struct {
	interrupt func()
	release   <-chan struct{}
}

func (s interruptOn) Write(data []byte) (int, error) {
	if s.interrupt(); s.release != nil {
		<-s.release
	}
	return len(data), nil
}

func (s interruptOn) Read([]byte) (int, error) {
	_, _ = s.Write(nil)
	return 0, io.EOF
}

func TestAnInterruptEndsEveryCommandWithStatus1(t *testing.T) {
	var clusters []string
	for i := range 2000 { // more than one buffer of output
		clusters = append(clusters, fmt.Sprintf(`"c%d": {"enabled": true}`, i))
	}
	dir := t.TempDir()
	app := `{"name": "a", "source": {"repoURL": "https://charts.example.com", "chart": "c", "targetRevision": "1.0.0"},
		"clusters": {` + strings.Join(clusters, ",") + `}}`
	if err := os.WriteFile(filepath.Join(dir, ".argocd.json"), []byte(app), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	check := func(ctx context.Context, line string, pipe interruptOn) {
		var stderr strings.Builder
		args := append(strings.Fields(line), "--repo-url", "https://git.example.com/config.git")
		status := Main(ctx, args, Streams{In: pipe, Out: pipe, Err: &stderr}, "")
		if status != 1 || stderr.String() != "argocd-fanout: interrupted\n" {
			t.Errorf("%s: got status %d and %q", line, status, &stderr)
		}
	}

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, line := range []string{"render", "validate", "list", "explain a c1", "template --offline", "bootstrap", "disable a c1"} {
		check(ended, line, interruptOn{interrupt: cancel})
	}
	if now, _ := os.ReadFile(".argocd.json"); string(now) != app {
		t.Error("an interrupted edit was written")
	}

	for line, release := range map[string]<-chan struct{}{
		"render": nil, "render -o json": make(chan struct{}), "import - --out .": make(chan struct{}),
	} {
		ctx, cancel := context.WithCancel(t.Context())
		check(ctx, line, interruptOn{cancel, release})
	}
}
