// Package inputs says which files an Application reads, sums them up, and tells whether they changed.
//
// In doubt, a file is read and has changed. Left aside is only what cannot change a workload: the comments and layout
// of values files, this program's own files, and the notes and values files in a chart's folder that no template reads.
package inputs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/revisions"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Reader remembers what it has read of each tree and each file, so share one between Applications and commits.
// It takes a tree not to change. The zero value is ready, and it is safe for parallel use.
type Reader struct {
	// Output, if set, is the folder of the config repo that holds the rendered Applications. It is no input.
	Output string
	// Verbatim spares parsing every values file, so that their comments count too. It is for a caller that goes on to
	// compare the keys of the few that differ, and stores no digest.
	Verbatim bool

	finder workload.Finder
	inputs once.Map[inputKey, *Input]
	values once.Map[string, string]
	uses   once.Map[string, fileUse]
}

// Set is what one Application reads.
type Set struct {
	// Digest is equal for equal content: in a working tree or at any commit, under any revision's name, in any clone,
	// and also after a folder has moved. It covers only files, and not what the Application itself says.
	Digest string
	Inputs []*Input
}

// Input is a place that is read, with the files there that count.
type Input struct {
	workload.Place
	files []file
	// linked has the symlinks on the way to those, and what they lead to.
	linked []string
	sum    string
}

type file struct {
	path, sum string
	isValues  bool
}

// Trees gives the files that stand for a source, or nil to pass over them.
type Trees func(*argo.Source) (*repofs.FS, error)

// Of gives what an Application reads of the config repo. root stands for the root's branch: a commit's files, or
// repo.WorkingTree(). Any other revision is read as pushed.
func (r *Reader) Of(app *argo.Application, repo *revisions.Catalog, root *repofs.FS) (Set, error) {
	set, err := r.In(app, func(source *argo.Source) (*repofs.FS, error) {
		switch {
		case !repo.IsConfigRepo(source):
			return nil, nil
		case repo.Follows(source):
			return root, nil
		}
		revision, err := repo.OfSource(source)
		return revision.Files, err
	})
	return set, cmp.Or(err, repo.Err())
}

// In gives what an Application reads of any trees. An error means that nothing is known.
func (r *Reader) In(app *argo.Application, trees Trees) (Set, error) {
	var failure error
	places := r.finder.Places(app, func(source *argo.Source) *repofs.FS {
		files, err := trees(source)
		failure = cmp.Or(failure, err)
		return files
	})
	if failure != nil {
		return Set{}, failure
	}
	set, sum := Set{Inputs: make([]*Input, len(places))}, sha256.New()
	for i, place := range places {
		input, err := r.input(place)
		if err != nil {
			return Set{}, err
		}
		if set.Inputs[i] = input; input.sum != "" {
			fmt.Fprintln(sum, input.sum)
		}
	}
	set.Digest = hex.EncodeToString(sum.Sum(nil))
	return set, nil
}

// Paths lists the files and folders at which a change may change the set, sorted. They need not exist.
func (s Set) Paths() []string { return s.PathsIn(nil) }

// PathsIn is Paths for those of one tree.
func (s Set) PathsIn(tree *repofs.FS) []string {
	var paths []string
	for _, input := range s.Inputs {
		if tree == nil || input.Files == tree {
			paths = append(append(paths, input.Path), input.linked...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Only is the part of the set that has one role. It has no digest.
func (s Set) Only(role workload.Role) Set {
	return Set{Inputs: slices.DeleteFunc(slices.Clone(s.Inputs), func(input *Input) bool { return input.Role != role })}
}

// Change is a file that counts in only one of two sets, or has other content in each.
type Change struct {
	Path string
	// IsValues says that it is read as Helm's values, and IsText that it is read in a way for which each byte counts.
	IsValues, IsText bool
}

// Changes lists the files in which two sets differ, sorted by path. With equal digests there may still be some, such
// as those of a folder that has moved.
func Changes(before, after Set) []Change {
	sameInput := func(a, b *Input) bool { return a.Path == b.Path && a.sum == b.sum && len(a.files) == len(b.files) }
	if slices.EqualFunc(before.Inputs, after.Inputs, sameInput) {
		return nil
	}
	sums, all := [2]map[string]string{{}, {}}, map[string]Change{}
	for side, set := range [2]Set{before, after} {
		for _, input := range set.Inputs {
			for _, file := range input.files {
				sums[side][file.path] += file.sum
				known := all[file.path]
				all[file.path] = Change{file.path, known.IsValues || file.isValues, known.IsText || !file.isValues}
			}
		}
	}
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if sums[0][name] != sums[1][name] {
			changes = append(changes, all[name])
		}
	}
	return changes
}

// FirstChange names a file in which two sets differ. It is "" if, and only if, their digests are equal.
func FirstChange(before, after Set) string {
	if before.Digest == after.Digest {
		return ""
	}
	if changes := Changes(before, after); len(changes) > 0 {
		return changes[0].Path
	}
	return "the list of its files"
}
