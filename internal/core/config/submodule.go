package config

import (
	"regexp"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// reportAbsentSubmodule is for an empty folder. Argo CD checks submodules out, so the sidecar may find apps in it.
func reportAbsentSubmodule(tree *repotree.Tree, dir string, findings *diag.List) {
	modules, _ := tree.Read(".gitmodules", jsondoc.MaxBytes) // without one there is no submodule
	if listed, _ := regexp.Match(`(?m)^\s*path\s*=\s*"?`+regexp.QuoteMeta(dir)+`"?\s*$`, modules); listed {
		findings.Add(diag.AbsentSubmodule, diag.AtPath(dir), "this submodule is not checked out, so any app file in it is not read").
			WithHint("run git submodule update --init")
	}
}
