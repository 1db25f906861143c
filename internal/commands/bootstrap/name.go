package bootstrap

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// roomForSplit is what the start of a name leaves for "-cluster-" and a hash.
const roomForSplit = 20

// nameFor is the name of a root with these options, or under Per the start of it. A root that is applied under
// another's name replaces it and prunes its children, so by default no two that print different children share one.
func (r *Request) nameFor(o expand.Options) string {
	if r.Name != "" {
		return r.Name
	}
	name := names.Object(path.Join("fanout", repourl.Name(o.RepoURL), o.Dir))
	var whole []string
	for _, n := range r.narrowing(o) {
		if len(n.values) > 0 && n.values[0] != "" {
			values := slices.Compact(slices.Sorted(slices.Values(n.values)))
			name = names.Object(name + "-" + strings.Join(values, "-"))
			whole = append(whole, n.parameter+"="+strings.Join(values, "\x00"))
		}
	}
	if whole == nil {
		return name
	}
	// The words alone would not tell "env=a" from "env!=a", nor a cluster from an app.
	sum := sha256.Sum256([]byte(strings.Join(append(whole, name), "\n")))
	hash := "-" + hex.EncodeToString(sum[:4])
	room := names.MaxLabelLength - len(hash)
	if r.Per != "" {
		room -= roomForSplit
	}
	return names.Object(name[:min(len(name), room)]) + hash
}

type narrowing struct {
	parameter string
	values    []string
}

// narrowing lists the options that decide which children a root over one folder prints.
func (r *Request) narrowing(o expand.Options) []narrowing {
	all := []narrowing{{"zone", []string{o.Zone}}, {"team", []string{o.Team}}, {"cluster", o.Clusters},
		{"selector", []string{o.Selector}}, {"app", o.Apps}, {"kinds", o.Kinds}}
	if o.Revision != r.UsualRevision {
		all = append(all, narrowing{"revision", []string{o.Revision}})
	}
	for _, name := range slices.Sorted(maps.Keys(o.Vars)) {
		all = append(all, narrowing{"vars." + name, []string{name + "=" + o.Vars[name]}})
	}
	switch {
	case o.Fleet == "":
	case path.Base(o.Fleet) != names.FleetFile || !repotree.Within(o.Dir, path.Dir(o.Fleet)):
		all = append(all, narrowing{"fleet", []string{strings.TrimSuffix(o.Fleet, names.FleetFile)}})
	case o.AllowProjects != nil && o.Kinds == nil && o.Team == "" && r.Per == "" && repotree.Within(o.Fleet, o.Dir):
		// Under a policy, a root leaves out the fleet's own objects.
		all = append(all, narrowing{"kinds", []string{expand.KindApplications}})
	}
	return all
}
