package expand

import (
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// resolver gives the values of placeholders for one object.
type resolver struct {
	// fixed are the placeholders without a key, such as "app".
	fixed    []binding
	cluster  *config.Cluster
	vars     *jsondoc.Node
	findings *diag.List
	// spent is the length of all that was filled in, so that a small file cannot ask for a huge string.
	spent int
}

// standIn takes the place of a value that cannot be given. It is valid nearly everywhere.
const standIn = "unset"

// dropEchoesOfStandIn removes the findings, from an index on, that only object to the stand-in.
func dropEchoesOfStandIn(findings *diag.List, from int) {
	recent := (*findings)[from:]
	if slices.ContainsFunc(recent, func(f *diag.Finding) bool { return f.Code == diag.Placeholder }) {
		recent = slices.DeleteFunc(recent, func(f *diag.Finding) bool {
			return f.Code != diag.Placeholder && strings.Contains(f.Message, standIn)
		})
		*findings = (*findings)[:from+len(recent)]
	}
}

type binding struct{ name, value string }

func (r *resolver) exhausted() bool { return r.spent > MaxApplicationBytes }

func (r *resolver) resolve(name string, at *jsondoc.Node) string {
	value := r.lookUp(name, at)
	if r.spent += len(value); r.exhausted() {
		return standIn
	}
	return value
}

// lookUp reports a placeholder that has no value.
func (r *resolver) lookUp(name string, at *jsondoc.Node) string {
	for _, b := range r.fixed {
		if b.name == name {
			return b.value
		}
	}
	if label, isLabel := strings.CutPrefix(name, "labels."); isLabel {
		if value, set := r.cluster.Labels[label]; set {
			return value
		}
		r.findings.Add(diag.Placeholder, at.At, "the cluster %q has no label %q", r.cluster.Name, label).
			WithHint("labels come from the fleet's inventory; %s",
				diag.Suggest(label, slices.Collect(maps.Keys(r.cluster.Labels))))
		return standIn
	}
	if key, isVar := strings.CutPrefix(name, "vars."); isVar {
		if value := r.vars.Get(key); value != nil {
			return value.Text
		}
		var known []string
		for name := range r.vars.All() {
			known = append(known, name)
		}
		r.findings.Add(diag.Placeholder, at.At, "the var %q is not set for the cluster %q", key, r.cluster.Name).
			WithHint(`set it under "vars"; %s`, diag.Suggest(key, known))
	}
	return standIn
}
