package live

import (
	"cmp"
	"fmt"
	"regexp"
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
	// Read, unless nil, gives a file of a git source's repo as it is wanted, or nil.
	Read func(source *argo.Source, file string) []byte
}

// Cause says who or what keeps an Application from being healthy.
type Cause int

const (
	// Elsewhere is any cause that says nothing of the release, and may pass by itself.
	Elsewhere Cause = iota
	// Obstacle says nothing of it either, and lasts until an outage ends or a person steps in.
	Obstacle
	// Plan is a pause, a freeze, a sync window, or a policy of syncing by hand.
	Plan
	// Release is its own sync or its own workloads.
	Release
	// Rendering is a tool that fails on the files in Argo CD. That may also be a fault of Argo CD's settings.
	Rendering
)

// Assessment is a state with its reason.
type Assessment struct {
	State  State
	Reason string
	Cause  Cause
	// AwaitsParent says that the next move is that of the root or the ApplicationSet.
	AwaitsParent bool
	// MayBeOld says that the failure names no commit, so that only a refresh ties it to the wanted files.
	MayBeOld bool
	// Retries says that its sync has failed, and Argo CD is trying again.
	Retries bool
	// Since is when the state began, or zero if Argo CD does not say.
	Since time.Time
}

func assess(state State, format string, args ...any) Assessment {
	return Assessment{State: state, Reason: fmt.Sprintf(format, args...)}
}

func (a Assessment) by(cause Cause, since time.Time) Assessment {
	a.Cause, a.Since = cause, since
	return a
}

// Judge says whether a live Application, which may be nil, runs the wanted one.
// Synced and Healthy alone often describe the release before, and so may Degraded and a failed sync.
// So neither good nor bad news counts until Argo CD has compared this very spec at these very files.
func Judge(wanted Wanted, app *Application) Assessment {
	if app == nil {
		return Assessment{State: Missing, Reason: "Argo CD has no such Application", AwaitsParent: true}
	}
	if reason := wanted.notApplied(app); reason != "" {
		return behindRunningSync(app, Assessment{State: Pending, Reason: reason, AwaitsParent: true})
	}
	if a, compared := wanted.judgeComparison(app); !compared {
		return behindRunningSync(app, a)
	}
	return wanted.judgeSync(app)
}

// behindRunningSync adds to a pending state that an earlier sync waits for a hook or a wave, which may be for ever.
func behindRunningSync(app *Application, a Assessment) Assessment {
	last := &app.Status.LastSync
	if a.State != Pending || !last.runs() || !strings.HasPrefix(last.Message, "waiting for") {
		return a
	}
	a.Reason += "; " + whySyncBlocks(app)
	return a.by(Obstacle, last.StartedAt)
}

func whySyncBlocks(app *Application) string {
	return joined("an earlier sync still runs", app.Status.LastSync.Message) +
		"; nothing newer is synced until it ends, or you end it with " + terminateCommand(app)
}

func terminateCommand(app *Application) string {
	return "`argocd app terminate-op " + app.Metadata.Name + "`"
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
func (w Wanted) judgeComparison(app *Application) (_ Assessment, passed bool) {
	// Argo CD compares nothing while the spec is invalid.
	if c := app.errorCondition("InvalidSpecError"); c != nil {
		return assess(Failed, "%s", c.Message).by(Obstacle, c.Since), false
	}
	sync := &app.Status.Sync
	if !sameComparison(w.Spec(), (*argo.Spec)(sync.ComparedTo.node())) {
		return assess(Pending, "Argo CD has not compared this spec yet"), false
	}
	// A comparison that fails to render records the revisions as they were asked for, or none.
	stale, err := w.staleRevision(sync.Revision, sync.Revisions, false)
	if c := app.errorCondition("ComparisonError"); c != nil && stale == "" {
		a := assess(Failed, "%s", c.Message).by(Obstacle, c.Since)
		if slices.ContainsFunc(app.Status.Conditions, func(c condition) bool {
			return strings.HasPrefix(c.Message, "Failed to load live state")
		}) {
			a.Reason = "Argo CD cannot read the cluster: " + a.Reason
		} else if toolFailure.MatchString(c.Message) && !outage.MatchString(c.Message) {
			a.Cause = Rendering
		}
		a.MayBeOld = err != nil
		return a, false
	}
	switch {
	case stale != "":
		return assess(Pending, "%s", stale), false
	case len(app.Status.LastSync.Request.Sync.Manifests) > 0:
		return assess(OutOfSync, "it was last synced from local files, and not from git").
			by(Obstacle, app.Status.LastSync.FinishedAt), false
	case err != nil:
		return assess(Unknown, "%v", err), false
	}
	if file := w.undoingOverride(); file != "" {
		return assess(OutOfSync, "%s overrides what the app file sets, so it runs something else; remove that from it",
			file).
			by(Obstacle, time.Time{}), false
	}
	return Assessment{}, true
}

func (w Wanted) judgeSync(app *Application) Assessment {
	s, last := &app.Status, &app.Status.LastSync
	switch {
	case last.runs():
		return w.judgeRunning(app)
	case app.Operation != nil:
		return assess(Progressing, "a sync is about to start")
	case last.failed():
		if a, counts := w.judgeFailed(app); counts {
			return a
		}
	}
	for _, c := range s.Conditions {
		// In a deny window the error of an earlier release's sync stays, though this one was never tried.
		if strings.HasSuffix(c.Type, "Error") && !earlierAttempt.MatchString(c.Message) {
			return assess(Failed, "%s", c.Message).by(Obstacle, c.Since)
		}
	}
	switch {
	case s.ReconciledAt.Before(last.FinishedAt):
		return assess(Progressing, "Argo CD has not looked since the sync ended").by(Elsewhere, last.FinishedAt)
	case s.Sync.Status == "OutOfSync":
		// Before the sync, health is that of the release before. After it, drift must not hide bad health.
		wasSynced := last.Phase == "Succeeded" && !last.Request.Sync.DryRun
		if wasSynced {
			wasSynced, _ = w.wasTargetOf(last.target())
		}
		if s.Health.Status != "Degraded" || !wasSynced || !s.ReconciledAt.After(last.FinishedAt) {
			return w.judgeOutOfSync(app, wasSynced)
		}
	case s.Sync.Status != "Synced":
		return assess(Unknown, "Argo CD cannot tell whether it is in sync")
	}
	return judgeHealth(app)
}

var earlierAttempt = regexp.MustCompile(`^Failed (last )?sync attempt to `)

func (w Wanted) judgeRunning(app *Application) Assessment {
	last := &app.Status.LastSync
	a := assess(Progressing, "%s", joined("a sync is under way", last.Message)).by(Elsewhere, last.StartedAt)
	switch is, doubt := w.wasTargetOf(last.target()); {
	case !is:
		return assess(Progressing, "%s", whySyncBlocks(app)).by(Obstacle, last.StartedAt)
	case strings.Contains(last.Message, "sync window"):
		a.Cause = Plan
	case doubt == nil && !outage.MatchString(last.Message) && !strings.Contains(last.Message, "ComparisonError"):
		a.Cause = Release
	}
	a.Retries = strings.Contains(last.Message, "Retrying attempt")
	if strings.Contains(last.Message, "completion of hook") {
		a.Reason += "; if the hook hangs, end the sync with " + terminateCommand(app)
	}
	return a
}

// judgeFailed says whether the last sync, which failed, counts against the wanted release.
func (w Wanted) judgeFailed(app *Application) (_ Assessment, counts bool) {
	last := &app.Status.LastSync
	a := assess(Failed, "%s", joined("the sync failed", last.whyFailed())).by(Obstacle, last.FinishedAt)
	is, doubt := w.wasTargetOf(last.target())
	switch {
	case is && doubt == nil && last.ownFailure() != "":
		a.Cause = Release
		return a, true
	case is:
		a.Reason += "; that says nothing of the release, and Argo CD does not try again, so " + SyncByHand(app)
		return a, true
	case app.Status.Sync.Status != "Synced" || !last.appliedAll():
		return a, false
	}
	// The objects of that sync are the wanted ones, so no other will start, and its hooks have never passed on them.
	// That is unless they are still those of a sync before it.
	if d := w.Deployment(app, nil); d.Inherited == nil && !d.StartedAt.IsZero() {
		return a, false
	}
	a.Reason += "; what has changed since starts no other, so " + SyncByHand(app)
	return a, true
}

// SyncByHand is the way out where Argo CD starts no sync.
func SyncByHand(app *Application) string {
	return "it needs a sync by hand: `argocd app sync " + app.Metadata.Name + "`"
}

func (w Wanted) judgeOutOfSync(app *Application, wasSynced bool) Assessment {
	onlyPrunes := true
	objects := app.describe(func(r resource) string {
		switch {
		case r.Status != "OutOfSync":
			return ""
		case r.RequiresPruning:
			return "needs pruning"
		}
		onlyPrunes = false
		return "differs"
	})
	var since time.Time
	if wasSynced {
		since = app.Status.LastSync.FinishedAt
	}
	switch prunes := w.Spec().SyncPolicy().Automated().Prune().IsTrue(); {
	case !isAutomated(w.Spec()):
		return assess(OutOfSync, "%s",
			joined("it waits for a sync by hand, since it is paused, frozen or not automated",
				objects)).by(Plan, since)
	case objects != "" && onlyPrunes && (!prunes || wasSynced):
		return assess(OutOfSync, "%s, which no automatic sync will do; run `argocd app sync %s --prune`",
			objects, app.Metadata.Name).by(Obstacle, since)
	case wasSynced:
		return assess(OutOfSync, "%s", joined("it has drifted from what was synced", objects)).by(Elsewhere, since)
	}
	// Argo CD starts a sync in the very comparison that finds it needed, unless a window forbids that.
	return assess(OutOfSync, "%s",
		joined("it waits for an automatic sync, which a sync window may hold back", objects)).
		by(Plan, since)
}

func judgeHealth(app *Application) Assessment {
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
			return assess(OutOfSync, "%s", missing)
		}
		return Assessment{State: Healthy, Since: overall.Since}
	}
	reason := having(overall.Status)
	if reason == "" {
		reason = joined("Argo CD calls it "+cmp.Or(overall.Status, "Unknown"), cmp.Or(overall.Message, app.suspects()))
	}
	switch overall.Status {
	case "Degraded":
		return assess(Degraded, "%s", reason).by(Release, overall.Since)
	case "Progressing", "Suspended", "Missing":
		return assess(Progressing, "%s", reason).by(Release, overall.Since)
	}
	return assess(Unknown, "%s", reason).by(Elsewhere, overall.Since)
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
