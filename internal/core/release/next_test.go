package release_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// facts has every release change every cluster.
type facts struct{ rejected, waiting string }

func (facts) Fit(*release.Release, *release.Cluster, *release.Cluster) (release.Fit, string) {
	return release.Changes, ""
}

func (facts) Alike(a, b *release.Release, _ *release.Cluster) bool { return a == b }

func (f facts) Rejection(r *release.Release) *release.Rejection {
	if r.ID == f.rejected {
		return &release.Rejection{}
	}
	return nil
}

func (f facts) Dependency(_ *release.Release, c *release.Cluster) string {
	if c.Name == f.waiting {
		return "waits"
	}
	return ""
}

// pipeline reads stages such as "dev=2 | a=1:soaking b=1", where the releases are 1 to 3, and the first stage follows.
// A stage is named after its first cluster.
func pipeline(text string, f facts) *release.Pipeline {
	verdicts := map[string]verdict.Verdict{
		"": {Kind: verdict.Pass}, "frozen": {Kind: verdict.Pass}, "soaking": {Soaking: true}, "syncing": {},
		"failed": {Kind: verdict.Fail, RollsBack: true}, "aged": {Kind: verdict.Fail},
	}
	p := &release.Pipeline{Facts: f, Lock: &release.Lock{Releases: []*release.Release{{ID: "1"}, {ID: "2"}, {ID: "3"}}}}
	for i, clusters := range strings.Split(text, "|") {
		var stage release.Stage
		for _, cluster := range strings.Fields(clusters) {
			name, rest, _ := strings.Cut(cluster, "=")
			id, state, _ := strings.Cut(rest, ":")
			r := p.Lock.Find(id)
			c := &release.Cluster{Name: name, Has: r, Locked: r, Verdict: verdicts[state]}
			if i == 0 {
				c.Follows, c.Locked, c.Today = true, nil, r
			}
			if state == "frozen" {
				c.Frozen = "sale"
			}
			stage.Clusters = append(stage.Clusters, c)
		}
		stage.Name = stage.Clusters[0].Name
		stage.Manual = stage.Name == "manual"
		p.Stages = append(p.Stages, stage)
	}
	return p
}

func summary(plan *release.Plan) string {
	var parts []string
	if step := plan.Step; step != nil && step.IsRollback() {
		parts = append(parts, fmt.Sprint(step.To, " leave ", step.Release.ID))
	} else if step != nil {
		parts = append(parts, fmt.Sprint(step.To, " get ", step.Release.ID))
	}
	for _, wait := range plan.Waits {
		parts = append(parts, fmt.Sprint(wait.Clusters, " ", wait.For))
	}
	return strings.Join(slices.Compact(parts), ", ")
}

func TestNext(t *testing.T) {
	approve := func(id string) map[string]release.Approval {
		return map[string]release.Approval{"manual": {Release: id}}
	}
	for name, c := range map[string]struct {
		stages, want string
		facts        facts
		approvals    map[string]release.Approval
	}{
		"all have it":                  {stages: "dev=1 | a=1 b=1", want: ""},
		"a healthy release goes on":    {stages: "dev=2 | a=1 b=1", want: "[a b] get 2"},
		"a held cluster gets it":       {stages: "dev=2 | a=", want: "[a] get 2"},
		"a soak holds it":              {stages: "dev=2:soaking | a=1", want: "[dev] soak"},
		"no stage is skipped":          {stages: "dev=2 | a=2:syncing | b=1", want: "[a] health"},
		"nothing moves back":           {stages: "dev=1 | a=2", want: ""},
		"the last stage goes first":    {stages: "dev=3 | a=2 | b=1", want: "[b] get 2"},
		"a busy first stage":           {stages: "dev=3:syncing | a=2 | b=1", want: "[b] get 2, [dev] health"},
		"a stage keeps what soaks":     {stages: "dev=3 | a=2:soaking | b=1", want: "[a] earlier-release, [a] soak"},
		"a newer one hides no failure": {stages: "dev=3 | a=2:failed | b=1", want: "[a] leave 2, [a] failure"},
		"a late failure stays":         {stages: "dev=2 | a=2:aged | b=1", want: "[a] failure"},
		"a later stage has it":         {stages: "dev=2 | a=2:failed | b=2", want: "[a] failure"},
		"a freeze holds one cluster":   {stages: "dev=2 | a=1:frozen b=1", want: "[b] get 2, [a] freeze"},
		"a dependency holds one":       {stages: "dev=2 | a=1 b=1", facts: facts{waiting: "b"}, want: "[a] get 2, [b] dependency"},
		"a rejected release stays out": {stages: "dev=2 | a=1", facts: facts{rejected: "2"}, want: "[a] rejected"},
		"a manual stage waits":         {stages: "dev=2 | manual=1", want: "[manual] approval"},
		"an approval lets it in":       {stages: "dev=2 | manual=1", approvals: approve("2"), want: "[manual] get 2"},
		"an approval is for one":       {stages: "dev=3 | manual=1", approvals: approve("2"), want: "[manual] approval"},
	} {
		t.Run(name, func(t *testing.T) {
			plan := release.Next(pipeline(c.stages, c.facts), release.Orders{RollsBack: true, Approvals: c.approvals})
			if got := summary(plan); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
