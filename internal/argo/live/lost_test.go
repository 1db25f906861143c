package live

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
)

func TestAListThatMayLackRightsNeedsEvidenceOfALoss(t *testing.T) {
	app := func(cluster, condition string) string {
		return fmt.Sprintf(`{"metadata": {"name": "a", "labels": {%q: %q}}, "status": {"conditions": [{"type": %q}]}}`,
			names.ClusterLabel, cluster, condition)
	}
	refused, accepted := app("edge", "InvalidSpecError"), app("edge", "SyncWarning")
	for items, want := range map[string]bool{
		refused: true, refused + "," + app("dev", ""): true,
		"": false, accepted: false, refused + "," + accepted: false, app("dev", "InvalidSpecError"): false,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"items": [%s]}`, items)
		}))
		defer server.Close()
		source, err := Options{ArgoCD: map[string]string{"": server.URL}}.Open("", "")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := source.HasLost(t.Context(), "edge"); got != want || err != nil {
			t.Errorf("%s: got %t, %v", items, got, err)
		}
	}
}
