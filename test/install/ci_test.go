package install

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

func readYAML[T any](t *testing.T, path ...string) (decoded T) {
	text, err := os.ReadFile(fixture.Path(path...))
	fixture.Must(t, err)
	fixture.Must(t, yaml.Unmarshal(text, &decoded))
	return decoded
}

func bash(dir, script string, env ...string) *exec.Cmd {
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	return cmd
}

// action prepares a step of action.yml, as a runner with this temporary folder would.
func action(t *testing.T, id, temp string, env ...string) *exec.Cmd {
	type step struct{ ID, Run string }
	for _, s := range readYAML[struct{ Runs struct{ Steps []step } }](t, "action.yml").Runs.Steps {
		if s.ID == id {
			return bash(temp, s.Run, append([]string{"GITHUB_ACTION_PATH=" + fixture.Path(), "RUNNER_TEMP=" + temp,
				"GITHUB_OUTPUT=" + temp + "/output", "GITHUB_PATH=" + temp + "/path",
				"RUNNER_OS=" + map[string]string{"linux": "Linux", "darwin": "macOS"}[runtime.GOOS],
				"RUNNER_ARCH=" + map[string]string{"amd64": "X64", "arm64": "ARM64"}[runtime.GOARCH]}, env...)...)
		}
	}
	t.Fatalf("action.yml has no step %s", id)
	return nil
}

// checkInstallersOfCI serves the archives of a release, and runs the scripts of the action and the GitLab template.
func checkInstallersOfCI(t *testing.T, dist, version string) {
	var requests atomic.Int32
	releases := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.StripPrefix("/"+version, http.FileServer(http.Dir(dist))).ServeHTTP(w, r)
	}))
	defer releases.Close()
	for _, called := range []string{version, "a-branch"} {
		temp := t.TempDir()
		fixture.Output(t, action(t, "source", temp, "VERSION="+called))
		fixture.Output(t, action(t, "install", temp, "VERSION="+called, "RELEASES="+releases.URL))
		onPath, err := os.ReadFile(filepath.Join(temp, "path"))
		fixture.Must(t, err)
		assertDoesTheMainJob(t, filepath.Join(strings.TrimSpace(string(onPath)), "argocd-fanout"), called)
		if _, err := os.Stat(filepath.Join(temp, "argocd-fanout", "checksums.txt")); (err == nil) != (called == version) {
			t.Errorf("at %s, the download's checksums: %v", called, err)
		}
	}

	template := readYAML[map[string]struct {
		Script []string `json:"before_script"`
	}](t, "templates", "argocd-fanout.yml")[".argocd-fanout"]
	gitLab := func(repo *fixture.Repo) *exec.Cmd {
		return bash(repo.Dir, template.Script[0]+"\nargocd-fanout version; git status --porcelain",
			"CI_PROJECT_DIR="+repo.Dir, "FANOUT_VERSION="+version, "FANOUT_RELEASES="+releases.URL, "GOPROXY=off")
	}
	repo := configRepo(t)
	for _, want := range []int32{2, 0} { // the second job has the cache
		requests.Store(0)
		if out := fixture.Output(t, gitLab(repo)); !strings.HasSuffix(out, version+"\n") || requests.Load() != want {
			t.Errorf("%d requests, want %d, and then a clean checkout:\n%s", requests.Load(), want, out)
		}
	}

	archives, _ := filepath.Glob(filepath.Join(dist, "*.tar.gz")) // the pattern is valid
	fixture.Files{"checksums.txt": strings.Repeat("0", 64) + "  " + filepath.Base(archives[0]) + "\n"}.Write(t, dist)
	for _, cmd := range []*exec.Cmd{
		gitLab(configRepo(t)), action(t, "install", t.TempDir(), "VERSION="+version, "RELEASES="+releases.URL),
	} {
		if result := fixture.Exec(t, cmd); result.Status == 0 || !strings.Contains(result.Stdout, "FAILED") {
			t.Errorf("an archive with a wrong checksum: %+v", result)
		}
	}
}

func TestTheActionsCacheKeyFollowsTheSource(t *testing.T) {
	source := t.TempDir()
	fixture.Files{"go.mod": "", "go.sum": "", "cmd/a": "", "internal/a": "", "render/a": ""}.Write(t, source)
	key := func() string {
		temp := t.TempDir()
		fixture.Output(t, action(t, "source", temp, "VERSION=main", "GITHUB_ACTION_PATH="+source))
		output, err := os.ReadFile(filepath.Join(temp, "output"))
		fixture.Must(t, err)
		return string(output)
	}
	first, again := key(), key()
	fixture.Files{"internal/a": "changed"}.Write(t, source)
	if changed := key(); first != again || first == changed {
		t.Errorf("the keys are %s, %s and after a change %s", first, again, changed)
	}
}

// pre-commit stops a commit if a hook changes what `git diff` shows.
func TestThePreCommitHookShowsNewRenderedFiles(t *testing.T) {
	hook := readYAML[[]struct {
		Entry string
		Args  []string
	}](t, ".pre-commit-hooks.yaml")[1]
	repo := configRepo(t)
	changes := func() string {
		fixture.Output(t, bash(repo.Dir, hook.Entry+" "+strings.Join(hook.Args, " "), fixture.EnvWithBinary(t)...))
		return repo.Git("diff", "--name-only")
	}
	if got := changes(); !strings.Contains(got, "rendered/default/clusters/prod/web-prod.yaml") {
		t.Errorf("the hook changes %q", got)
	}
	repo.Commit()
	if got := changes(); got != "" {
		t.Errorf("with nothing stale, the hook changes %q", got)
	}
}
