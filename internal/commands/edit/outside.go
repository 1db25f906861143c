package edit

import (
	"path"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// An edit that starts in a subfolder sees only the apps there. These checks look at the others.

func refuseShared(app string, others []string) *Refusal {
	return refuse("%s shares its file through a symlink, so this would also change %s", app, strings.Join(others, ", ")).
		hint("pass --force to change them all, or give the app a file of its own")
}

func (a *appEdit) checkNotSharedOutside(_ *expand.Result, effect *diff.Report) error {
	if len(effect.Changes()) == 0 || path.Clean(a.view.Dir) == "." {
		return nil
	}
	own, _ := a.tree.Target(a.app.File) // it has been opened
	isOutside := func(dir string) bool { return !repotree.Within(dir, path.Clean(a.view.Dir)) }
	var others []string
	for _, file := range config.FindApps(a.tree, ".", "", isOutside, new(diag.List)) {
		if target, _ := a.tree.Target(file); target == own {
			others = append(others, path.Dir(file))
		}
	}
	if len(others) > 0 {
		return refuseShared(a.app.Name, others)
	}
	return nil
}

// checkFleetStaysValid refuses what clashes with an app elsewhere in the fleet.
// Errors that were there before are not this edit's.
func (s *session) checkFleetStaysValid(*expand.Result, *diff.Report) error {
	fleet, files := s.before.Fleet, s.changedFiles()
	if fleet.File == "" || len(files) == 0 {
		return nil
	}
	wide := session{view: widened(s.view, fleet)}
	if wide.view.Dir == path.Clean(s.view.Dir) && s.view.Team == "" {
		return nil
	}
	wide.before = wide.expand(s.repo.FS)
	if brought := wide.newFindings(wide.expand(s.with(files))); brought.HasErrors() {
		return &Refusal{Message: "the fleet's other files would not be valid with this edit", Findings: brought}
	}
	return nil
}
