package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

const listedRepos, listedClusters = 200, 10

// organisation is a platform's repo that lists 200 repos on one git server. Each has a team, and an app on 10 clusters.
type organisation struct {
	platform *fixture.Repo
	urls     []string
}

func newOrganisation(b *testing.B) organisation {
	host, scratch := b.TempDir(), fixture.NewRepo(b)
	git, err := exec.LookPath("git")
	fixture.Must(b, err)
	server := httptest.NewServer(&cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + host, "GIT_HTTP_EXPORT_ALL=1"},
	})
	b.Cleanup(server.Close)
	o := organisation{platform: fixture.NewRepo(b)}
	var teams, clusters []string
	for i := range listedRepos {
		name := fmt.Sprintf("app%03d", i)
		scratch.Commit(fixture.Files{"values.yaml": "name: " + name, ".argocd.json": `{"name": "` + name + `",
  "source": {"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": "1.0.0"},
  "selectors": [{"match": "", "enabled": true}]}`})
		fixture.Must(b, os.CopyFS(filepath.Join(host, name+".git"), os.DirFS(filepath.Join(scratch.Dir, ".git"))))
		fixture.Must(b, os.RemoveAll(filepath.Join(scratch.Dir, ".git")))
		scratch.Git("init", "--quiet", "--initial-branch=main", "--template=")
		o.urls = append(o.urls, server.URL+"/"+name+".git")
		teams = append(teams, fmt.Sprintf(`%q: {"repos": [%q], "defaults": {"project": "apps"}, "allow": {"projects": ["apps"], "names": ["%[1]s-*"]}}`,
			name, o.urls[i]))
	}
	for i := range listedClusters {
		clusters = append(clusters, fmt.Sprintf(`"c%d": {}`, i))
	}
	o.platform.Commit(fixture.Files{".argocd-fleet.json": fmt.Sprintf(`{"defaults": {"labels": {"round": "r"}}, "clusters": {%s}, "teams": {%s}}`,
		strings.Join(clusters, ","), strings.Join(teams, ",\n"))})
	return o
}

func secondsOf(work func()) float64 {
	started := time.Now()
	work()
	return time.Since(started).Seconds()
}

// BenchmarkReposList times, in turns, list with a warm cache and a serial git ls-remote over the same repos.
func BenchmarkReposList(b *testing.B) {
	o, cache := newOrganisation(b), b.TempDir()
	list := func() {
		if got := strings.Count(o.platform.Fanout("list", "-o", "json", "--cache-dir", cache), `"application"`); got != listedRepos*listedClusters {
			b.Fatalf("%d Applications", got)
		}
	}
	cold := secondsOf(list)
	var warm, serial []float64
	for b.Loop() {
		warm = append(warm, secondsOf(list))
		serial = append(serial, secondsOf(func() {
			for _, url := range o.urls {
				o.platform.Git("ls-remote", url)
			}
		}))
	}
	b.ReportMetric(serveMedian(warm)/serveMedian(serial), "warm/ls-remote")
	b.ReportMetric(cold/serveMedian(serial), "cold/ls-remote")
	b.ReportMetric(serveMedian(warm)*1000, "warm-ms")
}

// BenchmarkReposServe calls for all 200 sets at once, on a new generator and then after each commit of the fleet.
// It fails if any call does.
func BenchmarkReposServe(b *testing.B) {
	o := newOrganisation(b)
	generator := fixture.StartGenerator(b, "AUTH_TOKEN=auth", "ALLOWED_REPOS=http://127.0.0.1:*/*")
	var bodies []string
	for line := range strings.Lines(o.platform.Fanout("render", "-o", "json")) {
		var set struct {
			Spec struct {
				Generators []struct{ Plugin json.RawMessage }
			}
		}
		fixture.Must(b, json.Unmarshal([]byte(line), &set))
		bodies = append(bodies, string(set.Spec.Generators[0].Plugin)) // whose "input" is a call's
	}
	label := `"round":"r`
	callAll := func() {
		var callers sync.WaitGroup
		for _, body := range bodies {
			callers.Go(func() {
				var reply strings.Builder
				if err := callGenerator(http.DefaultClient, generator, body, &reply); err != nil {
					b.Error(err)
				} else if got := strings.Count(reply.String(), label+`"`); got != listedClusters {
					b.Errorf("%d Applications have %s", got, label)
				}
			})
		}
		callers.Wait()
	}
	cold := secondsOf(callAll)
	var changed []float64
	for b.Loop() {
		o.platform.Replace(".argocd-fleet.json", `"round": "r`, `"round": "rr`)
		o.platform.Commit()
		label += "r"
		changed = append(changed, secondsOf(callAll))
	}
	b.ReportMetric(float64(len(bodies)), "sets")
	b.ReportMetric(cold*1000, "cold-ms")
	b.ReportMetric(serveMedian(changed)*1000, "fleet-commit-ms")
	b.ReportMetric(generator.PeakMiB(b), "peak-MiB")
}

// callGenerator writes the reply to out.
func callGenerator(client *http.Client, generator *fixture.Generator, body string, out io.Writer) error {
	request, err := http.NewRequest(http.MethodPost, generator.URL+"/api/v1/getparams.execute", strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer auth")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		message, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s: %s", response.Status, message)
	}
	_, err = io.Copy(out, response.Body)
	return err
}
