package verdict

import (
	"math"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return noon.Add(-d) }

const (
	minute = time.Minute
	month  = 30 * 24 * time.Hour
)

// flags words all of a verdict but its texts and times.
func flags(v Verdict) string {
	words := v.Kind.String()
	for _, flag := range []struct {
		name string
		set  bool
	}{{"healthy", v.Healthy}, {"soaking", v.Soaking}, {"planned", v.Planned}, {"compare", v.NeedsComparison},
		{"stuck", v.Stuck}, {"back", v.RollsBack}} {
		if flag.set {
			words += " " + flag.name
		}
	}
	return words
}

// seen is a release that was deployed and came into its state so long ago, and has just been compared.
func seen(state State, deployed, since time.Duration) Evidence {
	return Evidence{Name: "api", Reason: "api: as it is", State: state, DeployedAt: ago(deployed), SyncedAt: ago(deployed),
		Since: ago(since), ComparedAt: noon, GivenAt: ago(deployed)}
}

func with(e Evidence, change func(*Evidence)) Evidence {
	change(&e)
	return e
}

func TestVerdictByTime(t *testing.T) {
	usual := Rules{Soak: 30 * minute, Grace: 2 * minute}
	strict := Rules{Grace: 2 * minute, Deadline: 2 * time.Hour}
	compared := func(d time.Duration) func(*Evidence) { return func(e *Evidence) { e.ComparedAt = ago(d) } }
	for _, c := range []struct {
		name     string
		evidence Evidence
		rules    Rules
		want     string
		left     time.Duration
	}{
		{"soaked", seen(Healthy, 30*minute, month), usual, "pass healthy", 0},
		{"soaking", seen(Healthy, 29*minute, month), usual, "hold healthy soaking planned", minute},
		{"healthy again only lately", seen(Healthy, 50*minute, minute), usual, "hold healthy soaking planned", 29 * minute},
		{"the soak is waived", seen(Healthy, minute, minute), Rules{Soak: time.Hour, NoSoak: true}, "pass healthy", 0},
		{"not compared since the soak ended", with(seen(Healthy, 31*minute, month), compared(2*minute)), usual,
			"hold healthy soaking planned compare", 0},
		{"the controller has stopped", with(seen(Healthy, month, month), compared(11*minute)), usual, "hold compare", 0},
		{"it stopped long ago", with(seen(Degraded, time.Hour, time.Hour), compared(30*minute)), usual, "hold compare stuck", 0},
		{"no time at all", Evidence{State: Healthy, ComparedAt: noon}, usual, "hold healthy", 0},

		{"degraded for four seconds", seen(Degraded, 5*minute, 4*time.Second), usual, "hold planned", 116 * time.Second},
		{"degraded past its grace", seen(Degraded, 5*minute, 2*minute), usual, "fail back", 0},
		{"the grace is over, unseen", with(seen(Degraded, 5*minute, 3*minute), compared(2*minute)), usual, "hold planned compare", 0},
		{"no grace", seen(Degraded, minute, 0), Rules{}, "fail back", 0},
		{"degraded before the release", seen(Degraded, 5*minute, time.Hour), strict, "hold", 0},
		{"and still so", seen(Degraded, 3*time.Hour, month), strict, "hold stuck", 0},
		{"degraded since nobody knows when", with(seen(Degraded, 5*minute, 0), func(e *Evidence) { e.Since = time.Time{} }), usual, "hold", 0},
		{"degraded at the end of its trial", seen(Degraded, 90*minute, 5*minute), usual, "fail back", 0},
		{"degraded after its trial", seen(Degraded, 91*minute, 5*minute), usual, "fail", 0},
		{"a short history of an old release", with(seen(Degraded, 9*minute, 5*minute),
			func(e *Evidence) { e.MayBeOlder = true }), usual, "fail", 0},

		{"starting", seen(Progressing, 29*minute, 29*minute), usual, "hold", 0},
		{"it never starts", seen(Progressing, 30*minute, 30*minute), usual, "hold stuck", 0},
		{"each commit starts its retries anew", with(seen(Progressing, minute, minute),
			func(e *Evidence) { e.Retries, e.GivenAt = true, ago(time.Hour) }), usual, "hold stuck", 0},
		{"within its deadline", seen(Progressing, time.Hour, time.Hour), strict, "hold planned", time.Hour},
		{"past its deadline", seen(Progressing, 2*time.Hour, 2*time.Hour), strict, "fail back", 0},
		{"scaling, after it was healthy", seen(Progressing, 150*minute, minute), strict, "hold planned", 119 * minute},

		{"its sync failed", seen(SyncFailed, minute, minute), usual, "fail back", 0},
		{"a self-heal failed", seen(SyncFailed, month, minute), usual, "fail", 0},
		{"it does not render", Evidence{State: Unrenderable, Since: ago(minute), ComparedAt: noon}, usual, "fail back", 0},
		{"an outage", seen(Unclear, month, minute), strict, "hold", 0},
		{"a long outage", seen(Unclear, month, time.Hour), strict, "hold stuck", 0},
		{"an outage that began while we watched", with(seen(Unclear, month, month), func(e *Evidence) { e.FineAt = ago(minute) }), usual, "hold", 0},
		{"it has never arrived", Evidence{GivenAt: ago(time.Hour)}, usual, "hold stuck", 0},
		{"frozen", seen(Parked, month, month), strict, "hold planned", 0},
	} {
		if v := Of(c.evidence, c.rules, noon); flags(v) != c.want || v.Left != c.left || (v.Kind == Fail) != (v.Cause != "") {
			t.Errorf("%s: got %q with %s left (%s), want %q with %s", c.name, flags(v), v.Left, v.Reason, c.want, c.left)
		}
	}
}

func TestVerdictByChecks(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		samples      [][]float64
		limit        int
		want, reason string
	}{
		{[][]float64{{1}, {1}, {5}}, 0, "pass healthy", ""},
		{[][]float64{{}, {nan}, {nan, 2}}, 0, "pass healthy", ""},
		{[][]float64{{1}, {2, 7.123456789}, {1}}, 0, "fail back", "api: the check errors was 7.12346, above its max of 5"},
		{[][]float64{{1}, {5.0000001}}, 0, "fail back", "was 5.0000001, above"},
		{[][]float64{{}, {0.5}, {}}, 0, "fail back", "was 0.5, below its min of 1"},
		{[][]float64{{1}, {7, 8}, {1}}, 1, "pass healthy", ""},
		{[][]float64{{1}, {7}, {1}, {math.Inf(1)}}, 1, "fail back", "+Inf, above its max of 5, and out of bounds more often"},
		{[][]float64{{9}, {7}, {2}}, 0, "pass healthy", ""},
		{[][]float64{{9}, {7}, {2}, {6}}, 0, "fail back", "was 6"},
		{[][]float64{{9}, {}, {7}}, 0, "hold healthy", "since before this release"},
		{[][]float64{{1}, {1}, {nan}}, 0, "hold healthy", "has no data"},
		{[][]float64{{1}, {1}, {}}, 0, "hold healthy", "has no data"},
		{[][]float64{{1}}, 0, "hold healthy planned", "first sample"},
	} {
		e := seen(Healthy, 5*minute, 5*minute)
		m := Measured{Check: Check{Name: "errors", Min: 1, Max: 5, FailureLimit: c.limit}, Step: minute}
		for i, values := range c.samples {
			m.Samples = append(m.Samples, Sample{e.DeployedAt.Add(time.Duration(i) * minute), values})
		}
		e.Checks = []Measured{m}
		if v := Of(e, Rules{}, noon); flags(v) != c.want || !strings.Contains(v.Reason, c.reason) {
			t.Errorf("%v: got %q (%s), want %q (%s)", c.samples, flags(v), v.Reason, c.want, c.reason)
		}
	}
}

func TestSamplingStaysWithinWhatPrometheusAnswers(t *testing.T) {
	for _, c := range []struct {
		soak, age, step time.Duration
		count           int
	}{{0, 90 * time.Second, minute, 2}, {time.Hour, time.Hour, minute, 61}, {minute, minute, 6 * time.Second, 11},
		{time.Hour, month, 5 * minute, 8641}, {time.Hour, -minute, minute, 1}} {
		if step, count := Sampling(Rules{Soak: c.soak}, ago(c.age), noon); step != c.step || count != c.count {
			t.Errorf("%+v gives %d samples, %s apart", c, count, step)
		}
	}
}

func TestJoinTakesTheGravest(t *testing.T) {
	pass := Verdict{Kind: Pass, Healthy: true, Deployed: true}
	soaks := func(left time.Duration) Verdict {
		return Verdict{Reason: "soaks " + Span(left), Healthy: true, Soaking: true, Planned: true, Left: left}
	}
	frozen, stuck := Verdict{Reason: "frozen", Planned: true}, Verdict{Reason: "down", Stuck: true}
	for want, verdicts := range map[string][]Verdict{
		"pass healthy: ":                         {pass, pass},
		"hold healthy soaking planned: soaks 1h": {soaks(minute), pass, soaks(time.Hour)},
		"hold planned: frozen":                   {soaks(minute), frozen},
		"hold stuck: frozen\ndown":               {frozen, stuck, pass},
		"fail: bad":                              {stuck, {Kind: Fail, Reason: "bad"}},
	} {
		if v := Join(verdicts...); flags(v)+": "+v.Reason != want {
			t.Errorf("got %s: %s, want %s", flags(v), v.Reason, want)
		}
	}
	if Join().Kind != Hold {
		t.Error("no Application passes")
	}
}
