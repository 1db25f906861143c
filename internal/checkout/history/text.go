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

// Text has a row for each commit and release of an audited log, with the clusters that got it.
func (l *Log) Text() string {
	if len(l.Releases) == 0 {
		return "No release is committed\n"
	}
	type row struct{ app, commit, release string }
	var rows []*Entry
	clusters, isOfSeveral := map[row][]string{}, false
	keyOf := func(e *Entry) row { return row{e.App, e.Commit, e.describe()} }
	for _, e := range l.Releases {
		if clusters[keyOf(e)] == nil {
			rows = append(rows, e)
		}
		clusters[keyOf(e)] = append(clusters[keyOf(e)], strings.TrimSuffix(e.Cluster+"/"+e.Item, "/"))
		isOfSeveral = isOfSeveral || e.App != l.Releases[0].App
	}
	const longestSubject, mostAuthors = 50, 3
	table := [][]string{{"APP", "COMMIT", "DATE", "CLUSTERS", "RELEASE", "ID", "BY", "SUBJECT"}}
	for _, e := range rows {
		by := text.Some(e.Authors, mostAuthors)
		if e.ApprovedBy != "" {
			by += ", approved by " + e.ApprovedBy
		}
		cells := []string{e.App, versions.Short(e.Commit), e.Date.Format("2006-01-02 15:04"),
			strings.Join(clusters[keyOf(e)], ", "), e.describe(), e.ID, by, text.Cut(e.Subject, longestSubject)}
		for i, cell := range cells {
			cells[i] = text.Printable(cell)
		}
		table = append(table, cells)
	}
	var reasons []string
	for i := range table {
		if !isOfSeveral {
			table[i] = table[i][1:]
		}
		if i > 0 && rows[i-1].RolledBackBecause != "" {
			e := rows[i-1]
			reasons = append(reasons, text.Printable(e.App+" "+e.ID+" was rolled back: "+e.RolledBackBecause)+"\n")
		}
	}
	return text.Align(table) + strings.Join(slices.Compact(reasons), "")
}

func (e *Entry) describe() string {
	if e.Rejected {
		return e.Title + e.change + " (rejected)"
	}
	return e.Title + e.change
}

func (l *Log) markChanges() {
	before := map[application]*Entry{}
	for _, e := range slices.Backward(l.Releases) {
		if old := before[e.application()]; old != nil && slices.Equal(old.Reading.Versions, e.Reading.Versions) {
			e.change = " (" + whatChanged(old.Reading, e.Reading) + " changed)"
		}
		e.previous, before[e.application()] = before[e.application()], e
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
