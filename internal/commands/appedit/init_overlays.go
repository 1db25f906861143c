package appedit

import (
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// overlays are the kustomizations of an app's folder, one of which each cluster runs.
type overlays struct {
	// parent is the folder that holds them, from the app's.
	parent string
	names  []string
}

// findOverlays gives nil for a folder without any.
func findOverlays(s *edit.Session, dir string) *overlays {
	for _, parent := range []string{"overlays", "envs", "environments"} {
		found := &overlays{parent: parent}
		entries, _ := s.Tree.Entries(path.Join(dir, parent)) // a folder that is not there holds none
		for _, entry := range entries {
			inside, _ := s.Tree.Entries(path.Join(dir, parent, entry.Name))
			if slices.ContainsFunc(inside, func(e repotree.Entry) bool { return argo.IsKustomization(e.Name) }) {
				found.names = append(found.names, entry.Name)
			}
		}
		if len(found.names) > 0 {
			return found
		}
	}
	return nil
}

func (o *overlays) path(name string) string { return "{{dir}}/" + o.parent + "/" + name }

// ownPath is "" for a cluster that has an overlay of its name. Any other takes its stage's, or one that its name has.
func (o *overlays) ownPath(s *edit.Session, cluster string) (string, error) {
	if o == nil || slices.Contains(o.names, cluster) {
		return "", nil
	}
	name := s.Before.Fleet.StageNameOf(cluster)
	if !slices.Contains(o.names, name) {
		name = wordOf(cluster, o.names)
	}
	if name == "" {
		return "", edit.Refuse("no overlay is named after the cluster %q or its stage", cluster).
			WithHint("%s has %s; add one, or choose with --path", o.parent, strings.Join(o.names, ", "))
	}
	return o.path(placeholder.Escape(name, false)), nil
}
