package checkout

import (
	"context"
	"maps"
	"path"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// hideIgnored keeps out of sight the app and fleet files that git ignores, as under node_modules, since Argo CD never
// gets them. A folder that the user names is read all the same.
func (c *Checkout) hideIgnored(ctx context.Context) {
	if c.Git == nil {
		return
	}
	ignored := sync.OnceValue(func() map[string]bool {
		tops, _ := c.Git.IgnoredTops(ctx) // where git cannot answer, the files are taken as they are
		maps.DeleteFunc(tops, func(top string, _ bool) bool { return repotree.Within(c.Start, top) })
		return tops
	})
	go ignored() // beside the other questions to git
	c.Files.Hides = func(dir, name string) bool {
		if !names.IsOwnFile(name) {
			return false
		}
		for at := path.Join(dir, name); at != "."; at = path.Dir(at) {
			if ignored()[at] {
				return true
			}
		}
		return false
	}
}
