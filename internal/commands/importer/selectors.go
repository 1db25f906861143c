package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer/appfile"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// labelsOf is what a selector in a file will see of a cluster.
func (im *importer) labelsOf(c *cluster) labels.Set {
	if listed := im.fleet.Cluster(c.name); listed != nil {
		return listed.OwnLabels()
	}
	return nil
}

// selector checks a match against the inventory, and says which copies it takes. It is nil if it cannot be written.
func (im *importer) selector(match string, copies []*application) *appfile.Selector {
	parsed, err := labels.Parse(match)
	if err != nil || !im.fleet.HasInventory {
		return nil
	}
	s := &appfile.Selector{Match: match, Optional: im.seemsMistyped(parsed)}
	for i, a := range copies {
		if parsed.Matches(im.labelsOf(a.cluster)) {
			s.Copies = append(s.Copies, i)
		}
	}
	return s
}

// seemsMistyped reports whether validate would question a selector, unless it is optional.
func (im *importer) seemsMistyped(selector labels.Selector) bool {
	var findings diag.List
	im.fleet.ReportMistyped(selector, diag.Pos{}, &findings)
	return len(findings) > 0 || len(im.picked(selector)) == 0
}

func (im *importer) picked(selector labels.Selector) []*config.Cluster {
	isLeft := func(c *config.Cluster) bool { return !c.Matches(selector) }
	return slices.DeleteFunc(slices.Clone(im.fleet.Clusters), isLeft)
}

// enabling turns the cluster generators behind an app's copies into selectors. It leaves out one that would
// pick a cluster on which the app does not run.
func (im *importer) enabling(copies []*application) (selectors []*appfile.Selector) {
	tried := map[string]bool{}
	for _, a := range copies {
		key := fmt.Sprintln(a.zone, a.origin.NeedsSecret, a.origin.Selector)
		if a.origin.ByLabels && a.runsWherePicked() && !tried[key] {
			tried[key] = true
			s := im.enablingLike(a, copies)
			if s != nil && !slices.ContainsFunc(selectors,
				func(other *appfile.Selector) bool { return other.Match == s.Match }) {
				s.Enables, selectors = true, append(selectors, s)
			}
		}
	}
	return selectors
}

func (im *importer) enablingLike(a *application, copies []*application) *appfile.Selector {
	match, found := im.matchOfZone(a.zone)
	match = both(match, a.origin.Selector)
	parsed, err := labels.Parse(match)
	if err != nil || !found {
		return nil
	}
	for _, c := range im.picked(parsed) {
		if slices.ContainsFunc(copies, func(a *application) bool { return a.cluster.name == c.Name }) {
			continue
		}
		if !c.IsOwn() || !a.origin.NeedsSecret {
			return nil
		}
		match = both(match, config.NameLabel+"!="+c.Labels[config.NameLabel])
	}
	if s := im.selector(match, copies); s != nil && len(s.Copies) > 0 {
		return s
	}
	return nil
}

func both(first, second string) string { return strings.Trim(first+","+second, ",") }

// matchOfZone keeps a selector to the clusters of one Argo CD, as a cluster generator is.
func (im *importer) matchOfZone(zone string) (match string, found bool) {
	var inside, outside []labels.Set
	for _, c := range im.fleet.Clusters {
		if c.Zone == zone {
			inside = append(inside, c.Labels)
		} else {
			outside = append(outside, c.Labels)
		}
	}
	if len(outside) == 0 {
		return "", true
	}
	match = matchOfLabels(inside, outside, func(key string, _ int) bool { return slices.Contains(zoneLabels, key) })
	return match, match != ""
}

// matchOfLabels finds the simplest selector that takes all inside and none outside, or gives "".
// tells says whether a label may be used, given how many values it has inside.
func matchOfLabels(inside, outside []labels.Set, tells func(key string, values int) bool) string {
	type candidate struct {
		match  string
		values int
	}
	var candidates []candidate
	for _, key := range keysOfAll(inside) {
		var values []string
		for _, set := range inside {
			values = append(values, set[key])
		}
		slices.Sort(values)
		if values = slices.Compact(values); key == config.NameLabel || !tells(key, len(values)) {
			continue
		}
		candidates = append(candidates, candidate{appset.Requirement(key, values, false), len(values)})
	}
	for i, first := range slices.Clone(candidates) {
		for _, second := range candidates[:i] {
			if first.values+second.values == 2 {
				candidates = append(candidates, candidate{both(second.match, first.match), 2})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return a.values - b.values })
	for _, c := range candidates {
		selector, err := labels.Parse(c.match)
		if err == nil && !slices.ContainsFunc(outside, func(set labels.Set) bool { return selector.Matches(set) }) {
			return c.match
		}
	}
	return ""
}

func keysOfAll(sets []labels.Set) []string {
	if len(sets) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(sets[0])), func(key string) bool {
		return slices.ContainsFunc(sets, func(set labels.Set) bool { return !set.Has(key) })
	})
}

// overrides lists the selectors by which the Application's set treats its cluster apart: those of a merge,
// and the labels that its template compares.
func (a *application) overrides() []string {
	matches := slices.Clone(a.origin.Overrides)
	for _, key := range slices.Sorted(maps.Keys(a.cluster.labels)) {
		if value := a.cluster.labels[key]; a.set != nil && a.set.Compares(key, value) {
			matches = append(matches, key+"="+value)
		}
	}
	return matches
}

// explanations lists the selectors that could say why a group of an app's copies differs, the likeliest first.
func (im *importer) explanations(copies []*application, group []int) (selectors []*appfile.Selector) {
	first := copies[group[0]]
	matches := first.overrides()
	slices.Reverse(matches)
	var inside, outside []labels.Set
	for i, a := range copies {
		if slices.Contains(group, i) {
			inside = append(inside, a.cluster.labels)
		} else {
			outside = append(outside, a.cluster.labels)
		}
	}
	// Among many labels, one fits by chance. So one that a set names goes first, and a set that hands the app
	// to new clusters is taken to follow no other.
	isNamed := func(key string, values int) bool {
		return values < len(group) && first.set != nil && first.set.Mentions(key)
	}
	isShared := func(_ string, values int) bool { return values < len(group) && !first.origin.ByLabels }
	matches = append(matches, matchOfLabels(inside, outside, isNamed), matchOfLabels(inside, outside, isShared))
	for _, match := range matches {
		if s := im.selector(match, copies); s != nil && match != "" {
			selectors = append(selectors, s)
		}
	}
	return selectors
}
