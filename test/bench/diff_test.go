package bench

import (
	"strings"
	"testing"
)

// BenchmarkDiffWorkloads compares diff --workloads, for an edit to one app's values, with one "helm template"
// for each of 200 Applications. The target is 20 times as fast. It needs helm on PATH.
func BenchmarkDiffWorkloads(b *testing.B) {
	fleet := newWorkloadFleet(b)
	fleet.Replace("apps/app7/values.yaml", "4.2.7", "4.3.0")
	fleet.Commit()
	var ours, helm workloadCost
	for b.Loop() {
		report, ourCost := fleet.timeFanout(b, "diff", "--base", "HEAD~", "--workloads")
		_, helmCost := fleet.timeHelm(b)
		ours.add(ourCost)
		helm.add(helmCost)
		if !strings.HasPrefix(report, "5 changed\n") || !strings.Contains(report, "/service:4.3.0") {
			b.Fatalf("the report lacks the new image on five clusters:\n%s", report)
		}
	}
	reportAgainst(b, "helm", ours, helm)
}
