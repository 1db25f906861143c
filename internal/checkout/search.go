package checkout

import (
	"path"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// search finds the app that the folder lies in, and the single fleet file below it. A root does neither.
func (c *Checkout) search() {
	c.listed = repofs.New(c.Files)
	o, tree := &c.Options, repotree.New(c.listed, ".")
	app, fleet := nearest(tree, o.Dir, names.AppFile), nearest(tree, o.Dir, names.FleetFile)
	mayLieInApp := c.request.Search && app != "" && app != o.Dir
	lacksFleet := fleet == "" && o.Fleet+o.FleetRepo == ""
	if !mayLieInApp && !lacksFleet {
		return
	}
	below := map[string][]string{}
	for _, listing := range tree.Walk(o.Dir) {
		for _, entry := range listing.Entries {
			if names.IsOwnFile(entry.Name) {
				below[entry.Name] = append(below[entry.Name], path.Join(listing.Dir, entry.Name))
			}
		}
	}
	if mayLieInApp && len(below) == 0 {
		o.Dir = app
	}
	if fleets := below[names.FleetFile]; lacksFleet && len(fleets) == 1 {
		o.Fleet = fleets[0]
	}
}

// nearest is the folder at or above dir that holds a file, or "".
func nearest(tree *repotree.Tree, dir, file string) string {
	for ; ; dir = path.Dir(dir) {
		if presence, _ := tree.Look(path.Join(dir, file)); presence != repotree.Absent {
			return dir
		} else if dir == "." {
			return ""
		}
	}
}
