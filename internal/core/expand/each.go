package expand

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// item is one item of "each". An app without "each" has one, which is empty.
type item struct {
	label string
	layer *view.Layer
}

func (a *appRun) items() []item {
	each := a.app.Each
	if each == nil {
		return []item{{}}
	}
	if each.Node().Is(jsondoc.Object) {
		return a.folderItems(each)
	}
	items := make([]item, 0, each.Node().Len())
	for _, vars := range each.Node().All() {
		var pairs []string
		for name, value := range vars.All() {
			pairs = append(pairs, name+"="+value.Text)
		}
		items = append(items, item{strings.Join(pairs, ","), config.VarsLayer(vars)})
	}
	return items
}

func (a *appRun) folderItems(each *view.AppEach) []item {
	glob, optional := each.Directories(), each.Optional().IsTrue()
	folders, valid := a.matchingFolders(glob)
	if !valid {
		return nil
	}
	excluded := map[string]bool{}
	for _, exclude := range each.Exclude().All() {
		matching, valid := a.matchingFolders(exclude)
		isTaken := func(folder string) bool { return slices.Contains(folders, folder) }
		if valid && !optional && !slices.ContainsFunc(matching, isTaken) {
			a.findings.Add(diag.Ignored, exclude.At, "%q leaves out none of the folders", exclude.Text).
				WithHint(`it is read from %s; add "optional": true if it may match nothing`, a.app.Dir)
		}
		for _, folder := range matching {
			excluded[folder] = true
		}
	}
	folders = slices.DeleteFunc(folders, func(folder string) bool { return excluded[folder] })
	if len(folders) == 0 && !optional {
		a.findings.Add(diag.NoMatch, glob.At, "%q matches no folder", glob.Text).
			WithHint(`it is read from %s; add "optional": true if it may match nothing`, a.app.Dir)
	}
	items := make([]item, 0, len(folders))
	for _, folder := range folders {
		if !a.withinReach(folder, glob) {
			return nil
		}
		vars := config.FolderVars(folder, a.app.Dir).Map(func(_ string, value *jsondoc.Node) *jsondoc.Node {
			return glob.Derive(jsondoc.String, value.Text)
		})
		items = append(items, item{config.FolderBelow(folder, a.app.Dir), config.VarsLayer(vars)})
	}
	return items
}

func (a *appRun) matchingFolders(glob *jsondoc.Node) (folders []string, valid bool) {
	if glob == nil {
		return nil, false
	}
	fixed, pattern := doublestar.SplitPattern(strings.TrimRight(glob.Text, "/"))
	base, inside := repotree.Locate(a.app.Dir, fixed)
	if !inside || pattern == "" || strings.Contains("/"+pattern+"/", "/../") || !doublestar.ValidatePattern(pattern) {
		a.findings.Add(diag.BadValue, glob.At, "%q is not a glob of folders in the repo", glob.Text).
			WithHint(`write it like "claims/*/*"`)
		return nil, false
	}
	folders, err := a.tree.Folders(base, pattern)
	if err != nil {
		a.findings.Add(diag.Unreadable, glob.At, "cannot list the folders: %v", err).
			WithHint("keep them readable, and inside the repo")
		return nil, false
	}
	return slices.DeleteFunc(folders, a.fleet.IsRendered), true
}
