package render_test

import (
	"io/fs"

	"github.com/argocd-fanout/argocd-fanout/render"
)

// A program written for format version 1 uses these names with these types, and must still compile.
var (
	_ func(fs.FS, render.Options) (render.Result, error) = render.Render

	_ = render.Options{
		RepoURL: "", Revision: "", RootName: "", Subtree: "", Dir: "", Fleet: "", Apps: []string{}, Clusters: []string{},
		Selector: "", Team: "", Zone: "", Kinds: []string{}, Namespace: "", Vars: map[string]string{},
		AllowEmpty: false, Strict: false, AllowProjects: []string{}, AllowClusters: []string{},
		AllowNamespaces: []string{}, AllowRepos: []string{}, AllowNames: []string{},
	}
	_ = render.Result{
		Objects:  []render.Object{{Kind: "", Name: "", JSON: []byte{}}},
		Findings: []render.Finding{{Severity: "", Code: "", Path: "", Line: int(0), Column: int(0), Message: "", Hint: ""}},
	}
)
