package history

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
)

// The trailers of a promotion's or a rollback's commit that an audit reads.
const (
	AppTrailer        = "App: "
	ChangedByTrailer  = "Changed-by: "
	ApprovedByTrailer = "Approved-by: "
	RolledBackTrailer = "Rolled-back-because: "
)

// Audit is Read with each release's id, who changed and approved it, and why it was rolled back.
func Audit(reader *releases.Reader, q Query) (*Log, error) {
	log, err := Read(reader, q)
	if err != nil {
		return nil, err
	}
	files, err := reader.WorkingTree()
	if err != nil {
		return nil, err
	}
	var rejections []release.Rejection
	if today := reader.App(files, q.Fleet, q.File); today != nil {
		rejections = today.Rejections(today.Lock)
	}
	log.Identify(rejections)
	type admission struct{ release, stage string }
	approvers := map[admission]string{} // only the first batch of a stage carries the approval
	for _, e := range slices.Backward(log.Releases) {
		e.App, e.Stage, e.Title = e.Start.App.App.Name, q.Fleet.StageNameOf(e.Cluster), e.Whole().String()
		at := admission{e.ID, e.Stage}
		approvers[at] = cmp.Or(strings.Join(e.trailers(ApprovedByTrailer), ", "), approvers[at])
		e.Authors, e.ApprovedBy = e.authors(), approvers[at]
		if e.Images == nil {
			e.Images = map[string]string{}
		}
	}
	for _, e := range log.Releases {
		if left := e.previous; left != nil && left.ID != "" {
			left.RolledBackBecause = e.whyItTookBack(left)
		}
	}
	return log, reader.Revisions.Err()
}

// trailers gives the values of one kind. A squashed commit may also have those of other apps, each after its name.
func (e *Entry) trailers(kind string) (values []string) {
	isOwn := true
	for _, line := range e.brought.Trailers {
		if app, found := strings.CutPrefix(line, AppTrailer); found {
			isOwn = app == e.App
		} else if value, found := strings.CutPrefix(line, kind); found && isOwn {
			values = append(values, value)
		}
	}
	return values
}

// authors are found in git where a promotion was committed without its trailers.
func (e *Entry) authors() []string {
	authors := e.trailers(ChangedByTrailer)
	if p := e.Reading.Placements[0]; authors == nil && p.Locked != nil && !p.Restored && !p.Hotfix {
		authors = e.Summarize().Authors
	} else if authors == nil && e.brought.IsMerge {
		app := e.Start.App
		paths := append(e.Reading.PathsOfRoot(app.Files), path.Dir(app.App.File))
		for _, commit := range app.Reader.Authored(e.brought, paths) {
			authors = append(authors, commit.Author)
		}
		authors = slices.Compact(slices.Sorted(slices.Values(authors)))
	}
	if len(authors) == 0 {
		return []string{e.Author}
	}
	return authors
}

// Summarize says what the release brought to its cluster.
func (e *Entry) Summarize() releases.Summary {
	var before *release.Release
	if e.previous != nil {
		before = e.previous.Whole()
	}
	return e.Start.App.Summarize(e.Whole(), map[string]*release.Release{e.Cluster: before})
}

// whyItTookBack is "" unless the entry came by a rollback. The lock of its commit knows a reason that today's has lost.
func (e *Entry) whyItTookBack(left *Entry) string {
	if reasons := e.trailers(RolledBackTrailer); reasons != nil {
		return reasons[0]
	}
	content := left.Start.App.In(left.Whole(), left.Cluster).Content
	for _, rejection := range slices.Backward(e.Start.App.Rejections(e.Start.App.Lock)) {
		if rejection.BarsOn(left.ID, left.Cluster, content) {
			return cmp.Or(rejection.Reason, "no reason was given")
		}
	}
	return ""
}

// Join makes one log, newest first, of those that Audit gave for several apps.
func Join(logs ...*Log) *Log {
	all := &Log{Releases: []*Entry{}, Broken: []string{}}
	for _, l := range logs {
		all.Releases, all.Broken = append(all.Releases, l.Releases...), append(all.Broken, l.Broken...)
		all.Shallow, all.isHeld = all.Shallow || l.Shallow, all.isHeld || l.isHeld
	}
	if len(logs) > 1 { // one app's order is that of its commits, whatever their dates
		slices.SortStableFunc(all.Releases, func(a, b *Entry) int { return b.Date.Compare(a.Date) })
		all.Broken = slices.Compact(slices.Sorted(slices.Values(all.Broken)))
	}
	return all
}

// Shed frees all that an audited log needs only to answer further questions.
func (l *Log) Shed() {
	l.states = nil
	for _, e := range l.Releases {
		e.Reading, e.Start, e.previous = releases.Reading{}, nil, nil
	}
}

// IsRestored reports whether a rollback gave the cluster the release.
func (e *Entry) IsRestored() bool { return e.Reading.Placements[0].Restored }
