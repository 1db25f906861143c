package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// BenchmarkHistory compares the history of one app in 5,000 commits with "git log" of its folder and the fleet file.
// The commits are spread evenly over the apps, so with fewer apps more of them are releases of that one.
// The target is at most 3 times as long.
func BenchmarkHistory(b *testing.B) {
	const commits = 5000
	for _, apps := range []int{100, 10} {
		b.Run(fmt.Sprintf("%d-apps", apps), func(b *testing.B) {
			repo := newHistoryRepo(b, apps, commits)
			ours := func() *exec.Cmd { return fixture.Fanout(b, repo.Dir, "history", "app7", "-o", "json") }
			git := func() *exec.Cmd {
				return exec.Command("git", "-C", repo.Dir, "log", "--", "apps/app7", ".argocd-fleet.json")
			}
			if got, want := strings.Count(fixture.Output(b, ours()), `"commit"`), commits/apps+historyClusters; got != want {
				b.Fatalf("%d releases, want %d", got, want)
			}
			times := medianTimes(b, ours, git)
			b.ReportMetric(times[0]/times[1], "history/git-log")
			b.ReportMetric(times[0]*1000, "history-ms")
		})
	}
}

const historyClusters = 10

// newHistoryRepo gives one cluster of one app a new tag with each commit, and also changes the fleet file with every 250th.
func newHistoryRepo(b *testing.B, apps, commits int) *fixture.Repo {
	var stream strings.Builder
	write := func(name, content string) {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(content), content)
	}
	clusters := func(entry func(cluster int) string) string {
		entries := make([]string, historyClusters)
		for i := range entries {
			entries[i] = fmt.Sprintf(`"c%d": %s`, i, entry(i))
		}
		return `"clusters": {` + strings.Join(entries, ",\n") + "}"
	}
	tags := make([][historyClusters]int, apps)
	writeApp := func(app int) {
		write(fmt.Sprintf("apps/app%d/.argocd.json", app),
			`{"source": {"repoURL": "https://charts.example.com", "chart": "app", "targetRevision": "1.0.0"}, `+
				clusters(func(i int) string { return fmt.Sprintf(`{"enabled": true, "images": {"app": "1.%d"}}`, tags[app][i]) })+"}")
	}
	for n := range commits + 1 {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter test <test@example.com> %d +0000\ndata 6\nChange\n", 1_700_000_000+60*n)
		if n%250 == 0 {
			write(".argocd-fleet.json", "{"+clusters(func(int) string { return fmt.Sprintf(`{"labels": {"n": "%d"}}`, n) })+"}")
		}
		if n > 0 {
			tags[n%apps][n/apps%historyClusters] = n
			writeApp(n % apps)
			continue
		}
		for app := range apps {
			writeApp(app)
			write(fmt.Sprintf("apps/app%d/values.yaml", app), "replicas: 1\n")
		}
	}
	repo := fixture.NewRepo(b)
	load := exec.Command("git", "-C", repo.Dir, "fast-import", "--quiet")
	load.Stdin = strings.NewReader(stream.String())
	fixture.Output(b, load)
	repo.Git("reset", "--quiet", "--hard")
	repo.Git("repack", "--quiet", "-adf") // as a clone has it
	return repo
}
