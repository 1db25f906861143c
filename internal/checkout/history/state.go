package history

import (
	"cmp"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// State is the app at one commit of the root's branch.
type State struct {
	// App is nil if the app file is not there, or is no JSON.
	App    *releases.App
	Commit string
	// branches has the commit of each other branch of the config repo that it follows.
	branches map[string]string

	exists, broken bool
	// isUnlocked says that every cluster ran these files, since the app had no lock yet.
	isUnlocked bool
	// running has the Applications of the clusters that are asked about, and readings what they run.
	running  [][]*expand.Placement
	readings []releases.Reading
	// reads are the paths whose change would be a new state.
	reads []string
}

// states reads the app at any commit. It is safe for parallel use.
type states struct {
	reader *releases.Reader
	fleets once.Map[string, *config.Fleet]
	// heldWithoutLock says that the app got its lock by a promotion, so that the later stages ran nothing before.
	heldWithoutLock bool
}

func (all *states) at(commit string, q Query) *State {
	files := all.reader.Revisions.Files(commit)
	s := &State{Commit: commit, exists: files.IsFile(q.File), reads: []string{q.File}}
	if !s.exists {
		return s
	}
	fleet := all.fleetIn(files, q)
	if fleet.File != "" && fleet.Repo == "" {
		s.reads = append(s.reads, fleet.File)
	}
	for _, name := range s.reads {
		if target, _, err := files.RealPath(name); err == nil && target != name {
			s.reads = append(s.reads, target)
		}
	}
	if s.App = all.reader.App(files, fleet, q.File); s.App == nil || fleet.Broken {
		s.broken = true
		return s
	}
	s.isUnlocked = s.App.Lock == nil && !all.heldWithoutLock
	for _, cluster := range s.App.Clusters {
		if len(q.Clusters) > 0 && !slices.Contains(q.Clusters, cluster) {
			continue
		} else if placements := s.on(cluster); q.JoinsItems {
			s.running = append(s.running, placements)
		} else {
			s.running = append(s.running, slices.Collect(slices.Chunk(placements, 1))...)
		}
	}
	if s.broken = s.App.Failed(); !s.broken {
		s.read()
	}
	return s
}

func (s *State) on(cluster string) []*expand.Placement {
	if s.isUnlocked {
		return s.App.Following(cluster)
	}
	return s.App.Running(cluster)
}

func (s *State) read() {
	s.readings = make([]releases.Reading, len(s.running))
	for i, placements := range s.running {
		s.readings[i] = s.App.Reader.Read(placements, s.App.Files, s.branches)
		s.reads = append(s.reads, s.readings[i].PathsOfRoot(s.App.Files)...)
	}
	slices.Sort(s.reads)
	s.reads = slices.Compact(s.reads)
}

// with is the state while other branches were at these commits.
func (s *State) with(branches map[string]string) *State {
	other := *s
	other.App = s.App.Reader.App(s.App.Files, s.App.Fleet, s.App.App.File) // its drafts are of other files
	other.branches, other.reads = branches, nil
	other.read()
	return &other
}

// fleetIn gives today's fleet to a listed repo, whose history does not have the fleet's.
func (all *states) fleetIn(files *repofs.FS, q Query) *config.Fleet {
	if q.Fleet.Repo != "" {
		return q.Fleet
	}
	tree, file := repotree.New(files, "."), q.Fleet.File
	if file == "" || !files.IsFile(file) {
		file = config.FindFleet(tree, path.Dir(q.File), "", new(diag.List))
	}
	text, _ := files.ReadFile(cmp.Or(file, q.Fleet.File)) // what cannot be read makes a broken fleet, or none
	fleet, _ := all.fleets.Do(file+"\x00"+gitrepo.BlobID(text), func() (*config.Fleet, error) {
		return config.ReadFleet(tree, file, new(diag.List)), nil
	})
	return fleet
}

// ReleaseOn is what a cluster ran, its pins included. It is nil if the cluster was held, or did not run the app.
func (s *State) ReleaseOn(cluster string) *release.Release {
	placements := s.on(cluster)
	if i := slices.IndexFunc(placements, func(p *expand.Placement) bool { return p.Locked != nil }); i >= 0 {
		if !placements[i].Hotfix {
			return placements[i].Locked
		}
		return s.App.WithPinsOf(placements[i].Locked, cluster)
	}
	if len(placements) == 0 || placements[0].Held != "" {
		return nil
	}
	resolve := s.App.Reader.Locally
	if s.branches != nil {
		resolve = s.App.Reader.AtCommits(s.branches)
	}
	draft := s.App.DraftFor(cluster, resolve)
	draft.Commit = s.Commit
	return draft.Release
}
