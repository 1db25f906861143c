package edit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Use is an app that needs a cluster or an environment.
type Use struct {
	App  string `json:"app"`
	File string `json:"file"`
	// By is "entry", "selector" or "project".
	By string `json:"by"`
}

func StillUsed(what string, uses []Use) *Refusal {
	described := make([]string, len(uses))
	for i, use := range uses {
		described[i] = fmt.Sprintf("%s (by %s, in %s)", use.App, use.By, use.File)
	}
	r := Refuse("%s is still used by %s: %s", what, diag.Plural(len(uses), "app"), strings.Join(described, ", "))
	r.UsedBy = uses
	return r
}

// UsesOfRemovedProjects lists the apps that would lose their project, and could then neither sync nor be deleted.
func UsesOfRemovedProjects(after *expand.Result, effect *compare.Report) []Use {
	type project struct{ zone, name string }
	removed := map[project]bool{}
	for _, change := range effect.Changes() {
		if removesProject(change) {
			removed[project{change.Zone, change.Name}] = true
		}
	}
	var uses []Use
	for _, p := range after.Placements {
		if p.Enabled && removed[project{p.Zone, p.Detail.Application.Spec().Project().Str()}] {
			uses = append(uses, Use{App: p.App, File: p.File, By: "project"})
		}
	}
	return slices.Compact(uses)
}

func removesProject(change *compare.Change) bool {
	return change.Kind == "AppProject" && change.Action == compare.Removed
}
