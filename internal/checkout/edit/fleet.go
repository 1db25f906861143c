package edit

import (
	"path"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// EditFleet opens the fleet file, and widens the view to every app that it is known to govern.
func (s *Session) EditFleet() (*config.Fleet, *jsonedit.Document, error) {
	if s.View.Platform != nil {
		return nil, nil, Refuse("the fleet file lies in %s", s.Repo.Options.FleetRepo).
			WithHint("make this edit in a checkout of that repo")
	}
	probe := s.View
	probe.Team, probe.Kinds = "", []string{expand.KindClusters} // which reads no app file
	if fleet := expand.Run(s.Repo.FS, probe, expand.Scope{AllZones: true}).Fleet; fleet.File != "" {
		s.View = widened(s.View, fleet)
		s.View.Kinds = []string{expand.KindApplications, expand.KindProjects, expand.KindEnvironments,
			expand.KindClusters, expand.KindRepos}
	}
	s.Load(expand.AnyApp)
	fleet := s.Before.Fleet
	switch {
	case fleet.File == "" && s.Before.Failed():
		return nil, nil, s.BrokenBefore()
	case fleet.File == "":
		return nil, nil, Refuse("there is no fleet file at or above %q", path.Clean(s.View.Dir)).
			WithHint("`argocd-fanout init --fleet` writes one; --fleet FILE names one that lies elsewhere")
	}
	document, err := s.open(fleet.File)
	return fleet, document, err
}

// widened is a view of every app that the fleet is known to govern.
func widened(view expand.Options, fleet *config.Fleet) expand.Options {
	if view.Platform != nil {
		view.Team, view.Dir = "", "."
		return view
	}
	view.Team, view.Fleet, view.Dir = "", fleet.File, governed(fleet, path.Clean(view.Dir))
	return view
}

// governed is the folder that holds dir and all the teams' apps, and the fleet file if that lies above.
func governed(fleet *config.Fleet, dir string) string {
	dir, _ = repotree.Locate(".", dir)
	if folder := path.Dir(fleet.File); repotree.Within(dir, folder) {
		dir = folder
	}
	for _, team := range fleet.Teams {
		for len(team.Paths.Globs) > 0 && !repotree.Within(team.Paths.Folder(), dir) {
			dir = path.Dir(dir)
		}
	}
	return dir
}
