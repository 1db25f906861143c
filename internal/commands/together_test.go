package commands

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/appedit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/fleetedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

func runIn(t *testing.T, dir string, e edit.Edit) (*edit.Outcome, error) {
	c, err := checkout.Open(t.Context(), checkout.Request{Dir: dir, RepoURL: "https://git.example.com/config.git"})
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return edit.Run(t.Context(), c, e, false)
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	const editors = 60
	dir := folderWith(t, map[string]string{".argocd-fleet.json": `{"clusters": {}}`})
	var group sync.WaitGroup
	for i := range editors {
		group.Go(func() {
			if _, err := runIn(t, dir, fleetedit.AddCluster{Name: fmt.Sprint("edge-", i)}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got := fleetIn(t, dir); strings.Count(got, "edge-") != editors {
		t.Errorf("got %q", got)
	}
}

const chartSource = `"source": {"repoURL": "https://charts.example.com", "chart": "c", "targetRevision": "1.0.0"}`

func TestOfTwoEditsThatExcludeEachOtherOneIsRefused(t *testing.T) {
	for range 20 {
		dir := folderWith(t, map[string]string{
			".argocd-fleet.json": `{"clusters": {"p": {}, "q": {}}}`,
			".argocd.json":       `{"name": "a", ` + chartSource + `, "clusters": {"p": {"enabled": true}}}`,
		})
		var removing, enabling error
		var group sync.WaitGroup
		group.Go(func() { _, removing = runIn(t, dir, fleetedit.RemoveCluster{Names: []string{"q"}}) })
		group.Go(func() {
			_, enabling = runIn(t, dir, appedit.Enable{Subject: edit.Subject{App: "a"}, Clusters: []string{"q"}})
		})
		group.Wait()
		if (removing == nil) == (enabling == nil) || expand.Run(os.DirFS(dir), testOptions, expand.Scope{}).Failed() {
			t.Fatalf("got %v and %v, and %q", removing, enabling, fleetIn(t, dir))
		}
	}
}

func folderWith(t *testing.T, files map[string]string) string {
	dir, memory := t.TempDir(), fstest.MapFS{}
	for name, content := range files {
		memory[name] = &fstest.MapFile{Data: []byte(content)}
	}
	if err := os.CopyFS(dir, memory); err != nil {
		t.Fatal(err)
	}
	return dir
}

func fleetIn(t *testing.T, dir string) string {
	content, err := os.ReadFile(filepath.Join(dir, ".argocd-fleet.json"))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
