package bench

import (
	"strings"
	"testing"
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
		for name, output := range map[string]string{"template": ourOutput, "helm": helmOutput} {
			if got, want := strings.Count(output, "\nkind: "), workloadApps*workloadClusters*workloadObjects; got != want {
				b.Fatalf("%s printed %d objects, want %d", name, got, want)
			}
		}
	}
	reportAgainst(b, "helm", ours, helm)
}
