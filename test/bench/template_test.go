package bench

import (
	"fmt"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// BenchmarkTemplate compares template with one "helm template" for each of 200 Applications.
// The target is 8 times as fast. It needs helm on PATH.
func BenchmarkTemplate(b *testing.B) {
	fleet := newWorkloadFleet(b)
	var ours, helm workloadCost
	for b.Loop() {
		ourOutput, ourCost := fleet.timeFanout(b, "template")
		helmOutput, helmCost := fleet.timeHelm(b)
		ours.add(ourCost)
		helm.add(helmCost)
		wantEveryObject(b, "template", ourOutput)
		wantEveryObject(b, "helm", helmOutput)
	}
	reportAgainst(b, "helm", ours, helm)
}

// BenchmarkHelmfile compares template with one "helmfile template" of the same 200 releases, on every core and from a
// chart that is already unpacked. It needs helm and helmfile on PATH.
func BenchmarkHelmfile(b *testing.B) {
	fleet := newWorkloadFleet(b)
	releases := "kubeVersion: 1.34.0\nreleases:\n"
	for i := range workloadApps * workloadClusters {
		releases += fmt.Sprintf("- {name: app%d-cluster%d, namespace: shop, chart: %q, "+
			"values: [apps/app%[1]d/values.yaml, apps/app%[1]d/values.cluster%[2]d.yaml]}\n",
			i/workloadClusters, i%workloadClusters, fleet.chartDir)
	}
	fleet.Commit(fixture.Files{"helmfile.yaml": releases})
	var ours, theirs workloadCost
	for b.Loop() {
		ourOutput, ourCost := fleet.timeFanout(b, "template")
		helmfile := exec.Command("helmfile", "--quiet", "template", "--skip-deps", "--include-crds",
			"--concurrency", strconv.Itoa(runtime.GOMAXPROCS(0)))
		helmfile.Dir = fleet.Dir
		start := time.Now()
		theirOutput := fixture.Output(b, helmfile)
		ours.add(ourCost)
		theirs.add(workloadCost{time.Since(start), processorTime(helmfile)})
		wantEveryObject(b, "template", ourOutput)
		wantEveryObject(b, "helmfile", theirOutput)
	}
	reportAgainst(b, "helmfile", ours, theirs)
}

func wantEveryObject(b *testing.B, program, output string) {
	if got, want := strings.Count(output, "\nkind: "), workloadApps*workloadClusters*workloadObjects; got != want {
		b.Fatalf("%s printed %d objects, want %d", program, got, want)
	}
}
