package rendered

import (
	"fmt"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
)

// containers are those of one side's objects that differ, each with its image in To.
type containers []diff.Image

func (c *containers) add(r diff.Resource, object any) {
	content, _ := object.(map[string]any)
	for _, container := range manifest.Resource(content).Containers() {
		*c = append(*c, diff.Image{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name,
			Container: container.Name, To: container.Image})
	}
}

// changedImages lists the images that containers get. One that only moves to another object is no change.
func changedImages(before, after containers) (changed []diff.Image) {
	pairs := diff.NewPairs(before, after)
	pairs.By(func(c *diff.Image) string {
		return fmt.Sprintf("%q", []string{c.Kind, c.Namespace, c.Name, c.Container})
	})
	pairs.Where(func(old, current *diff.Image) bool { return old.To == current.To })
	pairs.Where(func(old, current *diff.Image) bool { return old.Repository() == current.Repository() })
	for _, pair := range pairs.All() {
		if pair.After == nil {
			continue
		}
		if pair.Before != nil {
			pair.After.From = pair.Before.To
		}
		if pair.After.From != pair.After.To {
			changed = append(changed, *pair.After)
		}
	}
	return changed
}
