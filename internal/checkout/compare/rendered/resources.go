package rendered

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
)

// object is a resource as two renders gave it.
type object struct {
	first, second manifest.Resource
	namespace     string
}

func (s *subject) compareWorkloads(ctx context.Context) *compare.Workloads {
	before, after := s.before.render(ctx), s.after.render(ctx)
	w := &compare.Workloads{Resources: []compare.Resource{}, Error: reason(after.Err), BaseError: reason(before.Err)}
	w.NotRendered = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.NotRendered, after.NotRendered))))
	s.outcome = after
	s.outcome.NotRendered = w.NotRendered
	s.addWarnings(before, after)
	if before.Err != nil || after.Err != nil {
		return w
	}
	// The sides take turns, so that whenever a clock ticks, either two renders across them agree or neither is steady.
	beforeAgain, afterAgain := before, after
	if !reflect.DeepEqual(before.Resources, after.Resources) {
		beforeAgain, afterAgain = s.before.render(ctx), s.after.render(ctx)
	}
	pairs := compare.NewPairs(s.before.objects(before, beforeAgain), s.after.objects(after, afterAgain))
	pairs.By((*object).identity)
	pairs.By((*object).generator)
	pairs.Where(isSameObject)
	var running [2]containers
	for _, pair := range pairs.All() {
		if s.outcome.Err = s.addResource(w, pair.Before, pair.After, &running); s.outcome.Err != nil {
			return &compare.Workloads{Resources: []compare.Resource{}, Error: reason(s.outcome.Err)}
		}
	}
	w.Images = changedImages(running[0], running[1])
	slices.SortStableFunc(w.Resources, func(a, b compare.Resource) int { return cmp.Compare(a.Title(), b.Title()) })
	return w
}

func reason(err error) string {
	if err == nil {
		return ""
	}
	return diag.OneLine(err)
}

func (s *side) objects(first, second workload.Result) []object {
	if len(second.Resources) != len(first.Resources) {
		second = first
	}
	objects := make([]object, len(first.Resources))
	for i, r := range first.Resources {
		objects[i] = object{r, second.Resources[i], s.app.NamespaceOf(r)}
	}
	return objects
}

func nameOf(r manifest.Resource) string {
	metadata, _ := r["metadata"].(map[string]any)
	prefix, _ := metadata["generateName"].(string)
	return cmp.Or(r.Name(), prefix)
}

func (o *object) names() samples[string] { return samples[string]{nameOf(o.first), nameOf(o.second)} }

func (o *object) scope() string { return o.first.Group() + "/" + o.first.Kind() + "/" + o.namespace }

func (o *object) identity() string { return o.scope() + "/" + nameOf(o.first) }

// isSameObject allows for a random part in the name.
func isSameObject(before, after *object) bool {
	if before.scope() != after.scope() {
		return false
	}
	old, current := new(masker).text(before.names(), after.names())
	return old == current
}

func (o *object) samples() samples[any] {
	if o == nil {
		return samples[any]{}
	}
	return samples[any]{map[string]any(o.first), map[string]any(o.second)}
}

func (s *subject) addResource(w *compare.Workloads, before, after *object, running *[2]containers) error {
	var random masker
	old, current := random.value(before.samples(), after.samples())
	if before != nil && after != nil {
		w.Random += random.count
	}
	if reflect.DeepEqual(old, current) {
		return nil
	}
	latest := cmp.Or(after, before)
	r := compare.Resource{Action: compare.Changed, Group: latest.first.Group(), Kind: latest.first.Kind(),
		Namespace: latest.namespace}
	r.Name, _ = steadyText(latest.names())
	if before == nil {
		r.Action = compare.Added
	} else if after == nil {
		r.Action, r.Fate = compare.Removed, s.fateOf(before.first)
	}
	if r.Action == compare.Changed && before.generator() != "" && before.first.Name() != after.first.Name() {
		r.Replaces, old, current = before.first.Name(), renamed(old, r.Name), renamed(current, r.Name)
	}
	old, current = hideSecrets(old, current)
	running[0].add(r, old)
	running[1].add(r, current)
	if r.Fate != compare.LeftRunning && s.Action != compare.Removed { // for these the name says enough
		var err error
		if r.Diff, err = diffYAML(old, current); err != nil {
			return fmt.Errorf("%s: %w", r.Title(), err)
		}
	}
	w.Resources = append(w.Resources, r)
	return nil
}

// fateOf follows Argo CD's rules for a cascading deletion and for pruning.
func (s *subject) fateOf(r manifest.Resource) compare.Fate {
	annotation, _ := r.Annotation(names.SyncOptionsAnnotation)
	options := argo.SplitSyncOptions(annotation)
	policy, _ := r.Annotation("helm.sh/resource-policy")
	_, isHook := r.Annotation("argocd.argoproj.io/hook")
	_, isHelmHook := r.Annotation("helm.sh/hook")
	switch {
	case s.Cascades() && r.Kind() != "CustomResourceDefinition" && policy != "keep" &&
		!slices.Contains(options, "Delete=false"):
		return compare.Deleted
	case s.Action == compare.Removed || s.Action == compare.Renamed || s.LeavesCluster() ||
		slices.Contains(options, "Prune=false"):
		return compare.LeftRunning
	case isHook || isHelmHook:
		return compare.NoLongerRun
	case s.Prunes():
		return compare.Deleted
	}
	return compare.Unpruned
}
