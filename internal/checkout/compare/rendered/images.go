package rendered

import (
	"fmt"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
)

// containers are those of one side's objects that differ, each with its image in To.
type containers []compare.Image

func (c *containers) add(r compare.Resource, object any) {
	content, _ := object.(map[string]any)
	for _, container := range manifest.Resource(content).Containers() {
		*c = append(*c, compare.Image{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name,
			Container: container.Name, To: container.Image})
	}
}

// changedImages lists the images that containers get. One that only moves to another object is no change.
func changedImages(before, after containers) (changed []compare.Image) {
	pairs := compare.NewPairs(before, after)
	pairs.By(func(c *compare.Image) string {
		return fmt.Sprintf("%q", []string{c.Kind, c.Namespace, c.Name, c.Container})
	})
	pairs.Where(func(old, current *compare.Image) bool { return old.To == current.To })
	pairs.Where(func(old, current *compare.Image) bool { return old.Repository() == current.Repository() })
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
