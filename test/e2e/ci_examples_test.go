//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

const gateStatus = 3

// deletingChange is a checkout of a change that deletes a workload, and that has a warning.
func deletingChange(t *testing.T) (repo *fixture.Repo, base string) {
	repo = fixture.NewRepo(t)
	base = repo.Commit(configMapApp("ci-shop", "one", enabledOnDev+`, "onRemove": "delete"`), configMapApp("ci-web", "one", enabledOnDev))
	repo.Git("update-ref", "refs/remotes/origin/main", base)
	repo.Git("rm", "-r", "apps/ci-shop")
	repo.Commit(configMapApp("ci-web", "one", enabledOnDev+`, "Project": "default"`))
	return repo, base
}

func readExample[T any](t testing.TB, name string) (example T) {
	text, err := os.ReadFile(fixture.Path("examples", "ci", name))
	fixture.Must(t, err)
	fixture.Must(t, yaml.Unmarshal(text, &example))
	return example
}

func runJob(t *testing.T, repo *fixture.Repo, script []string, env ...string) fixture.Result {
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", strings.Join(script, "\n"))
	cmd.Dir, cmd.Env = repo.Dir, append(append(fixture.EnvWithBinary(t), "XDG_CACHE_HOME="+t.TempDir()), env...)
	return fixture.Exec(t, cmd)
}

// gitHubStep is the script of a workflow's step, by the file's path in examples and the step's name.
func gitHubStep(t testing.TB, file, name string) string {
	t.Helper()
	type step struct{ Name, Run string }
	for _, job := range readExample[struct {
		Jobs map[string]struct{ Steps []step }
	}](t, "../"+file).Jobs {
		if i := slices.IndexFunc(job.Steps, func(s step) bool { return s.Name == name }); i >= 0 {
			return job.Steps[i].Run
		}
	}
	t.Fatalf("%s has no step %q", file, name)
	return ""
}

const gitHubReview = "ci/github-actions.yaml"

func TestGitHubExampleReportsAndStopsADeletion(t *testing.T) {
	t.Parallel()
	script := []string{gitHubStep(t, gitHubReview, "Validate"), gitHubStep(t, gitHubReview, "Compare")}
	for allowed, status := range map[string]int{"false": gateStatus, "true": 0} {
		repo, _ := deletingChange(t)
		temp := t.TempDir()
		result := runJob(t, repo, script, "ALLOW_DELETE="+allowed, "GITHUB_BASE_REF=main", "RUNNER_TEMP="+temp,
			"GITHUB_STEP_SUMMARY="+filepath.Join(temp, "summary"), "GITHUB_OUTPUT="+filepath.Join(temp, "output"))
		if result.Status != status || !strings.Contains(result.Stdout, "::warning file=apps/ci-web/.argocd.json") {
			t.Fatalf("with ALLOW_DELETE=%s: %+v", allowed, result)
		}
		for file, want := range map[string]string{"summary": "shop", "diff.html": "ci-shop-dev", "output": "reported=true"} {
			if text, _ := os.ReadFile(filepath.Join(temp, file)); !strings.Contains(string(text), want) {
				t.Errorf("%s lacks %q:\n%s", file, want, text)
			}
		}
	}
}

func TestGitHubExampleReplacesOnlyItsOwnComment(t *testing.T) {
	t.Parallel()
	const marker, report = "<!-- argocd-fanout diff -->\n", "### Argo CD: \"1\" $(changed) \\\n"
	comment := func(id int, login, body string) any {
		return map[string]any{"id": id, "user": map[string]string{"login": login}, "body": body}
	}
	others := append(slices.Repeat([]any{comment(1, "github-actions[bot]", "coverage")}, 100), comment(2, "someone", marker))
	for want, comments := range map[string][]any{
		"POST /repos/o/r/issues/9/comments":  others,
		"PATCH /repos/o/r/issues/comments/3": slices.Concat(others, []any{comment(3, "github-actions[bot]", marker)}, others),
	} {
		written := make(chan string, 8)
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				page, _ := strconv.Atoi(r.FormValue("page"))
				_ = json.NewEncoder(w).Encode(slices.Collect(slices.Chunk(comments, 100))[page-1])
				return
			}
			var sent struct{ Body string }
			_ = json.NewDecoder(r.Body).Decode(&sent)
			written <- strings.Join([]string{r.Method, r.URL.Path, r.Header.Get("Authorization"), sent.Body}, " ")
		}))
		defer api.Close()
		repo := fixture.NewRepo(t)
		fixture.Files{"diff.md": report}.Write(t, repo.Dir)
		result := runJob(t, repo, []string{gitHubStep(t, gitHubReview, "Comment")},
			"GITHUB_API_URL="+api.URL, "GITHUB_REPOSITORY=o/r", "NUMBER=9", "TOKEN=the-token", "RUNNER_TEMP="+repo.Dir)
		if result.Status != 0 || len(written) != 1 {
			t.Fatalf("%d writes: %+v", len(written), result)
		}
		if got := <-written; got != want+" Bearer the-token "+marker+report {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestGitLabExamplePassesOverAnotherRequestsDeletion(t *testing.T) {
	t.Parallel()
	repo, base := deletingChange(t)
	target := repo.Git("rev-parse", "HEAD")
	repo.Git("switch", "--detach", base)
	repo.Commit(configMapApp("ci-new", "one", enabledOnDev))
	repo.Git("merge", "--no-edit", target)
	script := readExample[map[string]struct{ Script []string }](t, "gitlab-ci.yaml")["argocd-fanout"].Script
	result := runJob(t, repo, script, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main",
		"CI_MERGE_REQUEST_DIFF_BASE_SHA="+base, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA="+target)
	if result.Status != 0 || !strings.Contains(result.Stdout, "\n1 added\n") {
		t.Errorf("%+v", result)
	}
}

func TestGitLabExampleReportsAndStopsADeletion(t *testing.T) {
	t.Parallel()
	script := readExample[map[string]struct{ Script []string }](t, "gitlab-ci.yaml")["argocd-fanout"].Script
	comments := make(chan string, 1)
	api := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		comments <- r.URL.Path + " " + r.Header.Get("PRIVATE-TOKEN") + " " + r.FormValue("body")
	}))
	defer api.Close()
	for labels, status := range map[string]int{"bug,not-allow-delete": gateStatus, "bug,allow-delete": 0} {
		repo, base := deletingChange(t)
		result := runJob(t, repo, script, "CI_MERGE_REQUEST_LABELS="+labels, "CI_MERGE_REQUEST_DIFF_BASE_SHA="+base, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main",
			"CI_API_V4_URL="+api.URL, "CI_MERGE_REQUEST_PROJECT_ID=4", "CI_MERGE_REQUEST_IID=9", "FANOUT_COMMENT_TOKEN=the-token")
		if result.Status != status || len(comments) != 1 {
			t.Fatalf("%d comments with the labels %s: %+v", len(comments), labels, result)
		}
		if got, report := <-comments, repo.Read("fanout-report/diff.md"); got != "/projects/4/merge_requests/9/notes the-token "+report || !strings.Contains(report, "shop") {
			t.Errorf("the comment is %s", got)
		}
		var issues []struct {
			Severity string
			Location struct{ Path string }
		}
		fixture.Must(t, json.Unmarshal([]byte(repo.Read("fanout-report/code-quality.json")), &issues))
		if len(issues) != 1 || issues[0].Severity != "minor" || issues[0].Location.Path != "apps/ci-web/.argocd.json" {
			t.Errorf("the Code Quality report is %+v", issues)
		}
	}
}
