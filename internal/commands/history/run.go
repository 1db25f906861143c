package history

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/pick"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Request is the arguments of the command.
type Request struct {
	App      string
	Clusters []string
	Selector string
	Limit    uint
}

// Run reads the releases of one app. Errors in other apps' files do not matter to it.
func Run(ctx context.Context, c *checkout.Checkout, request Request) (*Log, error) {
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // each commit is expanded, and nearly all of that thrown away
	ctx, stopGit := context.WithCancel(ctx)
	defer stopGit()
	now, err := expand.RunContext(ctx, c.Files, c.Options.Unfiltered(), expand.Scope{AllZones: true, Details: true})
	if err != nil {
		return nil, err
	}
	apps, err := pick.Apps(now, c.Options.Dir, request.App)
	switch {
	case err != nil && now.Failed():
		return nil, fmt.Errorf("%w (some files have errors, which `argocd-fanout validate` shows)", err)
	case err != nil:
		return nil, err
	case len(apps) > 1:
		return nil, diag.Usagef("%q matches %d apps, and history takes one", request.App, len(apps))
	}
	query := Query{File: apps[0].File, Fleet: now.Fleet.File, Limit: int(min(request.Limit, 1<<30))}
	// A cluster that the inventory no longer has may still have a past.
	var unknown []string
	typed := slices.DeleteFunc(slices.Clone(request.Clusters), func(name string) bool {
		if pick.IsGlob(name) || slices.Contains(pick.WhereNames(now), name) {
			return false
		}
		unknown = append(unknown, name)
		return true
	})
	groups, err := pick.Where(now, typed, request.Selector)
	if err != nil {
		return nil, err
	}
	query.Clusters = slices.Clone(unknown)
	for _, group := range groups {
		for _, cluster := range group.Clusters {
			query.Clusters = append(query.Clusters, cluster.Name)
		}
	}
	repo := Open(ctx, c)
	log, err := repo.Log(query)
	if err != nil {
		return nil, err
	}
	for _, name := range unknown {
		if !slices.ContainsFunc(log.Releases, func(e *Entry) bool { return e.Cluster == name }) {
			return nil, fmt.Errorf("%s has never run on %q; %s", apps[0].Name, name,
				diag.Suggest(name, pick.WhereNames(now)))
		}
	}
	for _, entry := range log.Releases {
		if entry.Rejected = repo.Rejection(apps[0].Rejected, entry) != nil; entry.Images == nil {
			entry.Images = map[string]string{}
		}
	}
	log.Releases, log.Broken = append([]*Entry{}, log.Releases...), append([]string{}, log.Broken...) // JSON gets no null
	return log, nil
}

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
