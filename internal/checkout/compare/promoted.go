package compare

import (
	"reflect"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Forecast sets WhenPromoted, from the two states as they would be if their files were promoted everywhere.
// It covers the Applications that the lock keeps from today's files, and leaves out what reaches them at once.
func (r *Report) Forecast(base, head *expand.Result, revision string) {
	type identity struct{ name, zone string }
	waiting := map[identity]*Change{}
	for _, c := range r.With(func(o *expand.Object) bool { return o.AwaitsPromotion() }) {
		if c.Before != nil && c.After != nil && c.After.AwaitsPromotion() {
			waiting[identity{c.Name, c.Zone}] = c
		}
	}
	later := Compare(base, head, revision)
	later.IsForecast = true
	later.unchanged = slices.DeleteFunc(later.unchanged, func(pair Pair[expand.Object]) bool {
		return pair.After.Placement == nil || waiting[identity{pair.After.Name, pair.After.Zone}] == nil
	})
	later.listed = slices.DeleteFunc(later.listed, func(c *Change) bool {
		return c.Before == nil || c.After == nil || c.After.Placement == nil || waiting[identity{c.Name, c.Zone}] == nil
	})
	for _, c := range later.listed {
		now := waiting[identity{c.Name, c.Zone}]
		if now.StaysHeld() { // its Application gets the new keys, and deploys nothing of them
			now.keepOnly(slices.DeleteFunc(now.Fields, Field.saysWhatRuns))
		}
		c.Action, c.Effects = Changed, notIn(c.Effects, now.Effects)
		c.keepOnly(notIn(c.Fields, now.Fields))
	}
	r.WhenPromoted = later
}

// StaysHeld reports whether an Application is held on both sides, so that no change to its files deploys.
func (c *Change) StaysHeld() bool {
	isHeld := func(o *expand.Object) bool { return o != nil && o.Placement != nil && o.Placement.Held != "" }
	return isHeld(c.Before) && isHeld(c.After)
}

func (c *Change) keepOnly(fields []Field) {
	if c.Fields = fields; len(fields) == 0 && c.Action == Changed {
		c.Action, c.Effects = Unchanged, nil
	}
}

func (f Field) saysWhatRuns() bool {
	return slices.ContainsFunc([]string{revisionField, "valuesRevision", imagesField, "source", "refs"},
		func(key string) bool { return strings.HasPrefix(f.Name, key) })
}

func notIn[T any](items, others []T) []T {
	return slices.DeleteFunc(items, func(item T) bool {
		return slices.ContainsFunc(others, func(other T) bool { return reflect.DeepEqual(item, other) })
	})
}

// later is WhenPromoted if that has a change, else nil.
func (r *Report) later() *Report {
	if r.WhenPromoted == nil || len(r.WhenPromoted.Changes()) == 0 {
		return nil
	}
	return r.WhenPromoted
}

// Ungated names the Applications of later stages whose workloads change. In a report whose two sides have the same
// locks, those are the changes that pass no gate. Where nothing was rendered, other sources or files count as a change.
func (r *Report) Ungated() (names []string) {
	inLaterStage := func(result *expand.Result, o *expand.Object) bool {
		if o == nil || o.Placement == nil || o.Placement.IsEnvironment {
			return false
		}
		stage := result.Fleet.StageOf(o.Placement.Cluster)
		return stage > 0 && stage < len(result.Fleet.Stages)
	}
	for _, c := range r.Changes() {
		if (inLaterStage(r.base, c.Before) || inLaterStage(r.head, c.After)) && c.changesWorkloads() {
			names = append(names, c.Name)
		}
	}
	return names
}

func (c *Change) changesWorkloads() bool {
	before, after, w := view(c.Before), view(c.After), c.Workloads
	switch {
	case after == nil || after.Placement.Held != "":
		return c.Deletes()
	case c.Action != Changed || before.Placement.Held != "" || before.place() != after.place():
		return true
	case w != nil && len(w.Problems()) == 0:
		return len(w.Resources) > 0
	}
	return len(c.Files) > 0 || slices.ContainsFunc(c.Fields, Field.saysWhatRuns)
}
