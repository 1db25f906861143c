package history

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/history"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

func appFile(source, tag string) string {
	return fmt.Sprintf(`{"source": {"path": %q}, "images": {"a": %q},
		"clusters": {"dev": {"enabled": true}, "prod": {"enabled": true}}}`, source, tag)
}

func prodLog(t *testing.T, repo *gittest.Repo, app string) (*history.Log, error) {
	c, err := checkout.Open(t.Context(), checkout.Request{Dir: repo.Dir, RepoURL: "https://git.example.com/config.git"})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	return Run(t.Context(), c, Request{App: app, Clusters: []string{"prod"}})
}

// requireReleases checks the commits that brought prod's releases, which are given oldest first.
func requireReleases(t *testing.T, repo *gittest.Repo, app string, want ...string) {
	t.Helper()
	log, err := prodLog(t, repo, app)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range slices.Backward(log.Releases) {
		got = append(got, e.Commit)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%swant the commits\n%s", log.Text(), strings.Join(want, "\n"))
	}
}

func TestOnlyWhatAClusterReadsIsARelease(t *testing.T) {
	repo := gittest.New(t)
	first := repo.Commit(map[string]string{"web/.argocd.json": appFile("{{dir}}", "1"), "web/Chart.yaml": "", "web/values.yaml": ""})
	repo.Commit(map[string]string{"web/values.dev.yaml": "a: 1", "web/README.md": "words", "other/file": ""})
	repo.Commit(map[string]string{"web/.argocd.json": "// remark\n" + appFile("{{dir}}", "1")})
	own := repo.Commit(map[string]string{"web/values.prod.yaml": "-> ../shared.yaml", "shared.yaml": "a: 1"})
	linked := repo.Commit(map[string]string{"shared.yaml": "a: 2"})
	template := repo.Commit(map[string]string{"web/templates/map.yaml": ""})
	requireReleases(t, repo, "web", first, own, linked, template)
}

func TestAFolderThatWasReadEarlierIsWatchedForThatTime(t *testing.T) {
	repo := gittest.New(t)
	first := repo.Commit(map[string]string{
		"web/.argocd.json": appFile("old", "1"), "old/kustomization.yaml": "resources: [../base]",
		"base/kustomization.yaml": "", "new/kustomization.yaml": "",
	})
	base := repo.Commit(map[string]string{"base/kustomization.yaml": "namePrefix: a"})
	repo.Commit(map[string]string{"new/kustomization.yaml": "namePrefix: b"})
	switched := repo.Commit(map[string]string{"web/.argocd.json": appFile("new", "1")})
	repo.Commit(map[string]string{"base/kustomization.yaml": "namePrefix: c"})
	requireReleases(t, repo, "web", first, base, switched)
}

func TestAlikeAppsThatMoveTogetherKeepTheirOwnPast(t *testing.T) {
	repo := gittest.New(t)
	first := repo.Commit(map[string]string{
		"old/a/.argocd.json": appFile("k", "1"), "old/b/.argocd.json": appFile("k", "2"), "k/kustomization.yaml": "",
	})
	second := repo.Commit(map[string]string{"old/a/.argocd.json": appFile("k", "2")})
	repo.Git("mv", "old", "new")
	repo.Commit(nil)
	requireReleases(t, repo, "b", first)
	repo.Git("mv", "new/a", "new/renamed")
	repo.Commit(nil)
	requireReleases(t, repo, "renamed", first, second)
}

func TestAFileThatGitCannotGiveIsNotTakenAsAbsent(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit(map[string]string{"web/.argocd.json": appFile("k", "1"), "k/kustomization.yaml": ""})
	lost := repo.Git("rev-parse", "HEAD:web/.argocd.json")
	repo.Commit(map[string]string{"web/.argocd.json": appFile("k", "2")})
	if err := os.Remove(filepath.Join(repo.Dir, ".git", "objects", lost[:2], lost[2:])); err != nil {
		t.Fatal(err)
	}
	if _, err := prodLog(t, repo, "web"); err == nil || !strings.Contains(err.Error(), lost) {
		t.Errorf("got %v, want an error that names %s", err, lost)
	}
}

func TestABranchCountsFromItsMerge(t *testing.T) {
	repo := gittest.New(t)
	first := repo.Commit(map[string]string{"web/.argocd.json": appFile("k", "1"), "k/kustomization.yaml": ""})
	repo.Git("switch", "--quiet", "--create", "feature")
	repo.Commit(map[string]string{"web/.argocd.json": appFile("k", "never-ran")})
	repo.Commit(map[string]string{"web/.argocd.json": appFile("k", "2")})
	repo.Git("switch", "--quiet", "main")
	repo.Git("merge", "--quiet", "--no-ff", "--message=merge", "feature")
	requireReleases(t, repo, "web", first, repo.Git("rev-parse", "HEAD"))
}
