package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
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
	if l.Shallow {
		notes = append(notes, "this clone is shallow, so the oldest releases may be older than shown, "+
			"and earlier ones are missing; run `git fetch --unshallow`")
	}
	return notes
}

// Text has a row for each commit and release, with the clusters that got it. It leaves out the usual values revision.
func (l *Log) Text(usualValues string) string {
	if len(l.Releases) == 0 {
		return "No release is committed\n"
	}
	type row struct{ commit, release string }
	var rows []*Entry
	clusters, described := map[row][]string{}, map[*Entry]string{}
	for _, e := range l.Releases {
		described[e] = e.Describe(usualValues) + e.change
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
	table := [][]string{{"COMMIT", "DATE", "CLUSTERS", "RELEASE", "AUTHOR", "SUBJECT"}}
	for _, e := range rows {
		cells := []string{versions.Short(e.Commit), e.Date.Format("2006-01-02 15:04"),
			strings.Join(clusters[row{e.Commit, described[e]}], ", "), described[e],
			e.Author, text.Cut(e.Subject, longestSubject)}
		for i, cell := range cells {
			cells[i] = text.Printable(cell)
		}
		table = append(table, cells)
	}
	return text.Align(table)
}

func (l *Log) markFileChanges() {
	before := map[application]*Entry{}
	for _, e := range slices.Backward(l.Releases) {
		key := application{e.Cluster, e.Item}
		for _, side := range Sides {
			old := before[key]
			if old != nil && side.Of(old.Release) == side.Of(e.Release) &&
				old.Followed[side].Sum != e.Followed[side].Sum {
				e.change = fmt.Sprintf(" (%s changed on %s)", [...]string{"files", "values"}[side], side.Of(e.Release))
			}
		}
		before[key] = e
	}
}
