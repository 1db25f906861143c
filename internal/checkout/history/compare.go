package history

import (
	"fmt"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// The entries that these functions take need only Release, Placement and App.
// Without Followed, a branch is as it is now.

// sum sums up the entry's files on a side, or "" if they cannot be seen.
func (r *Repo) sum(e *Entry, side Side) string {
	if sum := e.Followed[side].Sum; sum != "" {
		return sum
	}
	return r.sumAt(e, side, side.Of(e.Release))
}

func (r *Repo) sumAt(e *Entry, side Side, revision string) string {
	files := r.Resolve(e.Placement, side, revision).Files
	if files == nil {
		return ""
	}
	return contentsOf(files, e.App).Sum(e.Placement, side)
}

// Same reports whether two entries are one release. A commit is the same as a branch that had its files.
func (r *Repo) Same(a, b *Entry) bool {
	for _, side := range Sides {
		first, second := side.Of(a.Release), side.Of(b.Release)
		oneFollows := a.Followed[side].Sum != "" || b.Followed[side].Sum != ""
		comparable := first == second || versions.IsCommitID(first) || versions.IsCommitID(second)
		if oneFollows && (!comparable || r.sum(a, side) != r.sum(b, side)) || !oneFollows && first != second {
			return false
		}
	}
	return maps.Equal(a.Images, b.Images)
}

// Rejection returns the first that rejects the entry's release, or nil.
func (r *Repo) Rejection(rejections []config.Rejection, e *Entry) *config.Rejection {
	for i := range rejections {
		if r.rejects(rejections[i].Release, e) && !r.spares(rejections[i], e) {
			return &rejections[i]
		}
	}
	return nil
}

// Relapse returns the first rejection whose bad files an Application would get again, whatever its images, or nil.
func (r *Repo) Relapse(rejections []config.Rejection, now, next *Entry) *config.Rejection {
	for i, rejection := range rejections {
		bad, _ := r.badSides(rejection, next)
		lacks := func(e *Entry) bool {
			differs := func(side Side) bool { return r.sum(e, side) != r.sumAt(e, side, side.Of(rejection.Release)) }
			return slices.ContainsFunc(bad, differs)
		}
		if lacks(now) && !lacks(next) {
			return &rejections[i]
		}
	}
	return nil
}

// spares reports whether a rejection is of files that the Application does not read, such as another stage's values.
func (r *Repo) spares(rejection config.Rejection, e *Entry) bool {
	bad, known := r.badSides(rejection, e)
	return known && len(bad) == 0
}

// badSides are those on which an Application reads other files at the rejected commit than at the good one.
func (r *Repo) badSides(rejection config.Rejection, e *Entry) (bad []Side, known bool) {
	for _, side := range Sides {
		commit := side.Of(rejection.Release)
		if rejection.GoodRevision == "" || !versions.IsCommitID(commit) {
			continue
		}
		good, rejected := r.sumAt(e, side, rejection.GoodRevision), r.sumAt(e, side, commit)
		if good == "" || rejected == "" {
			continue
		}
		if known = true; good != rejected {
			bad = append(bad, side)
		}
	}
	return bad, known
}

func (r *Repo) rejects(rejected config.Release, e *Entry) bool {
	for name, tag := range rejected.Images {
		if e.Images[name] != tag {
			return false
		}
	}
	for _, side := range Sides {
		name := side.Of(rejected)
		if name == "" || name == side.Of(e.Release) || side.Of(e.Release) == "" && rejected.ChartRevision != "" {
			continue
		}
		// A commit that pins a rejected branch is that release under another name.
		isCommit := versions.IsCommitID(name) || versions.IsCommitID(side.Of(e.Release)) && r.IsBranch(name)
		if !isCommit {
			return false
		}
		if sum := r.sumAt(e, side, name); sum == "" || sum != r.sum(e, side) {
			return false
		}
	}
	return true
}

// Restore gives the release by which an Application runs again what it ran earlier.
// A branch whose files have changed since is pinned to its last commit that had them.
func (r *Repo) Restore(earlier, now *Entry) (config.Release, error) {
	release := earlier.Release
	if release.ValuesRevision == "" || now.ValuesRevision == "" {
		release.ValuesRevision = now.ValuesRevision
	}
	for _, side := range Sides {
		name, then := side.Of(earlier.Release), earlier.Followed[side]
		if then.Sum == "" || side.Of(now.Release) == "" || r.sumAt(now, side, r.tip(earlier, side)) == then.Sum {
			continue
		}
		if r.sumAt(now, side, then.Until) != then.Sum {
			return release, fmt.Errorf("the files that it reads of %s lay elsewhere at %s", name,
				versions.Short(then.Until))
		}
		for _, other := range Sides { // chart and values from one branch stay at one commit
			if other.Of(release) == name && earlier.Followed[other].Until == then.Until {
				*other.In(&release) = then.Until
			}
		}
	}
	return release, nil
}

// tip is the entry's branch as it is now. The checkout stands for the root's.
func (r *Repo) tip(e *Entry, side Side) string {
	if head, err := r.head(); err == nil && r.followsRoot(e.Placement, side) {
		return head
	}
	return side.Of(e.Release)
}

// Blame is the release to reject when going back from one to another. Where the two differ in the files of a branch,
// it names the commit, so that the branch is accepted again once those are mended.
func (r *Repo) Blame(left, earlier *Entry) config.Release {
	release := left.Release
	for _, side := range Sides {
		commit := left.Followed[side].Until
		if found := r.Resolve(left.Placement, side, side.Of(release)); commit == "" && found.Moves {
			commit = found.Commit
		}
		unchanged := side.Of(release) == side.Of(earlier.Release) && r.sum(left, side) == r.sum(earlier, side)
		if commit != "" && !unchanged {
			*side.In(&release) = commit
		}
	}
	return release
}

// GoodRevision is the commit that Restore pins, if the release that Blame gives differs in nothing but its files.
func GoodRevision(left, earlier *Entry, blamed, restored config.Release) string {
	if !maps.Equal(left.Images, restored.Images) {
		return ""
	}
	good := ""
	for _, side := range Sides {
		name, pin := side.Of(left.Release), side.Of(restored)
		if pin == name {
			continue
		}
		isOtherVersion := !versions.IsCommitID(side.Of(blamed)) && name != side.Of(earlier.Release)
		if isOtherVersion || !versions.IsCommitID(pin) || good != "" && good != pin {
			return ""
		}
		good = pin
	}
	return good
}

// Unseen lists the sides on which an Application may follow a branch of another repo, whose changes a Log lacks.
func (r *Repo) Unseen(p *expand.Placement) []Side {
	var unseen []Side
	for _, side := range Sides {
		if url := side.repoURL(p); url != "" && !r.isConfigRepo(url) && !looksPinned(side.Of(p.Release())) {
			unseen = append(unseen, side)
		}
	}
	return unseen
}
