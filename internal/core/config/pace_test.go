package config

import (
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

func paceOf(t *testing.T, members string) (Pace, diag.List) {
	t.Helper()
	n, err := jsondoc.FromJSON([]byte("{" + members + "}"))
	if err != nil {
		t.Fatal(err)
	}
	var findings diag.List
	pace := readPace((*view.FleetStage)(n), &findings)
	return pace, findings
}

func TestBatchOfTenClusters(t *testing.T) {
	for members, want := range map[string]int{
		``: 10, `"batch": 3`: 3, `"batch": "3"`: 3, `"batch": "25%"`: 2, `"batch": "1%"`: 1, `"batch": "100%"`: 10,
	} {
		if pace, findings := paceOf(t, members); pace.Batch(10) != want || len(findings) > 0 {
			t.Errorf("{%s} moves %d at once, want %d; %v", members, pace.Batch(10), want, findings)
		}
	}
}

func TestAPaceThatCannotBeKeptIsAnError(t *testing.T) {
	for _, members := range []string{
		`"batch": 0`, `"batch": -1`, `"batch": "0%"`, `"batch": "101%"`, `"batch": "half"`, `"batch": ""`,
		`"soak": "30"`, `"soak": "1d"`, `"soak": "-5m"`, `"soak": ""`,
	} {
		if _, findings := paceOf(t, members); !findings.HasErrors() {
			t.Errorf("{%s} passes", members)
		}
	}
}
