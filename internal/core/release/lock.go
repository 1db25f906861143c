package release

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

// Lock says which release each cluster of one app runs. A nil Lock names no cluster.
type Lock struct {
	// Entries has the clusters that are locked.
	Entries map[string]Entry
	// Without are clusters that were left without an entry on purpose, so that they do not pass for new ones.
	Without []string
	// Started are the clusters on which the app's dependencies have been seen healthy.
	Started []string
	// Adopted says that the later stages ran today's files until the lock was made for them.
	Adopted bool
	// Releases are in the order of their commits, oldest first.
	Releases []*Release
	Rejected []Rejection

	// File is nil unless the lock was read from one.
	File *diag.File
	sum  string
}

// Entry is a cluster's place in the lock.
type Entry struct {
	Stage   string `json:"stage,omitempty"`
	Release string `json:"release"`
	// Previous is the last release that gave the cluster other workloads and ran there, or "" if only git can tell.
	Previous string `json:"previous,omitempty"`
	// Restored says that a rollback gave it the release.
	Restored bool `json:"restored,omitzero"`
	// Unchanged says that the release changed nothing there.
	Unchanged bool `json:"unchanged,omitzero"`
	// Paused says that it was paused when it got the release, which may so never have run.
	Paused bool `json:"paused,omitzero"`
}

// Clone gives a lock that can be changed. Of nil it is an empty one.
func (l *Lock) Clone() *Lock {
	clone := &Lock{Entries: map[string]Entry{}}
	if l == nil {
		return clone
	}
	maps.Copy(clone.Entries, l.Entries)
	clone.Without, clone.Started = slices.Clone(l.Without), slices.Clone(l.Started)
	clone.Rejected, clone.Adopted, clone.File = slices.Clone(l.Rejected), l.Adopted, l.File
	for _, r := range l.Releases {
		clone.Releases = append(clone.Releases, new(*r))
	}
	return clone
}

// Find returns the release with an id, or nil.
func (l *Lock) Find(id string) *Release {
	if i := l.index(id); i >= 0 {
		return l.Releases[i]
	}
	return nil
}

func (l *Lock) index(id string) int {
	if l == nil {
		return -1
	}
	return slices.IndexFunc(l.Releases, func(r *Release) bool { return r.ID == id })
}

// Precedes reports whether one of the lock's releases is older than another.
func (l *Lock) Precedes(older, newer *Release) bool { return l.index(older.ID) < l.index(newer.ID) }

// Add puts a release in its place: after all those whose commits are not later. If the lock has it from another
// commit, as after a revert, it moves there and must pass the stages again.
func (l *Lock) Add(r *Release, isLater func(other *Release) bool) *Release {
	if i := l.index(r.ID); i >= 0 && l.Releases[i].Commit == r.Commit {
		return l.Releases[i]
	} else if i >= 0 {
		l.Releases = slices.Delete(l.Releases, i, i+1)
	}
	at := len(l.Releases)
	for at > 0 && isLater(l.Releases[at-1]) {
		at--
	}
	l.Releases = slices.Insert(l.Releases, at, r)
	return r
}

// Of returns a cluster's entry. One that follows has an entry only while a rollback holds it.
func (l *Lock) Of(cluster string, follows bool) (Entry, bool) {
	if l == nil {
		return Entry{}, false
	}
	entry, found := l.Entries[cluster]
	return entry, found && (!follows || entry.Restored)
}

// Peer finds the cluster from which a new one takes its release: the one with the oldest release of its stage that is
// not rejected. If all there are rejected, or the stage has no entry, it is "". inStage tells the two apart.
func (l *Lock) Peer(follows bool, sharesStage func(cluster string, entry Entry) bool) (peer string, inStage bool) {
	if l == nil {
		return "", false
	}
	oldest := len(l.Releases)
	for cluster, entry := range l.Entries {
		if follows && !entry.Restored || !sharesStage(cluster, entry) {
			continue
		}
		inStage = true
		if i := l.index(entry.Release); !l.rejectsID(entry.Release) && (i < oldest || i == oldest && cluster < peer) {
			peer, oldest = cluster, i
		}
	}
	return peer, inStage
}

// IsWithout reports whether a cluster was left without an entry on purpose.
func (l *Lock) IsWithout(cluster string) bool { return l != nil && contains(l.Without, cluster) }

// HasStarted reports whether the app's dependencies have been seen healthy on a cluster.
func (l *Lock) HasStarted(cluster string) bool { return l != nil && contains(l.Started, cluster) }

// Start notes that they have.
func (l *Lock) Start(clusters ...string) { l.Started = union(l.Started, clusters...) }

func contains(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// Pass notes that a stage found the release healthy.
func (r *Release) Pass(stage string) { r.Passed = withStage(r.Passed, stage) }

// Approve notes that the release may enter a manual stage, so that its later batches need no approval of their own.
func (r *Release) Approve(stage string) { r.Approved = withStage(r.Approved, stage) }

func withStage(stages []string, stage string) []string {
	if slices.Contains(stages, stage) {
		return stages
	}
	return append(slices.Clip(stages), stage)
}

// Forget drops all that the lock says of a cluster.
func (l *Lock) Forget(cluster string) {
	delete(l.Entries, cluster)
	isIt := func(name string) bool { return name == cluster }
	l.Without, l.Started = slices.DeleteFunc(l.Without, isIt), slices.DeleteFunc(l.Started, isIt)
}

// Copy gives a new cluster the releases of another, with the files and settings that they have for that one.
// Its dependencies have yet to be seen healthy.
func (l *Lock) Copy(from, to string) {
	for _, r := range l.Releases {
		like := map[string]string{to: cmp.Or(r.Like[from], from)}
		maps.Copy(like, r.Like)
		r.Like = like
	}
	if entry, found := l.Entries[from]; found {
		l.Entries[to] = entry
	}
	if l.IsWithout(from) {
		l.Without = union(l.Without, to)
	}
}

// maxWaiting is how many releases that no cluster runs any more can still be approved by their ids.
const maxWaiting = 5

// DropUnused drops the releases that no entry names, except the last few that have passed a stage and are newer than
// what some cluster runs.
func (l *Lock) DropUnused() {
	named, oldest := map[string]bool{}, len(l.Releases)
	for _, entry := range l.Entries {
		named[entry.Release], named[entry.Previous] = true, true
		oldest = min(oldest, l.index(entry.Release))
	}
	if len(l.Entries) == 0 || len(l.Without) > 0 {
		oldest = -1
	}
	waiting := 0
	for i, r := range slices.Backward(l.Releases) {
		if !named[r.ID] && len(r.Passed) > 0 && i > oldest && waiting < maxWaiting && !l.rejectsID(r.ID) {
			named[r.ID] = true
			waiting++
		}
	}
	l.Releases = slices.DeleteFunc(l.Releases, func(r *Release) bool { return !named[r.ID] })
}

// IsEmpty reports whether the lock says nothing, so that it needs no file.
func (l *Lock) IsEmpty() bool {
	return len(l.Entries)+len(l.Started)+len(l.Releases)+len(l.Rejected) == 0
}
