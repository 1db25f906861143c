package releases

import (
	"cmp"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/inputs"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Summary is what a release brings to some clusters. It has keys, and never their values.
type Summary struct {
	// Commits are newest first. There may be more than MaxCommits.
	Commits []Commit `json:"commits"`
	// Authors are those of the commits.
	Authors []string `json:"authors"`
	// Keys are those of the app file and of the values files, and Files all others that differ.
	Keys  []string `json:"keys"`
	Files []string `json:"files"`
}

// Commit is one change to what an app runs.
type Commit struct {
	ID      string `json:"id"`
	Author  string `json:"author"`
	Subject string `json:"subject"`
}

// MaxCommits is the most that a Summary lists.
const MaxCommits = 20

// Summarize compares a release with what each of some clusters has. One that has nothing is nil there.
func (a *App) Summarize(r *release.Release, has map[string]*release.Release) Summary {
	s := Summary{Commits: []Commit{}, Authors: []string{}, Keys: []string{}, Files: []string{}}
	git, paths, oldest, seen := a.Reader.Revisions, []string{a.App.File}, r.Commit, map[[2]string]bool{}
	for cluster, old := range has {
		after := a.In(r, cluster)
		if old == nil {
			continue
		}
		if old.Commit != "" && git.Precedes(old.Commit, oldest) {
			oldest = old.Commit
		}
		before := a.In(old, cluster)
		if pair := [2]string{before.Files + before.Settings, after.Files + after.Settings}; !seen[pair] {
			seen[pair] = true
			s.addChanges(a.Reader, before, after)
			for _, set := range after.Sets {
				paths = append(paths, set.Paths()...)
			}
		}
	}
	if r.Commit != "" {
		s.addCommits(a.Reader, r, oldest, append(paths, r.Files...))
	}
	for _, list := range [...]*[]string{&s.Authors, &s.Keys, &s.Files} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return s
}

func (s *Summary) addCommits(reader *Reader, r *release.Release, oldest string, paths []string) {
	git := reader.Revisions
	for commit, err := range git.Log(r.Commit, paths...) {
		if err != nil || len(s.Commits) >= MaxCommits || commit.ID != r.Commit && git.Precedes(commit.ID, oldest) {
			return
		}
		for _, own := range reader.Authored(commit, paths) {
			s.Commits = append(s.Commits, Commit{own.ID, own.Author, own.Subject})
			s.Authors = append(s.Authors, own.Author)
		}
	}
}

// Authored gives the commits by which one of a branch's log changed some paths, locks aside.
// For a merge those are the merged ones, so that it names who wrote a change and not who merged it.
func (r *Reader) Authored(commit gitrepo.Commit, paths []string) []gitrepo.Commit {
	if !changesBeyondLocks(commit, paths) {
		return nil
	}
	merged := slices.DeleteFunc(slices.Clone(r.Revisions.Merged(commit)), func(c gitrepo.Commit) bool {
		return !changesBeyondLocks(c, paths)
	})
	if len(merged) == 0 {
		return []gitrepo.Commit{commit}
	}
	return merged
}

// changesBeyondLocks also counts a folder above a path, which may be a symlink or a submodule.
func changesBeyondLocks(commit gitrepo.Commit, paths []string) bool {
	return commit.Parent == "" || slices.ContainsFunc(commit.Changed, func(name string) bool {
		return path.Base(name) != names.LockFile && slices.ContainsFunc(paths, func(watched string) bool {
			return repotree.Overlap(name, path.Clean(watched))
		})
	})
}

func (s *Summary) addChanges(reader *Reader, before, after Reading) {
	for i, p := range after.Placements {
		j := slices.IndexFunc(before.Placements, func(old *expand.Placement) bool { return old.ApplicationName == p.ApplicationName })
		if j < 0 {
			continue
		}
		old := before.Placements[j]
		s.Keys = append(s.Keys, compare.DifferingKeys(reader.settingsOf(old), reader.settingsOf(p))...)
		s.Keys = append(s.Keys, compare.DifferingKeys(valuesOf(old, before.Sets[j]), valuesOf(p, after.Sets[i]))...)
		for _, change := range inputs.Changes(before.Sets[j], after.Sets[i]) {
			s.Files = append(s.Files, change.Path)
		}
	}
}

// valuesOf merges the values files that an Application reads of the config repo. One that is no YAML adds nothing.
func valuesOf(p *expand.Placement, set inputs.Set) *jsondoc.Node {
	var merged *jsondoc.Node
	add := func(text []byte) {
		values, _ := p.ArgoCD.Version.ParseValues(text)
		merged = jsondoc.Overlay(merged, values)
	}
	set.EachValuesFile(func(files *repofs.FS, name string) {
		text, _ := files.ReadFile(name)
		add(text)
	})
	for _, file := range p.Detail.Inlined {
		add(file.Text)
	}
	return cmp.Or(merged, jsondoc.NewObject())
}
