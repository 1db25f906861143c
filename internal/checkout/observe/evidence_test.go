package observe

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// recorded reads a status that the end-to-end test TestEachKindOfVerdict saved from the real Argo CD under -record.
func recorded(t *testing.T, name string) *Cell {
	t.Helper()
	var saved struct {
		SameAt      []string       `json:"sameAt"`
		Application jsontext.Value `json:"application"`
	}
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	data, err := os.ReadFile("testdata/" + name + ".json")
	must(err)
	must(json.Unmarshal(data, &saved))
	app, err := live.ParseApplication(saved.Application)
	must(err)
	wanted := live.Wanted{Differs: func(_ *argo.Source, commit string) (string, error) {
		if slices.Contains(saved.SameAt, commit) {
			return "", nil
		}
		return "values.yaml", nil
	}}
	wanted.Application, err = argo.Parse(saved.Application)
	must(err)
	c := &Cell{Name: name, live: app, deployment: wanted.Deployment(app, nil)}
	c.set(live.Judge(wanted, app))
	c.unrenderable = c.assessment.Cause == live.Rendering // as if it failed here too, which must not decide alone
	return c
}

func TestVerdictsOnRecordedStatuses(t *testing.T) {
	rules := verdict.Rules{Soak: 10 * time.Minute, Grace: 5 * time.Minute, Deadline: 45 * time.Minute}
	word := func(v verdict.Verdict) string {
		switch {
		case v.RollsBack:
			return "rollback"
		case v.Stuck:
			return "stuck"
		case v.Planned:
			return "planned"
		}
		return v.Kind.String()
	}
	// Each status is judged as it was recorded, and as if it were still the same 50 minutes and 3 hours later.
	for name, want := range map[string]struct{ verdicts, reason string }{
		"good":            {"planned pass pass", "soaks until"},
		"no-new-object":   {"planned pass pass", "soaks until"},
		"degraded":        {"planned rollback fail", "if that lasts 5m"},
		"degraded-before": {"hold stuck stuck", "since before this release"},
		"self-healed":     {"planned fail fail", "degraded"},
		"refused":         {"rollback rollback fail", "is invalid"},
		"failed-test":     {"rollback rollback fail", "the PostSync hook"},
		"unrenderable":    {"rollback rollback fail", "helm template"},
		"never-starts":    {"planned rollback fail", "DaemonSet"},
		"hung-hook":       {"planned rollback fail", "terminate-op"},
		"unpruned":        {"hold hold hold", "--prune"},
		"script-error":    {"hold stuck stuck", "resource health"},
		"repo-down":       {"hold stuck stuck", "Failed to load target state"},
		"cluster-down":    {"hold stuck stuck", "connection refused"},
		"race":            {"hold stuck stuck", "different revision"},
		"window":          {"planned planned planned", "sync window"},
	} {
		c := recorded(t, name)
		var words, reasons []string
		for _, later := range []time.Duration{0, 50 * time.Minute, 3 * time.Hour} {
			e := c.Evidence()
			e.ComparedAt = e.ComparedAt.Add(later)
			v := verdict.Of(e, rules, e.ComparedAt)
			words, reasons = append(words, word(v)), append(reasons, v.Reason)
		}
		if got := strings.Join(words, " "); got != want.verdicts || !strings.Contains(reasons[0], want.reason) {
			t.Errorf("%s: got %s (%s), want %s (%s)", name, got, reasons[0], want.verdicts, want.reason)
		}
	}
}

func TestARefusalMidwayEndsAWaitOnlyIfItLasts(t *testing.T) {
	refused, down := &live.OutOfReach{Lasting: true}, &live.OutOfReach{}
	a, start := &argoCD{answered: true}, time.Now()
	for i, look := range []struct {
		fault    *live.OutOfReach
		hopeless bool
	}{{refused, false}, {refused, false}, {down, false}, {refused, false}, {nil, false}, {refused, false}, {refused, false}, {refused, true}} {
		if got := a.isHopeless(look.fault, start.Add(time.Duration(i)*20*time.Second)); got != look.hopeless {
			t.Errorf("look %d: hopeless is %t", i, got)
		}
	}
}
