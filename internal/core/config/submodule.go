package config

import (
	"regexp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// InSubmodule reports whether a path is a git submodule or lies in one.
func InSubmodule(tree *repotree.Tree, name string) bool {
	return slices.ContainsFunc(submodules(tree), func(dir string) bool { return repotree.Within(name, dir) })
}

var submodulePath = regexp.MustCompile(`(?m)^\s*path\s*=\s*"?(.*?)"?\s*$`)

func submodules(tree *repotree.Tree) (dirs []string) {
	modules, _ := tree.Read(".gitmodules", jsondoc.MaxBytes) // without one there is no submodule
	for _, match := range submodulePath.FindAllSubmatch(modules, -1) {
		dirs = append(dirs, string(match[1]))
	}
	return dirs
}

// reportAbsentSubmodule is for an empty folder. Argo CD checks submodules out, so the sidecar may find apps in it.
func reportAbsentSubmodule(tree *repotree.Tree, dir string, findings *diag.List) {
	if slices.Contains(submodules(tree), dir) {
		findings.Add(diag.AbsentSubmodule, diag.AtPath(dir),
			"this submodule is not checked out, so any app file in it is not read").
			WithHint("run git submodule update --init")
	}
}
