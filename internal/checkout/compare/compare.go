package compare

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
	revision   string
	base, head *expand.Result
	// remaining are the Applications of the later state.
	remaining func() []*object
	// doomed are the namespaces that an environment takes with it.
	doomed map[place]bool
}

// Compare reports how two results differ. Neither may have failed. The revision is the one being rendered.
func Compare(base, head *expand.Result, revision string) *Report {
	report := &Report{base: base, head: head}
	var removed, added []*expand.Object
	report.unchanged, removed, added = sortOut(base.Objects, head.Objects)
	report.add(pairObjects(report.withoutFailedRepos(base, removed), added))
	changes := report.Changes()
	c := &comparison{revision: revision, base: base, head: head, doomed: doomedNamespaces(changes)}
	c.remaining = sync.OnceValue(func() []*object { return applicationsOf(head) })
	for _, change := range changes {
		before, after := view(change.Before), view(change.After)
		change.stays = c.staysWithItsSet(change.Before)
		change.Fields, change.Effects = fieldsOf(before, after), c.effects(before, after)
	}
	return report
}

// sortOut takes out the objects that are alike in two sorted lists.
func sortOut(base, head []expand.Object) (alike []Pair[expand.Object], before, after []*expand.Object) {
	alike = make([]Pair[expand.Object], 0, min(len(base), len(head)))
	for len(base) > 0 && len(head) > 0 {
		switch order := compareIdentity(&base[0], &head[0]); {
		case order == 0 && bytes.Equal(base[0].JSON, head[0].JSON):
			alike, base, head = append(alike, Pair[expand.Object]{&base[0], &head[0]}), base[1:], head[1:]
		case order <= 0:
			before, base = append(before, &base[0]), base[1:]
		default:
			after, head = append(after, &head[0]), head[1:]
		}
	}
	return alike, append(before, pointers(base)...), append(after, pointers(head)...)
}

func compareIdentity(a, b *expand.Object) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Zone, b.Zone))
}

// With lists the changes, and the unchanged objects that wanted takes, sorted by app and cluster.
func (r *Report) With(wanted func(*expand.Object) bool) []*Change {
	var taken []Pair[expand.Object]
	r.unchanged = slices.DeleteFunc(r.unchanged, func(pair Pair[expand.Object]) bool {
		takes := wanted(pair.After)
		if takes {
			taken = append(taken, pair)
		}
		return takes
	})
	r.add(taken)
	return r.listed
}

func (r *Report) add(pairs []Pair[expand.Object]) {
	for _, pair := range pairs {
		r.listed = append(r.listed, newChange(pair.Before, pair.After))
	}
	stages := map[string]int{}
	for _, c := range r.listed {
		if _, known := stages[c.Cluster]; !known {
			stages[c.Cluster] = r.head.Fleet.StageOf(c.Cluster)
		}
	}
	slices.SortStableFunc(r.listed, func(a, b *Change) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.App, b.App), cmp.Compare(a.Item, b.Item),
			cmp.Compare(stages[a.Cluster], stages[b.Cluster]),
			cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Zone, b.Zone))
	})
}

// pairObjects finds each object's successor: by name, and then by the signs of a rename.
func pairObjects(before, after []*expand.Object) []Pair[expand.Object] {
	pairs := &Pairs[expand.Object]{before: before, after: after}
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
	c := &Change{Kind: latest.Kind, Name: latest.Name, Zone: latest.Zone, File: latest.At.Path(),
		Before: before, After: after}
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
