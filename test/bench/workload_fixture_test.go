package bench

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

const (
	workloadApps     = 40
	workloadClusters = 5
	// workloadObjects is how many objects the chart renders for each Application.
	workloadObjects = 17
)

// workloadFleet is a committed config repo of 200 Applications. All use one chart from a chart
// repository, and no two have the same values: apps/appN/values.yaml and values.clusterM.yaml.
type workloadFleet struct {
	*fixture.Repo
	chartDir, cacheDir string
}

// newWorkloadFleet builds the repo and warms the cache.
func newWorkloadFleet(b *testing.B) *workloadFleet {
	b.Helper()
	f := &workloadFleet{Repo: fixture.NewRepo(b), chartDir: fixture.Path("test", "bench", "testdata", "service"), cacheDir: b.TempDir()}
	charts := fixture.ServeCharts(b, readChart(b, f.chartDir))
	files := fixture.Files{}
	for app := range workloadApps {
		var clusters []string
		for cluster := range workloadClusters {
			clusters = append(clusters, fmt.Sprintf(`"cluster%d": {"enabled": true}`, cluster))
			files[fmt.Sprintf("apps/app%d/values.cluster%d.yaml", app, cluster)] = fmt.Sprintf(
				"ingress:\n  hosts: [app%d.cluster%d.example.com]\ncomponents:\n  worker: {replicas: %d}\n", app, cluster, cluster+1)
		}
		files[fmt.Sprintf("apps/app%d/values.yaml", app)] = fmt.Sprintf("image:\n  tag: 4.2.%d\nenv:\n  TEAM: team%d\n", app, app%7)
		files[fmt.Sprintf("apps/app%d/.argocd.json", app)] = fmt.Sprintf(`{
  "source": {"repoURL": %q, "chart": "service", "targetRevision": "1.0.0"},
  "destination": {"namespace": "shop"},
  "clusters": {%s}
}`, charts, strings.Join(clusters, ", "))
	}
	f.Commit(files)
	f.timeFanout(b, "template", "--app", "app0")
	return f
}

func readChart(b *testing.B, dir string) fixture.Files {
	b.Helper()
	files := fixture.Files{}
	fixture.Must(b, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

// workloadCost is the time that passed, and the processor time of the programs that ran.
type workloadCost struct{ wall, cpu time.Duration }

func (c *workloadCost) add(more workloadCost) { c.wall, c.cpu = c.wall+more.wall, c.cpu+more.cpu }

func processorTime(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// timeFanout runs the product on the repo with the warm cache.
func (f *workloadFleet) timeFanout(b *testing.B, args ...string) (stdout string, cost workloadCost) {
	b.Helper()
	cmd := fixture.Fanout(b, f.Dir, append(args, "--cache-dir", f.cacheDir)...)
	start := time.Now()
	stdout = fixture.Output(b, cmd)
	return stdout, workloadCost{time.Since(start), processorTime(cmd)}
}

// timeHelm runs "helm template" for each Application, on every core, from a chart that is already unpacked.
func (f *workloadFleet) timeHelm(b *testing.B) (stdout string, cost workloadCost) {
	b.Helper()
	return timeEach(b, func(app, cluster string) *exec.Cmd {
		cmd := exec.Command("helm", "template", app+"-"+cluster, f.chartDir, "--namespace", "shop", "--include-crds",
			"--kube-version", "1.34.0", "--values", "values.yaml", "--values", "values."+cluster+".yaml")
		cmd.Dir = filepath.Join(f.Dir, "apps", app)
		return cmd
	})
}

// timeEach runs a command for each Application, on every core.
func timeEach(b *testing.B, command func(app, cluster string) *exec.Cmd) (stdout string, cost workloadCost) {
	b.Helper()
	const count = workloadApps * workloadClusters
	var outputs [count]string
	var used [count]time.Duration
	var runs errgroup.Group
	runs.SetLimit(runtime.GOMAXPROCS(0))
	start := time.Now()
	for i := range count {
		runs.Go(func() error {
			cmd := command(fmt.Sprint("app", i/workloadClusters), fmt.Sprint("cluster", i%workloadClusters))
			out, err := cmd.CombinedOutput()
			if err != nil {
				return fmt.Errorf("%s: %w\n%s", cmd, err, out)
			}
			outputs[i], used[i] = string(out), processorTime(cmd)
			return nil
		})
	}
	fixture.Must(b, runs.Wait())
	cost.wall = time.Since(start)
	for _, cpu := range used {
		cost.cpu += cpu
	}
	return strings.Join(outputs[:], ""), cost
}

// reportAgainst reports how many times faster the product was than running a program for each Application.
func reportAgainst(b *testing.B, program string, ours, theirs workloadCost) {
	b.ReportMetric(float64(ours.wall)/float64(b.N), "ns/op")
	b.ReportMetric(theirs.wall.Seconds()/float64(b.N), program+"-s/op")
	b.ReportMetric(float64(theirs.wall)/float64(ours.wall), "x-faster")
	b.ReportMetric(float64(theirs.cpu)/float64(ours.cpu), "x-less-cpu")
}
