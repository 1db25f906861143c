//go:build e2e

package e2e

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// BenchmarkStatusOfStages has every app in three stages, of which two are locked. It takes status of 1,000
// Applications against kubectl, the calls that 50 visitors of --serve cost Argo CD against one's (target: no more),
// and for 10,000 the server's peak memory (target: 512 MiB) and the time until the page takes input (target: 2 s).
func BenchmarkStatusOfStages(b *testing.B) {
	s := stack.Shared(b)
	m := newModelApplication(b, s)
	b.Run("1000", func(b *testing.B) {
		p, copies := m.stagedFleet(b, 100)
		compareWithKubectl(b, s, p, copies)
	})
	b.Run("visitors", func(b *testing.B) {
		api, calls := s.API(b), atomic.Int64{}
		target, err := url.Parse(api.URL)
		fixture.Must(b, err)
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}} // the stack's own, on loopback
		counting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			calls.Add(1)
			proxy.ServeHTTP(w, r)
		}))
		defer counting.Close()
		p := &pipeline{t: b, dir: b.TempDir(), env: stack.IsolatedEnv(b, "ARGOCD_AUTH_TOKEN="+api.Token)}
		server := startStatusServer(b, p.live("status", "--serve", ":0", "--every", "2s", "--repo-url", m.repoURL, "--argocd", counting.URL))
		defer server.stop()
		callsFor := func(visitors int) float64 {
			before, end := calls.Load(), time.Now().Add(20*time.Second)
			var all sync.WaitGroup
			for range visitors {
				all.Go(func() {
					for ; time.Now().Before(end); time.Sleep(time.Second) {
						for _, path := range []string{"/", "/status.json", "/metrics", "/history.json?file=modelapp/.argocd.json"} {
							if status, body := get(b, "http://"+server.address+path); status != http.StatusOK {
								b.Errorf("%s: %s", path, body)
							}
						}
					}
				})
			}
			all.Wait()
			return float64(calls.Load() - before)
		}
		for b.Loop() {
			b.ReportMetric(callsFor(1), "calls-for-1")
			b.ReportMetric(callsFor(50), "calls-for-50")
		}
	})
	b.Run("10000-served", func(b *testing.B) {
		p, copies := m.stagedFleet(b, 1000)
		file := filepath.Join(b.TempDir(), "live.json")
		fixture.Must(b, os.WriteFile(file, []byte(`{"items": [`+strings.Join(copies, ",\n")+"]}"), 0o600))
		started := time.Now()
		server := startStatusServer(b, p.live("status", "--serve", ":0", "--every", "1s", "--live", file))
		b.ReportMetric(time.Since(started).Seconds(), "first-reading-s")
		v := visitor{fixture.StartBrowser(b), b}
		for b.Loop() {
			v.Open("http://" + server.address + "/")
			for !strings.Contains(v.text(".controls"), "healthy") { // reading its text lays the page out
				time.Sleep(20 * time.Millisecond)
			}
			b.ReportMetric(secondsIn(b, v.Eval("performance.now()")), "page-s")
			v.await(".controls", "10000 healthy")
			first := v.Eval("latestTag")
			stack.Eventually(b, func() error { return stack.Equal("there is a second reading", v.Eval("latestTag") != first, true) })
			get(b, "http://"+server.address+"/metrics")
		}
		b.ReportMetric(fixture.PeakMiB(b, server.cmd.Process.Pid), "MiB")
	})
}

func secondsIn(b *testing.B, milliseconds string) float64 {
	length, err := time.ParseDuration(milliseconds + "ms")
	fixture.Must(b, err)
	return length.Seconds()
}

// stagedFleet is fleet with stages and locks. Each copy has the model's status, for its own sources.
func (m modelApplication) stagedFleet(b *testing.B, apps int) (_ *pipeline, copies []string) {
	p, _ := m.fleet(b, apps)
	p.commit(fixture.Files{".argocd-fleet.json": `{"clusters": {"c0": {}, "c1": {}, "c2": {}, "c3": {}, "c4": {}, "c5": {}, "c6": {}, "c7": {}, "c8": {}, "c9": {}},
		"stages": [{"name": "dev", "match": "name=c0"}, {"name": "staging", "match": "name in (c1, c2)"}, {"name": "prod", "match": ""}]}`})
	fixture.Output(b, p.live("lock"))
	p.commit(nil)
	head := p.git("rev-parse", "HEAD")
	for _, app := range fixture.Objects(b, fixture.Output(b, p.live("render"))) {
		var model struct{ Status map[string]any }
		fixture.Must(b, json.Unmarshal([]byte(m.text), &model))
		sources, _, _ := unstructured.NestedSlice(app.Object, "spec", "sources")
		var revisions []any
		for _, source := range sources {
			revisions = append(revisions, strings.Replace(source.(map[string]any)["targetRevision"].(string), "main", head, 1))
		}
		replaceEverywhere(model.Status, map[string]any{"sources": sources, "revisions": revisions,
			"destination": app.Object["spec"].(map[string]any)["destination"], "reconciledAt": time.Now().UTC().Format(time.RFC3339)})
		app.Object["status"] = model.Status
		text, err := json.MarshalIndent(app.Object, "        ", "    ")
		fixture.Must(b, err)
		copies = append(copies, string(text))
	}
	return p, copies
}

func replaceEverywhere(value any, with map[string]any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			replaceEverywhere(item, with)
		}
	case map[string]any:
		for key, member := range value {
			if replaceEverywhere(member, with); with[key] != nil {
				value[key] = with[key]
			}
		}
	}
}

// compareWithKubectl gives the median of each. The copies take the place of any earlier ones.
func compareWithKubectl(b *testing.B, s *stack.Stack, p *pipeline, copies []string) {
	s.InCluster.Apply(b, "{apiVersion: v1, kind: Namespace, metadata: {name: "+benchNamespace+"}}")
	for _, text := range copies {
		s.InCluster.Apply(b, text)
	}
	p.flags = append(p.flags, "--kubeconfig", s.InCluster.Kubeconfig)
	p.expect(0, fmt.Sprintf("\n%d healthy\n", len(copies)), "status")
	var ours, theirs []float64
	for b.Loop() {
		ours = append(ours, secondsOf(b, p.live("status")))
		theirs = append(theirs, secondsOf(b, p.command("kubectl", "--kubeconfig", s.InCluster.Kubeconfig,
			"get", "applications", "--namespace", benchNamespace, "-o", "json")))
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours[len(ours)/2]/theirs[len(theirs)/2], "status/kubectl")
	b.ReportMetric(ours[len(ours)/2]*1000, "status-ms")
}
