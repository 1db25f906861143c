// Package history reads from git which releases each cluster has had.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// Entry is a release of one Application, from the commit that brought it there.
// One that changed nothing for that Application is not listed.
type Entry struct {
	App string `json:"app"`
	// Repo is the URL of a listed repo.
	Repo    string    `json:"repo,omitempty"`
	Cluster string    `json:"cluster"`
	Item    string    `json:"item,omitempty"`
	Commit  string    `json:"commit"`
	Author  string    `json:"author"`
	Date    time.Time `json:"date"`
	Subject string    `json:"subject"`
	config.Release
	// ID is that of the release.
	ID string `json:"release"`
	// Rejected says that a rejection now bars it.
	Rejected bool `json:"rejected,omitempty"`
	// Authors made the change, where Author may only have promoted it. These, App, Stage and Title are set by Audit.
	Authors           []string `json:"authors"`
	ApprovedBy        string   `json:"approvedBy,omitempty"`
	RolledBackBecause string   `json:"rolledBackBecause,omitempty"`
	Stage             string   `json:"stage,omitempty"`
	Title             string   `json:"-"`

	// Ran is false if the Application was paused or frozen for as long as it had the release.
	Ran bool `json:"-"`
	// brought is the whole of Commit.
	brought gitrepo.Commit
	// Reading is what the Application ran, and Start the state in which it first did.
	Reading releases.Reading `json:"-"`
	Start   *State           `json:"-"`
	// previous is the Application's release before, if that was read.
	previous *Entry
	// change says what changed, if the versions are those of the release before.
	change string
	// age orders the entries: it is the place of the commit among those that were read, newest first.
	age int
}

// Whole is the release that the entry is a part of.
func (e *Entry) Whole() *release.Release { return e.Start.ReleaseOn(e.Cluster) }

// Precedes reports whether an entry of the same log came before another.
func (e *Entry) Precedes(other *Entry) bool { return e.age > other.age }

// Log is an app's releases, newest first.
type Log struct {
	Releases []*Entry `json:"releases"`
	// Shallow says that the clone ends before the app's history does.
	Shallow bool `json:"shallow"`
	// Broken are the commits that were passed over, since the app's files had errors there.
	Broken []string `json:"broken"`

	// files are the paths that the app file has had.
	files  []string
	states *states
	// isHeld says that the app has no lock, and clusters that are held for the lack of one.
	isHeld bool
}

// On lists one cluster's releases.
func (l *Log) On(cluster string) []*Entry {
	return slices.DeleteFunc(slices.Clone(l.Releases), func(e *Entry) bool { return e.Cluster != cluster })
}

// Query says which releases to read.
type Query struct {
	// File is the app file as it lies now, and Fleet today's fleet. One of this repo is read anew at each commit.
	File  string
	Fleet *config.Fleet
	// Clusters is empty for all.
	Clusters []string
	// JoinsItems gives one entry for all the items of "each".
	JoinsItems bool
	// Limit is the most releases for each Application, or 0 for all.
	Limit int
	// Since, unless zero, leaves out the releases that came before it.
	Since time.Time
}

// Read lists an app's releases up to the checkout's last commit. Their ids are for Identify to fill in.
func Read(reader *releases.Reader, q Query) (*Log, error) {
	head, err := reader.Revisions.Head()
	switch {
	case errors.Is(err, gitrepo.ErrNotCheckout):
		return nil, fmt.Errorf("releases are read from git, and this is %w", err)
	case errors.Is(err, gitrepo.ErrUnknownRevision):
		return &Log{}, nil
	case err != nil:
		return nil, err
	}
	w := newWalk(reader, q, head.Commit)
	for more := true; more && err == nil; {
		more, err = w.readOn()
	}
	w.log.finish(q)
	return w.log, cmp.Or(reader.Revisions.Err(), err)
}

func (l *Log) finish(q Query) {
	slices.SortStableFunc(l.Releases, func(a, b *Entry) int {
		return cmp.Or(a.age-b.age, cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Item, b.Item))
	})
	l.markChanges()
	counts := map[application]int{}
	l.Releases = slices.DeleteFunc(l.Releases, func(e *Entry) bool {
		counts[e.application()]++
		return q.Limit > 0 && counts[e.application()] > q.Limit || e.Date.Before(q.Since)
	})
}

// Identify gives each entry its release's id, and says whether one of today's rejections bars it there.
func (l *Log) Identify(rejections []release.Rejection) {
	byApp := map[*releases.App][]*Entry{} // each is for one goroutine at a time
	for _, e := range l.Releases {
		byApp[e.Start.App] = append(byApp[e.Start.App], e)
	}
	groups := slices.Collect(maps.Values(byApp))
	parallel.Each(len(groups), func(i int) {
		for _, e := range groups[i] {
			e.ID = e.Whole().ID
			e.Rejected = slices.ContainsFunc(rejections, func(r release.Rejection) bool {
				return r.BarsOn(e.ID, e.Cluster, e.Start.App.In(e.Whole(), e.Cluster).Content)
			})
		}
	})
}

// At is the app at a commit, which may be one that the log lists from another branch.
func (l *Log) At(reader *releases.Reader, q Query, revision string) (*State, error) {
	commit, err := reader.Revisions.Commit(revision)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(l.Releases, func(e *Entry) bool { return e.Commit == commit.Commit }); i >= 0 {
		return l.Releases[i].Start, nil
	}
	for _, q.File = range l.files {
		if s := l.states.at(commit.Commit, q); s.broken {
			return nil, fmt.Errorf("the app's files had errors at %s", revision)
		} else if s.exists {
			return s, nil
		}
	}
	return nil, fmt.Errorf("the app did not exist at %s", revision)
}
