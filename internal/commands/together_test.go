package commands

import (
	"bytes"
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

func runIn(t *testing.T, dir string, e edit.Edit) error {
	c, err := checkout.Open(t.Context(), checkout.Request{Dir: dir, RepoURL: "https://git.example.com/config.git"})
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = edit.Run(t.Context(), c, e, false)
	return err
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	const editors = 60
	dir := folderWith(t, map[string]string{".argocd-fleet.json": `{"clusters": {}}`})
	var group sync.WaitGroup
	for i := range editors {
		group.Go(func() {
			if err := runIn(t, dir, fleetedit.AddCluster{Name: fmt.Sprint("edge-", i)}); err != nil {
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
		group.Go(func() { removing = runIn(t, dir, fleetedit.RemoveCluster{Names: []string{"q"}}) })
		group.Go(func() {
			enabling = runIn(t, dir, appedit.Enable{Subject: edit.Subject{App: "a"}, Clusters: []string{"q"}})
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

// The app b needs its entry, or its selector would enable it on the cluster that is being removed.
func TestAnInterruptedEditLeavesAValidRepoAndCanBeRunAgain(t *testing.T) {
	for written := range 4 {
		dir := folderWith(t, map[string]string{
			".argocd-fleet.json": `{"clusters": {"p": {}, "q": {}}}`,
			"a/.argocd.json":     `{` + chartSource + `, "clusters": {"p": {"enabled": true}, "q": {"enabled": false}}}`,
			"b/.argocd.json":     `{` + chartSource + `, "selectors": [{"match": "", "enabled": true}], "clusters": {"q": {"enabled": false}}}`,
		})
		remove := fleetedit.RemoveCluster{Names: []string{"q"}, DisableApps: true}
		planned, err := edit.Plan(edit.Input{FS: os.DirFS(dir), Options: testOptions}, remove)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range planned.Files[:written] {
			if err := os.WriteFile(filepath.Join(dir, file.Path), file.New, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if result := expand.Run(os.DirFS(dir), testOptions, expand.Scope{}); result.Failed() {
			t.Errorf("after %d files: %s", written, result.Findings.Text(false))
		}
		if err := runIn(t, dir, remove); err != nil {
			t.Fatal(err)
		}
		for _, file := range planned.Files {
			if got, _ := os.ReadFile(filepath.Join(dir, file.Path)); !bytes.Equal(got, file.New) {
				t.Errorf("after %d files, the second run did not finish %s", written, file.Path)
			}
		}
	}
}
