package config

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Paths are globs from the repo's root. Each covers what it matches, and all below that.
type Paths struct {
	Globs []string
	At    diag.Pos
}

func readPaths(list *jsondoc.Node, findings *diag.List) Paths {
	paths := Paths{At: list.Pos()}
	for _, item := range list.All() {
		glob, inside := repotree.Locate(".", item.Text)
		if !inside || item.Text == "" || !doublestar.ValidatePattern(glob) {
			findings.Add(diag.BadValue, item.At, "%q is not a glob of paths in the repo", item.Text).
				WithHint(`write it like "teams/payments/**"`)
			continue
		}
		paths.Globs = append(paths.Globs, glob)
	}
	return paths
}

// Cover reports whether a glob matches the path or a folder above it.
func (p Paths) Cover(name string) bool {
	for _, glob := range p.Globs {
		if glob == "." {
			return true
		}
		if !strings.HasPrefix(name+"/", literalPrefix(glob)) {
			continue
		}
		for at := name; at != "." && at != ".."; at = path.Dir(at) {
			if doublestar.MatchUnvalidated(glob, at) {
				return true
			}
		}
	}
	return false
}

func literalPrefix(glob string) string {
	if i := strings.IndexAny(glob, `*?[{\`); i >= 0 {
		return glob[:i]
	}
	return glob
}

// Folder is the deepest path that holds all that the globs can match.
func (p Paths) Folder() string {
	common := ""
	for _, glob := range p.Globs {
		base := literalPrefix(glob)
		if base != glob {
			base = path.Dir(base + "x")
		}
		if common == "" {
			common = base
		}
		for !repotree.Within(base, common) {
			common = path.Dir(common)
		}
	}
	return path.Clean(common)
}
