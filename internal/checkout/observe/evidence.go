package observe

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// Evidence is what the cell shows of its release, without checks. It needs Monitor.Thorough.
func (c *Cell) Evidence() verdict.Evidence {
	a, d := c.assessment, c.deployment
	e := verdict.Evidence{Name: c.Name, Since: a.Since, GivenAt: c.givenAt, Retries: a.Retries,
		DeployedAt: d.StartedAt, SyncedAt: d.FinishedAt, MayBeOlder: d.MayBeOlder}
	if c.State != live.Healthy {
		e.Reason = strings.TrimSpace(Reasons([]*Cell{c}))
	}
	if c.live != nil {
		e.ComparedAt = c.live.Status.ReconciledAt
		if e.SyncedAt.IsZero() {
			e.SyncedAt = c.live.Status.LastSync.FinishedAt
		}
	}
	switch {
	case a.Cause == live.Plan:
		e.State = verdict.Parked
	case c.imageOverride != "":
		e.Since, e.Reason = time.Time{}, c.Name+": "+c.imageOverride+
			" gives it an image of its own, so it proves nothing of the release; remove that file, or --skip "+c.Cluster
	case c.State == live.Healthy:
		e.State = verdict.Healthy
	case c.unrenderable:
		e.State = verdict.Unrenderable
	case a.Cause == live.Release:
		e.State = map[live.State]verdict.State{
			live.Progressing: verdict.Progressing, live.Degraded: verdict.Degraded, live.Failed: verdict.SyncFailed}[c.State]
	}
	return e
}

// IsUnread reports whether Argo CD has yet to compare the wanted spec and files.
func (c *Cell) IsUnread() bool { return c.State == live.Pending || c.State == live.Missing }

// Obstacle says why Argo CD will not bring the Application to what the files ask for by itself, or is "".
func (c *Cell) Obstacle() string {
	switch cause := c.assessment.Cause; {
	case cause == live.Obstacle || cause == live.Plan || cause == live.Rendering || c.State == live.Unknown:
		return c.Reason
	case c.IsUnread() && c.object.Placement.Paused:
		return "it is paused or frozen, so it needs a sync by hand"
	}
	return ""
}

// Now is the time of the look by Argo CD's clock. Only if that gave no answer is it by this machine's.
func (c *Cell) Now() time.Time { return c.now }

// Resolved is the commit or the version at which Argo CD last read one of the Application's sources, or "".
func (c *Cell) Resolved(source *argo.Source) string {
	if c.live == nil || c.IsUnread() {
		return ""
	}
	return c.live.Compared().RevisionOf(source)
}

// dateChanges gives a start to each wait that Argo CD does not date: the last commit to the app or the fleet.
func dateChanges(files *files, report *Report) {
	head, err := files.config.Head()
	if err != nil {
		return
	}
	dates := map[string]time.Time{}
	for _, c := range report.Cells {
		p := c.Placement()
		isDated := c.State == live.Healthy || !c.assessment.Since.IsZero() && !c.assessment.Retries
		if !c.isDetailed() || p.Repo != nil || isDated && c.imageOverride == "" {
			continue
		}
		if _, known := dates[p.File]; !known {
			paths := slices.Concat(p.ValuesFiles, p.ChartPaths, []string{path.Dir(p.File), cmp.Or(report.result.Fleet.File, p.File)})
			for commit := range files.config.Log(head.Commit, paths...) { // after an error the date is zero
				dates[p.File] = commit.Date
				break
			}
		}
		c.givenAt = dates[p.File]
	}
}

// appOnCluster has both as our labels name them.
type appOnCluster struct{ app, cluster string }

// RunsWell reports whether Argo CD has an app on a cluster, Synced and Healthy. It is for an app of Monitor.Others.
func (r *Report) RunsWell(app, cluster string) bool {
	return r.runWell[appOnCluster{names.LabelValue(app), names.LabelValue(cluster)}]
}

func (r *Report) noteOthers(v *view) {
	for _, app := range v.apps {
		at := appOnCluster{app.Metadata.Labels[names.AppLabel], app.Metadata.Labels[names.ClusterLabel]}
		well, seen := r.runWell[at]
		r.runWell[at] = (well || !seen) && app.IsWell() && v.now.Sub(app.Status.ReconciledAt) <= verdict.StaleAfter
	}
}
