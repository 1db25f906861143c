package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// comparison is what the changes of one report need to know of each other.
type comparison struct {
	revision string
	// remaining are the Applications of the later state.
	remaining func() []*object
	// doomed are the namespaces that an environment takes with it.
	doomed map[place]bool
}

// Compare reports how two results differ. Neither may have failed. The revision is the one being rendered.
func Compare(base, head *expand.Result, revision string) *Report {
	report := &Report{head: head}
	stages := map[string]int{}
	for _, pair := range pairObjects(base, head) {
		change := newChange(pair.Before, pair.After)
		if _, known := stages[change.Cluster]; !known {
			stages[change.Cluster] = head.Fleet.StageOf(change.Cluster)
		}
		report.All = append(report.All, change)
	}
	slices.SortStableFunc(report.All, func(a, b *Change) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.App, b.App), cmp.Compare(a.Item, b.Item),
			cmp.Compare(stages[a.Cluster], stages[b.Cluster]),
			cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Zone, b.Zone))
	})
	changes := report.Changes()
	c := &comparison{revision: revision, doomed: doomedNamespaces(changes)}
	c.remaining = sync.OnceValue(func() []*object { return applicationsOf(head) })
	for _, change := range changes {
		before, after := view(change.Before), view(change.After)
		change.Fields, change.Effects = fieldsOf(before, after), c.effects(before, after)
	}
	return report
}

// pairObjects finds each object's successor: by name, and then by the signs of a rename.
func pairObjects(base, head *expand.Result) []Pair[expand.Object] {
	pairs := NewPairs(base.Objects, head.Objects)
	pairs.By(func(o *expand.Object) string { return o.Kind + "/" + o.Name + "/" + o.Zone })
	for _, signs := range []func(*object) []string{
		func(o *object) []string { return []string{o.Placement.File, o.owner(), o.Placement.Cluster} },
		func(o *object) []string { return []string{o.Placement.App, o.owner(), o.Placement.Cluster} },
		func(o *object) []string { return []string{o.Placement.File, o.owner(), o.Zone, o.place().cluster} },
		func(o *object) []string {
			return []string{o.origin(), o.owner(), o.Zone, o.place().cluster, o.place().namespace}
		},
		func(o *object) []string { return []string{o.anonymous()} },
	} {
		pairs.By(func(o *expand.Object) string {
			if o.Placement == nil {
				return ""
			}
			return fmt.Sprintf("%q", signs(view(o)))
		})
	}
	return pairs.All()
}

func newChange(before, after *expand.Object) *Change {
	latest := cmp.Or(after, before)
	c := &Change{Kind: latest.Kind, Name: latest.Name, Zone: latest.Zone, File: latest.At.Path(), Before: before, After: after}
	if p := latest.Placement; p != nil {
		c.App, c.Item, c.Cluster, c.File = p.App, p.Item, p.Cluster, p.File
	}
	switch {
	case before == nil:
		c.Action = Added
	case after == nil:
		c.Action = Removed
	case before.Name != after.Name || before.Zone != after.Zone:
		c.Action = Renamed
	case bytes.Equal(before.JSON, after.JSON):
		c.Action = Unchanged
	default:
		c.Action = Changed
	}
	return c
}

func applicationsOf(result *expand.Result) []*object {
	var applications []*object
	for i := range result.Objects {
		if o := &result.Objects[i]; o.Placement != nil {
			applications = append(applications, view(o))
		}
	}
	return applications
}
