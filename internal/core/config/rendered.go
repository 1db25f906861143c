package config

import (
	"path"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// readRendered comes after the teams are read.
func (f *Fleet) readRendered(written *jsondoc.Node, findings *diag.List) {
	if written == nil {
		return
	}
	dir, inside := repotree.Locate(".", written.Text)
	if !inside || repotree.Within(f.File, dir) {
		findings.Add(diag.BadValue, written.At, "%q cannot hold rendered files", written.Text).
			WithHint(`give a folder of their own, from the repo's root, such as "rendered"`)
		return
	}
	f.Rendered = dir
	for _, team := range f.Teams {
		if team.Paths.Cover(path.Join(dir, "any.yaml")) {
			findings.Add(diag.Ownership, written.At, "team %q owns this folder, and no policy binds what lies in it",
				team.Name).
				Citing(team.Paths.At, "the team's paths").WithHint("choose a folder outside every team's paths")
		}
	}
}

// IsRendered reports whether a path of the repo being read is output, and so no input to anything.
func (f *Fleet) IsRendered(name string) bool {
	return f.Rendered != "" && f.Repo == "" && repotree.Within(name, f.Rendered)
}
