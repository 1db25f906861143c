package edit

import (
	"path"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// An edit that starts in a subfolder sees only the apps there. These checks look at the others.

func refuseShared(apps []*config.App, others []string) *Refusal {
	who := apps[0].Name
	if len(apps) > 1 {
		who = "one of these apps"
	}
	return Refuse("%s shares its file through a symlink, so this would also change %s", who,
		strings.Join(others, ", ")).
		WithHint("pass --force to change them all, or give the app a file of its own")
}

func (s *Session) checkNotSharedOutside(apps []*config.App) check {
	return func(_ *expand.Result, effect *compare.Report) error {
		if len(effect.Changes()) == 0 || path.Clean(s.View.Dir) == "." {
			return nil
		}
		edited := map[string]bool{}
		for _, file := range s.ChangedFiles() {
			edited[file.Path] = true
		}
		isOutside := func(dir string) bool { return !repotree.Within(dir, path.Clean(s.View.Dir)) }
		var others []string
		for _, file := range config.FindApps(s.Tree, ".", "", isOutside, new(diag.List)) {
			target, _ := s.Tree.Target(file) // a broken link shares nothing
			if edited[target] {
				others = append(others, path.Dir(file))
			}
		}
		if len(others) > 0 {
			return refuseShared(apps, others)
		}
		return nil
	}
}

// CheckFleetStaysValid refuses what clashes with an app elsewhere in the fleet.
// Errors that were there before are not this edit's.
func (s *Session) CheckFleetStaysValid(*expand.Result, *compare.Report) error {
	fleet, files := s.Before.Fleet, s.ChangedFiles()
	if fleet.File == "" || len(files) == 0 {
		return nil
	}
	wide, scope := widened(s.View, fleet), expand.Scope{AllZones: true, OnlyEnabled: true, Reusable: true}
	if wide.Dir == path.Clean(s.View.Dir) && s.View.Team == "" {
		return nil
	}
	after := expand.Run(s.With(files), wide, scope)
	if !after.Findings.HasErrors() {
		return nil
	}
	scope.Earlier = after
	if brought := newFindings(expand.Run(s.Repo.FS, wide, scope), after); brought.HasErrors() {
		return &Refusal{Message: "the fleet's other files would not be valid with this edit", Findings: brought}
	}
	s.warnOfErrors(after)
	return nil
}
