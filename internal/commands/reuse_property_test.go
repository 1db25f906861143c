package commands

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Each step changes a file that some app may read. A run that takes over from the one before must equal a fresh one.
func TestAReusedRunEqualsAFreshOne(t *testing.T) {
	describe := func(r *expand.Result) string {
		var b strings.Builder
		_ = expand.WriteJSON(&b, r.Objects)
		return b.String() + r.Findings.Text(false) + r.SetAside.Text(false)
	}
	reused := 0
	for seed := range uint64(40) {
		d := dice{rand.New(rand.NewPCG(seed, 9))}
		repo, scope := d.repo(), expand.Scope{Reusable: true, SetAside: expand.AnyApp}
		for step := range 12 {
			app := d.one(someApps...)
			switch d.IntN(8) {
			case 0:
				repo[".argocd-fleet.json"] = d.repo()[".argocd-fleet.json"]
			case 1:
				repo[app+"/.argocd.json"] = &fstest.MapFile{Data: []byte(d.one("{", `{"name": "api", `+chartSource+`, "clusters": {"dev": {"enabled": true}}}`))}
			case 2:
				repo[app+"/.argocd.json"] = &fstest.MapFile{Data: []byte(`{` + chartSource + `, "values": {"inline": true}, "clusters": {"dev": {"enabled": true}}}`)}
			case 3:
				repo[app+"/.argocd.json"] = &fstest.MapFile{Data: []byte(d.appFile(app))}
			case 4:
				delete(repo, app+"/"+d.one(".argocd.json", "values.yaml"))
			default:
				repo[app+"/"+d.one("values.yaml", "values.dev.yaml", "values.typo.yaml", "Chart.yaml")] = &fstest.MapFile{Data: fmt.Appendf(nil, "step: %d", step)}
			}
			got := expand.Run(repo, testOptions, scope)
			if want := expand.Run(repo, testOptions, expand.Scope{SetAside: expand.AnyApp}); describe(got) != describe(want) {
				t.Fatalf("seed %d, step %d: got\n%s\nwant\n%s", seed, step, describe(got), describe(want))
			}
			if scope.Earlier != nil && slices.ContainsFunc(got.Placements, func(p *expand.Placement) bool { return slices.Contains(scope.Earlier.Placements, p) }) {
				reused++
			}
			scope.Earlier = got
		}
	}
	if reused < 200 {
		t.Errorf("only %d runs took anything over", reused)
	}
}
