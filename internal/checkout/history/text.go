package history

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/inputs"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
)

// Notes say what the log leaves out.
func (l *Log) Notes() []string {
	const mostNamed = 5
	var notes, broken []string
	for _, commit := range l.Broken {
		broken = append(broken, versions.Short(commit))
	}
	if len(broken) > 0 {
		notes = append(notes, "passed over, since the app's files had errors there: "+text.Some(broken, mostNamed))
	}
	if l.isHeld {
		notes = append(notes, "the app has no lock yet, so the clusters that are held may not have run these")
	}
	if l.Shallow {
		notes = append(notes, "this clone is shallow, so the oldest releases may be older than shown, "+
			"and earlier ones are missing; run `git fetch --unshallow`")
	}
	return notes
}

// Text has a row for each commit and release, with the clusters that got it.
func (l *Log) Text() string {
	if len(l.Releases) == 0 {
		return "No release is committed\n"
	}
	type row struct{ commit, release string }
	var rows []*Entry
	clusters, described := map[row][]string{}, map[*Entry]string{}
	for _, e := range l.Releases {
		described[e] = e.Whole().String() + e.change
		if e.Rejected {
			described[e] += " (rejected)"
		}
		key := row{e.Commit, described[e]}
		if clusters[key] == nil {
			rows = append(rows, e)
		}
		clusters[key] = append(clusters[key], strings.TrimSuffix(e.Cluster+"/"+e.Item, "/"))
	}
	const longestSubject = 50
	table := [][]string{{"COMMIT", "DATE", "CLUSTERS", "RELEASE", "ID", "AUTHOR", "SUBJECT"}}
	for _, e := range rows {
		cells := []string{versions.Short(e.Commit), e.Date.Format("2006-01-02 15:04"),
			strings.Join(clusters[row{e.Commit, described[e]}], ", "), described[e], e.ID,
			e.Author, text.Cut(e.Subject, longestSubject)}
		for i, cell := range cells {
			cells[i] = text.Printable(cell)
		}
		table = append(table, cells)
	}
	return text.Align(table)
}

func (l *Log) markChanges() {
	before := map[application]*Entry{}
	for _, e := range slices.Backward(l.Releases) {
		if old := before[e.application()]; old != nil && slices.Equal(old.Reading.Versions, e.Reading.Versions) {
			e.change = " (" + whatChanged(old.Reading, e.Reading) + " changed)"
		}
		before[e.application()] = e
	}
}

func whatChanged(before, after releases.Reading) string {
	isOther := func(change inputs.Change) bool { return !change.IsValues }
	switch {
	case before.Files == after.Files:
		return "settings"
	case slices.ContainsFunc(inputs.Changes(before.Sets[0], after.Sets[0]), isOther):
		return "files"
	}
	return "values"
}
