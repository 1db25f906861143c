package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
)

// State is how far an Application is from running what the files ask for.
type State string

// The states.
const (
	Healthy     State = "healthy"
	Pending     State = "pending"
	OutOfSync   State = "out-of-sync"
	Progressing State = "progressing"
	Degraded    State = "degraded"
	Failed      State = "failed"
	Missing     State = "missing"
	Orphan      State = "orphan"
	Unknown     State = "unknown"
)

// States lists them all, the gravest first.
var States = []State{Failed, Degraded, Unknown, Missing, OutOfSync, Pending, Progressing, Orphan, Healthy}

// IsBad reports whether waiting will not mend the state.
func (s State) IsBad() bool { return s == Degraded || s == Failed }

// Wanted is an Application as the files have it.
type Wanted struct {
	*argo.Application
	// Differs names a file that the Application reads through a git source, and that is not as wanted at a commit.
	// It gives "" if there is none, and an error if that cannot be told.
	Differs func(source *argo.Source, commit string) (file string, err error)
}

// Verdict is a state with its reason.
type Verdict struct {
	State  State
	Reason string
	// AwaitsParent says that the next move is that of the root or the ApplicationSet.
	AwaitsParent bool
	// ClusterDown says that the failure is the cluster's, and says nothing of the release.
	ClusterDown bool
	// MayBeOld says that the failure names no commit, so that only a refresh ties it to the wanted files.
	MayBeOld bool
	// SyncedAt is the end of the last sync, and Since the later of that and the last change of health.
	// Health alone cannot time a release, since it may stay Healthy across one. Each is zero if it is not known.
	SyncedAt, Since time.Time
}

func verdict(state State, format string, args ...any) Verdict {
	return Verdict{State: state, Reason: fmt.Sprintf(format, args...)}
}

// Judge says whether a live Application, which may be nil, runs the wanted one.
// Synced and Healthy alone often describe the release before, and so may Degraded and a failed sync.
// So neither good nor bad news counts until Argo CD has compared this very spec at these very files.
func Judge(wanted Wanted, app *Application) Verdict {
	if app == nil {
		return Verdict{State: Missing, Reason: "Argo CD has no such Application", AwaitsParent: true}
	}
	if reason := wanted.notApplied(app); reason != "" {
		return Verdict{State: Pending, Reason: reason, AwaitsParent: true}
	}
	v, compared := wanted.judgeComparison(app)
	if compared {
		v = wanted.judgeSync(app)
	}
	v.SyncedAt = app.Status.LastSync.FinishedAt
	v.Since = slices.MaxFunc([]time.Time{v.SyncedAt, app.Status.Health.Since}, time.Time.Compare)
	return v
}

// notApplied says why the live object is not yet the wanted one.
func (w Wanted) notApplied(app *Application) string {
	if !app.Metadata.DeletedAt.IsZero() {
		return "the Application is being deleted"
	}
	cluster, labelled := app.Metadata.Labels[names.ClusterLabel]
	if labelled && cluster != w.Metadata().Labels().Get(names.ClusterLabel).Str() {
		return "the Application of this name is that of the cluster " + cluster
	}
	return specDifference(w.Spec(), app.Spec())
}

// judgeComparison passes if Argo CD's last comparison was of the wanted spec and revisions, and worked.
func (w Wanted) judgeComparison(app *Application) (_ Verdict, passed bool) {
	// Argo CD compares nothing while the spec is invalid.
	if c := app.errorCondition("InvalidSpecError"); c != nil {
		return verdict(Failed, "%s", c.Message), false
	}
	sync := &app.Status.Sync
	if !sameComparison(w.Spec(), (*argo.Spec)(sync.ComparedTo.node())) {
		return verdict(Pending, "Argo CD has not compared this spec yet"), false
	}
	// A comparison that fails to render records the revisions as they were asked for, or none.
	stale, err := w.staleRevision(sync.Revision, sync.Revisions)
	if c := app.errorCondition("ComparisonError"); c != nil && stale == "" {
		v := verdict(Failed, "%s", c.Message)
		v.ClusterDown = slices.ContainsFunc(app.Status.Conditions, func(c condition) bool {
			return strings.HasPrefix(c.Message, "Failed to load live state")
		})
		if v.ClusterDown {
			v.Reason = "Argo CD cannot read the cluster: " + v.Reason
		}
		v.MayBeOld = err != nil
		return v, false
	}
	switch {
	case stale != "":
		return verdict(Pending, "%s", stale), false
	case len(app.Status.LastSync.Request.Sync.Manifests) > 0:
		return verdict(OutOfSync, "it was last synced from local files, and not from git"), false
	case err != nil:
		return verdict(Unknown, "%v", err), false
	}
	return Verdict{}, true
}

func (w Wanted) judgeSync(app *Application) Verdict {
	s, last := &app.Status, &app.Status.LastSync
	switch {
	case last.Phase == "Running" || last.Phase == "Terminating":
		return verdict(Progressing, "%s", joined("a sync is under way", last.Message))
	case app.Operation != nil:
		return verdict(Progressing, "a sync is about to start")
	case last.failed() && w.wasTargetOf(last):
		return verdict(Failed, "%s", joined("the sync failed", last.Message))
	case app.errorCondition() != nil:
		return verdict(Failed, "%s", app.errorCondition().Message)
	case s.ReconciledAt.Before(last.FinishedAt):
		return verdict(Progressing, "Argo CD has not looked since the sync ended")
	case s.Sync.Status == "OutOfSync":
		// Before the sync, health is that of the release before. After it, drift must not hide bad health.
		wasSynced := last.Phase == "Succeeded" && !last.Request.Sync.DryRun && s.ReconciledAt.After(last.FinishedAt)
		if s.Health.Status != "Degraded" || !wasSynced || !w.wasTargetOf(last) {
			return verdict(OutOfSync, "%s", w.whyOutOfSync(app))
		}
	case s.Sync.Status != "Synced":
		return verdict(Unknown, "Argo CD cannot tell whether it is in sync")
	}
	return judgeHealth(app)
}

// wasTargetOf reports whether a sync was of the wanted release. One that leaves this open counts.
func (w Wanted) wasTargetOf(last *operation) bool {
	target := cmp.Or(last.Result, &last.Request.Sync.syncTarget)
	if !sameSources(w.Spec(), target) {
		return false
	}
	stale, _ := w.staleRevision(target.Revision, target.Revisions)
	return stale == ""
}

func (w Wanted) whyOutOfSync(app *Application) string {
	why := "it waits for an automatic sync, which a sync window may hold back"
	if !isAutomated(w.Spec()) {
		why = "it waits for a sync by hand, since it is paused, frozen or not automated"
	}
	return joined(why, app.describe(func(r resource) string {
		switch {
		case r.Status != "OutOfSync":
			return ""
		case r.RequiresPruning:
			return "needs pruning"
		}
		return "differs"
	}))
}

func judgeHealth(app *Application) Verdict {
	overall := app.Status.Health
	having := func(status string) string {
		return app.describe(func(r resource) string {
			if r.Hook || r.Health == nil || r.Health.Status != status {
				return ""
			}
			return joined("is "+status, r.Health.Message)
		})
	}
	if overall.Status == "Healthy" {
		// From 3.4 on, a missing resource does not count towards the Application's health.
		if missing := having("Missing"); missing != "" {
			return verdict(OutOfSync, "%s", missing)
		}
		return Verdict{State: Healthy}
	}
	reason := having(overall.Status)
	if reason == "" {
		reason = joined("Argo CD calls it "+cmp.Or(overall.Status, "Unknown"), cmp.Or(overall.Message, app.suspects()))
	}
	switch overall.Status {
	case "Degraded":
		return verdict(Degraded, "%s", reason)
	case "Progressing", "Suspended", "Missing":
		return verdict(Progressing, "%s", reason)
	}
	return verdict(Unknown, "%s", reason)
}

// suspects stands in where Argo CD does not say which resource it means.
func (a *Application) suspects() string {
	return a.describe(func(r resource) string {
		if r.isWorkload() && !r.Hook && r.Health == nil {
			return "may be the cause"
		}
		return ""
	})
}

// describe names the first resource of which there is something to say, and counts the others.
func (a *Application) describe(say func(resource) string) string {
	first, others := "", 0
	for _, r := range a.Status.Resources {
		if said := say(r); said != "" && first == "" {
			first = fmt.Sprintf("%s %s %s", r.Kind, r.Name, said)
		} else if said != "" {
			others++
		}
	}
	if others > 0 {
		return fmt.Sprintf("%s (and %d more)", first, others)
	}
	return first
}

func joined(what, detail string) string {
	if detail == "" {
		return what
	}
	return what + ": " + detail
}
