package expand

import (
	"path"
	"strconv"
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
		return a.folderItems(each.Directories(), each.Optional().IsTrue())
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

func (a *appRun) folderItems(glob *jsondoc.Node, optional bool) []item {
	if glob == nil {
		return nil
	}
	fixed, pattern := doublestar.SplitPattern(strings.TrimRight(glob.Text, "/"))
	base, inside := repotree.Locate(a.app.Dir, fixed)
	if !inside || pattern == "" || strings.Contains("/"+pattern+"/", "/../") || !doublestar.ValidatePattern(pattern) {
		a.findings.Add(diag.BadValue, glob.At, "%q is not a glob of folders in the repo", glob.Text).WithHint(`write it like "claims/*/*"`)
		return nil
	}
	folders, err := a.tree.Folders(base, pattern)
	if err != nil {
		a.findings.Add(diag.Unreadable, glob.At, "cannot list the folders: %v", err).WithHint("keep them readable, and inside the repo")
		return nil
	}
	if len(folders) == 0 && !optional {
		a.findings.Add(diag.NoMatch, glob.At, "%q matches no folder", glob.Text).
			WithHint(`it is read from %s; add "optional": true if it may match nothing`, a.app.Dir)
	}
	items := make([]item, 0, len(folders))
	for _, folder := range folders {
		if !a.withinReach(folder, glob) {
			return nil
		}
		items = append(items, a.folderItem(folder, glob))
	}
	return items
}

func (a *appRun) folderItem(folder string, glob *jsondoc.Node) item {
	below := folder
	if repotree.Within(folder, a.app.Dir) {
		below = repotree.Relative(folder, a.app.Dir)
	}
	vars := []jsondoc.Member{
		jsondoc.M("path", glob.Derive(jsondoc.String, folder)),
		jsondoc.M("basename", glob.Derive(jsondoc.String, path.Base(folder))),
	}
	for i, segment := range strings.Split(below, "/") {
		vars = append(vars, jsondoc.M("segment"+strconv.Itoa(i), glob.Derive(jsondoc.String, segment)))
	}
	return item{below, config.VarsLayer(jsondoc.NewObject(vars...))}
}
