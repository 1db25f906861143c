package releases

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/inputs"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Reading is what some Applications run, and from which files.
type Reading struct {
	release.Content
	Placements []*expand.Placement
	// Sets has the files that each reads.
	Sets []inputs.Set
	// Err says why the files are not all known.
	Err error
}

// Read sums up Applications. root stands for the root's branch, and branches for any others, by their commits.
func (r *Reader) Read(placements []*expand.Placement, root *repofs.FS, branches map[string]string) Reading {
	reading := Reading{Placements: placements}
	var files, settings []string
	for _, p := range placements {
		set, err := r.inputs.In(p.Detail.Application, func(source *argo.Source) (*repofs.FS, error) {
			tree, err := r.treeOf(source, root, branches)
			if name := source.TargetRevision().Str(); errors.Is(err, gitrepo.ErrUnknownRevision) && r.isTag(name) {
				files, err = append(files, name), nil // it cannot move, so its name stands for its files
			}
			return tree, err
		})
		reading.Sets, reading.Err = append(reading.Sets, set), cmp.Or(reading.Err, err, r.Revisions.Err())
		files = append(files, set.Digest)
		for _, file := range p.Detail.Inlined {
			files = append(files, inputs.MeaningOfValues(file.Text))
		}
		settings = append(settings, r.settingsOf(p).JSON())
		reading.Versions = append(reading.Versions, r.versionsOf(p)...)
	}
	slices.Sort(reading.Versions)
	reading.Versions, reading.Settings = slices.Compact(reading.Versions), release.Digest(settings...)
	if reading.Err == nil {
		reading.Files = release.Digest(files...)
	}
	return reading
}

func (r *Reader) isTag(name string) bool {
	return !versions.IsCommitID(name) && !r.Revisions.Moves(name)
}

func (r *Reader) treeOf(source *argo.Source, root *repofs.FS, branches map[string]string) (*repofs.FS, error) {
	git := r.Revisions
	switch commit := branches[git.Branch(source.TargetRevision().Str())]; {
	case !git.IsConfigRepo(source):
		return nil, nil
	case git.Follows(source):
		return root, nil
	case commit != "":
		return git.Files(commit), nil
	}
	revision, err := git.OfSource(source)
	return revision.Files, err
}

// Paths lists where in a tree a change may change the reading.
func (r Reading) Paths(tree *repofs.FS) (paths []string) {
	for _, set := range r.Sets {
		paths = append(paths, set.PathsIn(tree)...)
	}
	return paths
}

// PathsOfRoot is Paths for the tree that the Applications were made from, whose files may also be inlined.
func (r Reading) PathsOfRoot(tree *repofs.FS) []string {
	paths := r.Paths(tree)
	for _, p := range r.Placements {
		if p.Locked != nil {
			continue
		}
		names := slices.Clone(p.Detail.ValuesAskedFor)
		for _, file := range p.Detail.Inlined {
			names = append(names, file.Path)
		}
		for _, name := range names {
			target, _, _ := tree.RealPath(name) // where a symlink leads, if that can be told
			paths = append(paths, name, cmp.Or(target, name))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// settingsOf is the keys that say what runs, without what the versions and the files cover, and however spelt.
func (r *Reader) settingsOf(p *expand.Placement) *jsondoc.Node {
	source := func(_ string, n *jsondoc.Node) *jsondoc.Node {
		s := (*argo.Source)(n)
		if url := s.RepoURL(); s.Chart() == nil && (url == nil || repourl.Same(url.Text, r.Options.RepoURL)) {
			n = n.With("path", nil)
		}
		return n.With("targetRevision", nil)
	}
	layer := config.ReleaseKeys(p.Detail.Layer.Node())
	return layer.Map(func(key string, value *jsondoc.Node) *jsondoc.Node {
		switch key {
		case "chartRevision", "valuesRevision":
			return nil
		case "source":
			return source(key, value.Get())
		case "sources":
			return value.Get().Map(source)
		case "images":
			return unlessEmpty(value.Map(func(_ string, image *jsondoc.Node) *jsondoc.Node {
				return unlessEmpty(image.With("tag", nil))
			}))
		}
		return value.Get()
	})
}

func unlessEmpty(n *jsondoc.Node) *jsondoc.Node {
	if n.Len() == 0 {
		return nil
	}
	return n
}

// versionsOf leaves out the branches and commits of the config repo, which count by their files.
func (r *Reader) versionsOf(p *expand.Placement) (all []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Images)) {
		all = append(all, imageVersion(name, p.Images[name]))
	}
	for _, source := range p.Detail.Application.Spec().UnwrappedSources() {
		revision := cmp.Or(source.TargetRevision().Str(), "HEAD")
		switch {
		case !source.IsGit():
			all = append(all, "chart "+cmp.Or(source.Chart().Str(), path.Base(source.RepoURL().Str()))+"="+revision)
		case !r.Revisions.IsConfigRepo(source) || !r.Revisions.Follows(source) && r.isTag(revision):
			all = append(all, "repo "+repourl.Name(source.RepoURL().Str())+"="+revision)
		}
	}
	return all
}

func imageVersion(name, tag string) string { return "image " + name + "=" + tag }

type readKey struct{ release, cluster string }

// In is what a release gives a cluster.
func (a *App) In(r *release.Release, cluster string) Reading {
	reading, known := a.reads[readKey{r.ID, cluster}]
	if !known {
		reading = a.Reader.Read(a.Under(r, cluster, false), a.Files, nil)
		a.reads[readKey{r.ID, cluster}] = reading
	}
	return reading
}

// Alike reports whether two releases are known to give a cluster the same workloads.
func (a *App) Alike(x, y *release.Release, cluster string) bool {
	return x.ID == y.ID || a.In(x, cluster).Equal(a.In(y, cluster).Content)
}

// HasPinsOf reports whether a release has the same values as a cluster's pins.
func (a *App) HasPinsOf(r *release.Release, cluster string) bool {
	return a.Reader.Read(a.Under(r, cluster, true), a.Files, nil).Equal(a.In(r, cluster).Content)
}
