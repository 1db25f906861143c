package promotion

import (
	"github.com/kballard/go-shellquote"

	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
)

// ApproveCommand is the command line that lets a release into a stage, in the checkout that has the fleet file.
func (w *Way) ApproveCommand(stage string, r *release.Release) string {
	app := w.App().Name
	if len(w.planner.byName[app]) > 1 {
		app = w.App().Dir
	}
	words := []string{"argocd-fanout", "rollout", app, "--approve", stage + "=" + r.ID}
	if w.app.Fleet.Repo != "" {
		words = append(words, "--repos")
	}
	return shellquote.Join(words...)
}
