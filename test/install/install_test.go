// Package install tries each way of getting the program, and runs the result outside the checkout.
package install

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

const module = "github.com/argocd-fanout/argocd-fanout"

func configRepo(t *testing.T) *fixture.Repo {
	repo := fixture.NewRepo(t)
	repo.Commit(fixture.Files{"apps/web/.argocd.json": `{
		"source": {"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": "1.0.0"},
		"clusters": {"prod": {"enabled": true}}}`})
	return repo
}

func assertDoesTheMainJob(t *testing.T, program, version string) {
	t.Helper()
	render := exec.Command(program, "render")
	render.Dir = configRepo(t).Dir
	if objects := fixture.Objects(t, fixture.Output(t, render)); len(objects) != 1 || objects[0].GetName() != "web-prod" {
		t.Errorf("render gives %v", objects)
	}
	if got := fixture.Output(t, exec.Command(program, "version")); !strings.HasSuffix(got, version+"\n") {
		t.Errorf("version gives %q, want %q", got, version)
	}
}

func TestGoInstallFromAGitURL(t *testing.T) {
	fixture.Binary(t) // so that every dependency is in the module cache
	project, bin := fixture.CloneProject(t), t.TempDir()
	commit := strings.TrimSpace(project.Git("rev-parse", "HEAD"))
	cache := strings.TrimSpace(fixture.Output(t, exec.Command("go", "env", "GOMODCACHE")))
	t.Cleanup(func() { forget(t, cache, commit[:12]) })
	install := exec.Command("go", "install", module+"/cmd/argocd-fanout@"+commit)
	install.Dir = t.TempDir()
	install.Env = append(os.Environ(), "GOBIN="+bin, "GONOPROXY="+module, "GOSUMDB=off", "GOPROXY=file://"+filepath.Join(cache, "cache", "download"),
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+project.Dir+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	fixture.Output(t, install)
	assertDoesTheMainJob(t, filepath.Join(bin, "argocd-fanout"), commit[:12])
}

// forget takes the scratch commit out of the module cache, which is shared so that nothing is compiled twice.
func forget(t *testing.T, cache, commit string) {
	unpacked, _ := filepath.Glob(filepath.Join(cache, module+"@*-"+commit))
	downloaded, _ := filepath.Glob(filepath.Join(cache, "cache", "download", module, "@v", "*-"+commit+".*"))
	clone := filepath.Join(cache, "cache", "vcs", fmt.Sprintf("%x", sha256.Sum256([]byte("git3:https://"+module))))
	for _, path := range append(append(unpacked, downloaded...), clone) {
		_ = filepath.WalkDir(path, func(name string, _ fs.DirEntry, _ error) error { return os.Chmod(name, 0o755) }) // RemoveAll reports a failure
		fixture.Must(t, os.RemoveAll(path))
	}
}

func TestAnUnpackedArchive(t *testing.T) {
	dist, unpacked := t.TempDir(), t.TempDir()
	fixture.Binary(t)
	release := exec.Command("go", "run", "./tools/release", "-out", dist, "-targets", runtime.GOOS+"/"+runtime.GOARCH, "v9.8.7")
	release.Dir = fixture.Path()
	archive := strings.TrimSpace(fixture.Output(t, release))
	data, err := os.ReadFile(archive)
	fixture.Must(t, err)
	checksums, err := os.ReadFile(filepath.Join(dist, "checksums.txt"))
	if want := fmt.Sprintf("%x  %s\n", sha256.Sum256(data), filepath.Base(archive)); err != nil || string(checksums) != want {
		t.Errorf("checksums.txt is %q, want %q (%v)", checksums, want, err)
	}
	fixture.Output(t, exec.Command("tar", "-xzf", archive, "-C", unpacked))
	assertDoesTheMainJob(t, filepath.Join(unpacked, "argocd-fanout"), "v9.8.7")
	t.Run("in CI", func(t *testing.T) { checkInstallersOfCI(t, dist, "v9.8.7") })
}

func TestThePreCommitHookStopsABrokenFile(t *testing.T) {
	data, err := os.ReadFile(fixture.Path(".pre-commit-hooks.yaml"))
	fixture.Must(t, err)
	var hooks []struct{ Entry string }
	fixture.Must(t, yaml.Unmarshal(data, &hooks))
	args, repo := strings.Fields(strings.TrimPrefix(hooks[0].Entry, "argocd-fanout ")), configRepo(t)
	repo.Fanout(args...)
	repo.Replace("apps/web/.argocd.json", "enabled", "enbled")
	if result := fixture.Exec(t, fixture.Fanout(t, repo.Dir, args...)); result.Status != 1 {
		t.Errorf("%+v", result)
	}
}

func TestAReaderThatGoesAwayIsAFailure(t *testing.T) {
	reader, writer, err := os.Pipe()
	fixture.Must(t, err)
	defer writer.Close()
	fixture.Must(t, reader.Close())
	var stderr strings.Builder
	render := fixture.Fanout(t, configRepo(t).Dir, "render")
	render.Stdout, render.Stderr = writer, &stderr
	if _ = render.Run(); render.ProcessState.ExitCode() != 1 || !strings.Contains(stderr.String(), "cannot write the output") {
		t.Errorf("%v: %s", render.ProcessState, &stderr)
	}
}
