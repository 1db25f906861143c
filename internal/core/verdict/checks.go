package verdict

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Check is a query whose values must stay in bounds.
type Check struct {
	Name, Query string
	// Min and Max are infinite where there is no bound.
	Min, Max float64
	// FailureLimit is how many samples may be out of bounds.
	FailureLimit int
}

// Measured is a check with its samples.
type Measured struct {
	Check
	// Fault says why there is no answer, or is "".
	Fault string
	// Samples are evenly spaced, oldest first. The first is from the moment before the deployment.
	Samples []Sample
	Step    time.Duration
}

// Sample has a value for each series that had one at the time.
type Sample struct {
	At     time.Time
	Values []float64
}

// Sampling gives the step and the number of a check's samples, from the start of the deployment until now.
// The step depends on the stage alone, so that each run counts the same samples, until they would be too many.
func Sampling(rules Rules, deployed, now time.Time) (step time.Duration, count int) {
	const inSoak, most = 10, 10_000 // Prometheus refuses more than 11,000
	if step = time.Minute; rules.Soak > 0 {
		step = min(step, max(time.Second, (rules.Soak/inSoak).Truncate(time.Second)))
	}
	span := max(0, now.Sub(deployed))
	step *= 1 + span/(step*most)
	return step, 1 + int(span/step)
}

type checkResult struct {
	kind   Kind
	reason string
	since  time.Time
	// left is the time until the first sample that counts.
	left time.Duration
}

func (j judge) worstCheck() checkResult {
	worst := checkResult{kind: Pass}
	for _, m := range j.Checks {
		result := m.result(j.now)
		if result.kind == Fail || result.kind == Hold && (worst.kind == Pass || worst.left > 0) {
			worst = result
			worst.reason = fmt.Sprintf("%s: the check %s %s", j.Name, m.Name, result.reason)
		}
		if worst.kind == Fail {
			break
		}
	}
	return worst
}

func (m Measured) result(now time.Time) checkResult {
	switch {
	case m.Fault != "":
		return checkResult{reason: "cannot be read: " + m.Fault}
	case len(m.Samples) == 0:
		return checkResult{reason: "has no data"}
	case len(m.Samples) == 1:
		return checkResult{reason: "waits for its first sample",
			left: max(time.Second, m.Samples[0].At.Add(m.Step).Sub(now))}
	}
	// What was out of bounds before the deployment is not this release's doing, until it has once been in bounds.
	own := m.Samples[1:]
	if m.breach(m.Samples[0]) != "" {
		recovered := slices.IndexFunc(own, func(s Sample) bool { return s.hasData() && m.breach(s) == "" })
		if recovered < 0 {
			return checkResult{reason: m.breach(m.Samples[0]) + ", since before this release"}
		}
		own = own[recovered:]
	}
	breaches, lastData := 0, time.Time{}
	for _, s := range own {
		breach := m.breach(s)
		if breach != "" {
			breaches++
		}
		if breaches > m.FailureLimit {
			return checkResult{kind: Fail, reason: breach + m.limitNote()}
		}
		if s.hasData() {
			lastData = s.At
		}
	}
	if !own[len(own)-1].hasData() {
		return checkResult{reason: "has no data", since: lastData}
	}
	return checkResult{kind: Pass}
}

// hasData takes NaN for none: it is what a ratio gives while there are no requests.
func (s Sample) hasData() bool {
	return slices.ContainsFunc(s.Values, func(value float64) bool { return !math.IsNaN(value) })
}

// breach words a value of the sample that is out of bounds, or is "".
func (c Check) breach(s Sample) string {
	for _, value := range s.Values {
		if value > c.Max {
			return fmt.Sprintf("was %s, above its max of %v", beside(value, c.Max), c.Max)
		} else if value < c.Min {
			return fmt.Sprintf("was %s, below its min of %v", beside(value, c.Min), c.Min)
		}
	}
	return ""
}

// beside rounds a value, unless it would then read as its bound.
func beside(value, bound float64) string {
	if short := fmt.Sprintf("%.6g", value); short != fmt.Sprintf("%.6g", bound) {
		return short
	}
	return fmt.Sprint(value)
}

func (c Check) limitNote() string {
	if c.FailureLimit == 0 {
		return ""
	}
	return fmt.Sprintf(", and out of bounds more often than its failureLimit of %d", c.FailureLimit)
}
