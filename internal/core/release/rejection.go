package release

import (
	"fmt"
	"slices"
	"strings"
)

// Rejection is what a rollback left. It bars that release, and every other that gives one of the clusters all of
// its content. What the content leaves out may be anything.
type Rejection struct {
	Release string `json:"release,omitempty"`
	Title   string `json:"title,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Clusters is empty for all.
	Clusters []string `json:"clusters,omitempty"`
	Content
}

// Brought is the part of a bad release's content that its rejection bars: the tags and chart versions that the good
// one lacks, or if there are none, the files and settings. It never matches the good one.
func Brought(bad, good Content) Content {
	brought := slices.DeleteFunc(slices.Clone(bad.Versions), func(version string) bool {
		return slices.Contains(good.Versions, version)
	})
	switch {
	case len(brought) > 0:
		return Content{Versions: brought}
	case bad.Files == "" || bad.Files == good.Files && bad.Settings == good.Settings:
		return Content{}
	}
	return Content{Files: bad.Files, Settings: bad.Settings}
}

// Bars reports whether a release is rejected. contents has what it gives each cluster that runs the app.
// If the rejection's own clusters are all gone, those that took their place count.
func (r *Rejection) Bars(id string, contents map[string]Content) bool {
	if r.Release == id {
		return true
	}
	onlyOwn := slices.ContainsFunc(r.Clusters, func(cluster string) bool {
		_, runs := contents[cluster]
		return runs
	})
	for cluster, content := range contents {
		if (!onlyOwn || slices.Contains(r.Clusters, cluster)) && content.Has(r.Content) {
			return true
		}
	}
	return false
}

// BarsOn reports whether what one cluster gets of a release is itself rejected. A release that was bad elsewhere may
// have changed nothing there.
func (r *Rejection) BarsOn(id, cluster string, content Content) bool {
	isOwn := len(r.Clusters) == 0 || slices.Contains(r.Clusters, cluster)
	return isOwn && r.Release == id || (isOwn || r.Release == id || len(r.Versions) > 0) && content.Has(r.Content)
}

// maxRejections keeps the lock from growing with time. Older ones are of releases that were mended long ago.
const maxRejections = 20

// Reject records a rejection, and joins it with one of the same content on other clusters.
func (l *Lock) Reject(rejection Rejection) {
	if rejected := l.Find(rejection.Release); rejected != nil {
		rejected.Approved = nil
	}
	for i := range l.Rejected {
		if old := &l.Rejected[i]; old.Release == rejection.Release && old.Files == rejection.Files &&
			old.Settings == rejection.Settings && slices.Equal(old.Versions, rejection.Versions) {
			old.Clusters = union(old.Clusters, rejection.Clusters...)
			return
		}
	}
	l.Rejected = append(l.Rejected, rejection)
}

// ForgetOldRejections keeps those of the last releases that were rejected.
func (l *Lock) ForgetOldRejections() {
	count := 0
	for i := len(l.Rejected) - 1; i >= 0; i-- {
		if i == len(l.Rejected)-1 || l.Rejected[i].Release != l.Rejected[i+1].Release {
			count++
		}
		if count > maxRejections {
			l.Rejected = l.Rejected[i+1:]
			return
		}
	}
}

func (l *Lock) rejectsID(id string) bool {
	return slices.ContainsFunc(l.Rejected, func(r Rejection) bool { return r.Release == id })
}

func union(names []string, more ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, more))))
}

// Explain says why a release goes no further.
func (r *Rejection) Explain(barred *Release) string {
	what := "was rolled back"
	switch {
	case r.Release == barred.ID:
	case len(r.Versions) > 0:
		what = "still has " + strings.Join(r.Versions, " and ") + ", which was rolled back"
	default:
		what = "still has the files and settings that were rolled back"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s %s, and is rejected: %s", barred, what, r.Reason), ": ")
}

// Describe says what the rejection bars from now on.
func (r *Rejection) Describe(app string) string {
	if len(r.Versions) > 0 {
		return fmt.Sprintf("every release of %s with %s is now rejected", app, strings.Join(r.Versions, " and "))
	}
	return fmt.Sprintf("the files and settings that %s leaves are now rejected, with any image, until they are mended", app)
}
