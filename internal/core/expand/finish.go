package expand

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

var encodeBuffers = sync.Pool{New: func() any { return new([]byte) }}

// encode keeps only an object's bytes, which take a fraction of the memory of its tree.
func (r *run) encode(object *jsondoc.Node, zone string, at diag.Pos) Object {
	buffer := encodeBuffers.Get().(*[]byte)
	defer encodeBuffers.Put(buffer)
	*buffer = object.AppendJSON((*buffer)[:0])
	r.outputBytes.Add(int64(len(*buffer)) + 1)
	head := (*argo.Application)(object) // every kind has these two
	return Object{Kind: head.KindName().Text, Name: head.Metadata().Name().Text, Zone: zone,
		JSON: bytes.Clone(*buffer), At: at}
}

// finish makes the checks that need every object.
func (r *run) finish() {
	at := diag.AtPath(r.opts.Dir)
	const split = "split the root: `argocd-fanout bootstrap --per cluster` or `--per team`"
	switch {
	case r.applications.Load() > MaxApplications:
		r.findings.Add(diag.Limit, at, "there are more than %d Applications", MaxApplications).WithHint(split)
		return
	case r.matches.Load() > config.MaxMatches:
		r.findings.Add(diag.Limit, at, "selectors and overrides would be tried on a cluster more than %d times",
			config.MaxMatches).
			WithHint("use fewer of them, or take fewer apps in one run with dir or team")
		return
	case r.disabled.Load() > maxDisabled:
		r.findings.Add(diag.Limit, at, "selectors switch apps off on a cluster more than %d times", maxDisabled).
			WithHint("an app is off wherever nothing enables it, so drop those selectors, or filter by app or cluster")
		return
	case r.outputBytes.Load() > r.scope.MaxOutputBytes:
		r.findings.Add(diag.Limit, at, "the output is larger than %d MiB", r.scope.MaxOutputBytes>>20).WithHint(split)
		return
	}
	r.result.units = r.units // no limit has cut one short
	slices.SortFunc(r.result.Objects, compareObjects)
	r.reportDuplicates()
	r.checkFreezes()
	r.dropBroken()
	if r.findings.HasErrors() {
		return
	}
	r.checkForApplicationSet()
	if r.seesAllApps() && r.takesAllClusters() && r.fleet.File != "" {
		r.reportIdle()
	}
	if size, count := r.largestRoot(); r.scope.Advice && size > etcdLimit*3/4 {
		r.findings.Add(diag.LargeRoot, at,
			"one root for these %d objects would take about %d KB, and etcd refuses an object over %d KB", count,
			size/1000, etcdLimit/1000).
			WithHint("%s; then check each root with --root", split)
	}
}

// seesAllApps reports whether no app of the fleet, in any repo, is left out.
func (r *run) seesAllApps() bool {
	scansAll := r.scansFleet() || r.fleet.File == "" && path.Clean(r.opts.Dir) == "."
	return scansAll && r.filter.kinds[KindApplications] && len(r.opts.Apps) == 0 && r.filter.team == nil &&
		r.scope.Files == nil && len(r.result.SetAside) == 0 && r.seesAllRepos()
}

func compareObjects(a, b Object) int {
	if order := compareIdentity(a, b); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(a.At.Path(), b.At.Path()), cmp.Compare(a.At.Offset, b.At.Offset))
}

func compareIdentity(a, b Object) int {
	if a.Kind != b.Kind {
		return strings.Compare(a.Kind, b.Kind)
	}
	if order := strings.Compare(a.Name, b.Name); order != 0 {
		return order
	}
	return strings.Compare(a.Zone, b.Zone)
}

func (r *run) reportDuplicates() {
	objects := r.result.Objects
	for i := 1; i < len(objects); i++ {
		if compareIdentity(objects[i-1], objects[i]) == 0 {
			r.reportDuplicate(objects[i-1], objects[i])
		}
	}
	for _, other := range r.withheld {
		if i, found := slices.BinarySearchFunc(objects, other, compareIdentity); found {
			r.reportDuplicate(other, objects[i])
		}
	}
}

func (r *run) reportDuplicate(first, second Object) {
	if second.Name == "" {
		return
	}
	hint := `set "name" or "applicationName" so that they differ`
	switch {
	case second.Placement == nil || second.Placement.IsEnvironment:
		hint = "rename one; an environment's project needs {{cluster}} in its name if it matches several clusters"
	case first.At == second.At:
		hint = `set an "applicationName" that tells them apart, such as "{{app}}-{{vars.KEY}}-{{cluster}}"`
	}
	finding := r.findingsAbout(first, second).
		Add(diag.DuplicateName, second.At, "two %ss are named %q", second.Kind, second.Name).
		WithHint("%s", hint)
	if first.At != second.At {
		finding.Citing(first.At, "the other one")
	}
}

// etcdLimit is etcd's default for one request, and so for one root Application.
const etcdLimit = 1536 << 10

// largestRoot estimates the size of the fullest zone's root.
// Its status lists each child twice, and names it three times.
func (r *run) largestRoot() (size, count int) {
	const bytesPerChild = 320
	sizes, counts := map[string]int{}, map[string]int{}
	for _, o := range r.result.Objects {
		sizes[o.Zone] += bytesPerChild + 3*len(o.Name)
		if counts[o.Zone]++; sizes[o.Zone] > size {
			size, count = sizes[o.Zone], counts[o.Zone]
		}
	}
	return size, count
}
