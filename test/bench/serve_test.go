package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

const serveApplications = 1000

// serveSite is a generator, and a private repo of 1,000 Applications behind HTTPS on loopback.
type serveSite struct {
	repo      *fixture.Repo
	url       string
	settings  []string
	generator *fixture.Generator
	client    *http.Client
}

func newServeSite(b *testing.B) *serveSite {
	s := &serveSite{repo: fixture.NewRepo(b), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 200}}}
	fixture.Must(b, os.CopyFS(s.repo.Dir, os.DirFS(newRenderRepo(b, serveApplications/renderClusters, false).dir)))
	s.repo.Commit()
	s.repo.Git("gc", "--quiet") // as a git host keeps it
	s.url, s.settings = s.repo.ServePrivately("pat")
	s.generator = fixture.StartGenerator(b, append(s.settings, "AUTH_TOKEN=auth")...)
	b.Cleanup(s.client.CloseIdleConnections)
	return s
}

// call writes the reply to out. Each variant is a different set of parameters, and so a reply of its own.
func (s *serveSite) call(variant int, out io.Writer) error {
	body := fmt.Sprintf(`{"input": {"parameters": {"repo": %q, "revision": "main", "vars": {"variant": "%d"}}}}`, s.url, variant)
	return callGenerator(s.client, s.generator, body, out)
}

// callChecked returns the time that a call took, and then checks that its reply is whole.
func (s *serveSite) callChecked(b *testing.B) float64 {
	reply := bytes.NewBuffer(make([]byte, 0, 4<<20))
	started := time.Now()
	err := s.call(0, reply)
	took := time.Since(started).Seconds()
	if got := bytes.Count(reply.Bytes(), []byte(`"applicationName"`)); err != nil || got != serveApplications {
		b.Errorf("%d elements: %v", got, err)
	}
	return took
}

// git prepares a command that reaches the repo as the generator does.
func (s *serveSite) git(args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	cmd.Env = slices.Concat(os.Environ(), s.settings,
		[]string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic Z2l0OnBhdA=="}) // git:pat
	return cmd
}

func (s *serveSite) cloneAndRender(b *testing.B) float64 {
	dir := filepath.Join(b.TempDir(), "clone")
	started := time.Now()
	fixture.Output(b, s.git("clone", "--quiet", "--depth=1", s.url, dir))
	rendered := fixture.Output(b, fixture.Fanout(b, dir, "render", "-o", "json"))
	took := time.Since(started).Seconds()
	if got := strings.Count(rendered, "\n"); got != serveApplications {
		b.Fatalf("%d Applications", got)
	}
	return took
}

// residentMiB reads the generator's own metric.
func (s *serveSite) residentMiB(b *testing.B) float64 {
	response, err := s.client.Get(s.generator.URL + "/metrics")
	fixture.Must(b, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	fixture.Must(b, err)
	resident, err := strconv.ParseFloat(string(regexp.MustCompile(`(?m)^process_resident_memory_bytes (.*)`).FindSubmatch(page)[1]), 64)
	fixture.Must(b, err)
	return resident / (1 << 20)
}

func serveMedian(samples []float64) float64 {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// BenchmarkServeUnchanged times, in turns, a call for an unchanged commit, a shallow clone with a render, and
// a call for a new commit.
func BenchmarkServeUnchanged(b *testing.B) {
	s := newServeSite(b)
	var unchanged, cloned, changed []float64
	for b.Loop() {
		s.repo.Commit()
		changed = append(changed, s.callChecked(b))
		unchanged = append(unchanged, s.callChecked(b))
		cloned = append(cloned, s.cloneAndRender(b))
	}
	b.ReportMetric(serveMedian(cloned)/serveMedian(unchanged), "clone/unchanged")
	b.ReportMetric(serveMedian(cloned)/serveMedian(changed), "clone/changed")
	b.ReportMetric(serveMedian(unchanged)*1000, "unchanged-ms")
	b.ReportMetric(serveMedian(cloned)*1000, "clone-ms")
}

// BenchmarkServeCrowd sends 200 calls at once for a commit that is new, and fails if any one fails.
func BenchmarkServeCrowd(b *testing.B) {
	s := newServeSite(b)
	var alone, slowest []float64
	for b.Loop() {
		s.repo.Commit()
		alone = append(alone, s.callChecked(b))
		s.repo.Commit()
		times := make([]float64, 200)
		var callers sync.WaitGroup
		for i := range times {
			callers.Go(func() { times[i] = s.callChecked(b) })
		}
		callers.Wait()
		slowest = append(slowest, slices.Max(times))
	}
	b.ReportMetric(serveMedian(slowest)/serveMedian(alone), "slowest/alone")
	b.ReportMetric(serveMedian(slowest)*1000, "slowest-ms")
}

// BenchmarkServeMemory makes 10,000 calls, with a new commit every 500 and new parameters every 40.
// That fills the cache of replies early, so the rest of the run shows whether memory is flat.
func BenchmarkServeMemory(b *testing.B) {
	const rounds, callsPerRound, callsPerVariant, callers = 20, 500, 40, 20
	for b.Loop() {
		s := newServeSite(b)
		var resident []float64
		for range rounds {
			s.repo.Commit()
			var made atomic.Int64
			var group sync.WaitGroup
			for range callers {
				group.Go(func() {
					for n := made.Add(1); n <= callsPerRound && !b.Failed(); n = made.Add(1) {
						if err := s.call(int(n)/callsPerVariant, io.Discard); err != nil {
							b.Error(err)
						}
					}
				})
			}
			group.Wait()
			resident = append(resident, s.residentMiB(b))
		}
		second, last := serveMedian(resident[rounds/4:rounds/2]), serveMedian(resident[rounds*3/4:])
		b.ReportMetric(last/second, "last/second-quarter")
		b.ReportMetric(last, "MiB")
	}
}
