package live

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
)

// operation is the last sync, which may still run.
type operation struct {
	Phase      string    `json:"phase"`
	Message    string    `json:"message"`
	StartedAt  time.Time `json:"startedAt"`
	FinishedAt time.Time `json:"finishedAt"`
	Request    struct {
		Sync struct {
			Target
			DryRun bool `json:"dryRun"`
			// Manifests are those of "argocd app sync --local". Argo CD then compares with them, and not with git.
			Manifests []string `json:"manifests"`
			// Resources are set if only these were synced, as by a self-heal.
			Resources []struct{} `json:"resources"`
		} `json:"sync"`
	} `json:"operation"`
	Result *struct {
		Target
		Tasks []task `json:"resources"`
	} `json:"syncResult"`
}

// task is what a sync did with one object.
type task struct {
	Kind    Kind   `json:"kind"`
	Name    string `json:"name"`
	Status  string `json:"status"`
	Message string `json:"message"`
	// Hook is a type such as PostSync, or "". Argo CD gives every task a Phase.
	Hook  string `json:"hookType"`
	Phase string `json:"hookPhase"`
}

// Target is what a sync was to bring about.
type Target struct {
	Source    specText `json:"source"`
	Sources   specText `json:"sources"`
	Revision  string   `json:"revision"`
	Revisions []string `json:"revisions"`
}

// sources is empty if the sync does not say.
func (t *Target) sources() []*argo.Source {
	list := t.Sources.node()
	if source := t.Source.node(); list.Len() == 0 && !isZero(source) {
		list = jsondoc.NewArray(source)
	}
	return (*jsondoc.List[*argo.Source])(list).Items()
}

// revisions go by the index of the sources.
func (t *Target) revisions() []string {
	if len(t.Revisions) == 0 {
		return []string{t.Revision}
	}
	return t.Revisions
}

// In gives the Application with the sync's sources, each at the revision that was synced.
func (t *Target) In(app *argo.Application) *argo.Application {
	sources, read := t.sources(), t.revisions()
	for i := range min(len(sources), len(read)) {
		sources[i] = sources[i].WithTargetRevision(jsondoc.NewString(read[i]))
	}
	if spec := app.Spec(); len(t.Revisions) == 0 && len(sources) == 1 {
		return app.WithSpec(spec.WithSources(nil).WithSource(sources[0]))
	}
	return app.WithSpec(app.Spec().WithSource(nil).WithSources(jsondoc.NewList(sources...)))
}

// RevisionOf is what a source's targetRevision was resolved to, or "".
func (t *Target) RevisionOf(source *argo.Source) string {
	i := slices.IndexFunc(t.sources(), func(s *argo.Source) bool {
		return repourl.Same(s.RepoURL().Str(), source.RepoURL().Str()) && s.Chart().Str() == source.Chart().Str() &&
			s.TargetRevision().Str() == source.TargetRevision().Str()
	})
	if read := t.revisions(); i >= 0 && i < len(read) {
		return read[i]
	}
	return ""
}

// Compared is what Argo CD last compared the cluster with.
func (a *Application) Compared() *Target {
	sync := &a.Status.Sync
	target := new(Target)
	_ = json.Unmarshal([]byte(sync.ComparedTo), target) // it may be absent
	if target.Revision = sync.Revision; target.Sources != "" {
		target.Revisions = sync.Revisions
	}
	return target
}

func (o *operation) target() *Target {
	if o.Result == nil {
		return &o.Request.Sync.Target
	}
	return &o.Result.Target
}

// tasks leaves out those of a sync that Argo CD itself could not make, which still lists the ones of the sync before.
func (o *operation) tasks() []task {
	if o.Result == nil || o.Phase == "Error" {
		return nil
	}
	return o.Result.Tasks
}

func (o *operation) runs() bool { return o.Phase == "Running" || o.Phase == "Terminating" }

func (o *operation) failed() bool {
	return (o.Phase == "Failed" || o.Phase == "Error") && !o.Request.Sync.DryRun
}

// appliedAll reports whether the sync applied objects, and none was refused. If it failed, that came afterwards.
func (o *operation) appliedAll() bool {
	has := func(status string) bool {
		return slices.ContainsFunc(o.tasks(), func(t task) bool { return t.Hook == "" && t.Status == status })
	}
	return has("Synced") && !has("SyncFailed")
}

var (
	// outage matches what Argo CD reports of a cluster, a webhook or a repo that does not answer.
	outage = regexp.MustCompile(`(?i)dial tcp|connection (refused|reset|lost)|i/o timeout|no such host|handshake|` +
		`x509|deadline exceeded|\bEOF\b|unable to handle the request|unavailable|etcdserver|failed calling webhook|` +
		`too many requests|unauthorized|provide credentials|failed to discover|timed out|unable to access|` +
		`could not (resolve|read from remote)|failed to connect`)
	// refusal matches what a cluster answers to an object that it will not take.
	refusal = regexp.MustCompile(`(?i)invalid|denied|forbidden|not found|could not find|immutable|cannot be handled|` +
		`error validating|unknown field|not declared in schema|typed patch|too long|required value|not permitted`)
	// toolFailure matches an error of Helm, Kustomize, Jsonnet or the YAML parser, which had the files at hand.
	toolFailure = regexp.MustCompile("`(helm template|kustomize (build|edit)) |" +
		"(?i:failed to (unmarshal|evaluate jsonnet))|app path does not exist|Object 'Kind' is missing")
)

// ownFailure words what the cluster made of the sync, if that is evidence against what was synced, and is else "".
// Argo CD ends a sync with Error for troubles of its own, such as two sources that resolve to different commits.
func (o *operation) ownFailure() (failure string) {
	if o.Phase != "Failed" || strings.HasPrefix(o.Message, "Operation terminated") {
		return ""
	}
	for _, t := range o.tasks() {
		refused := t.Status == "SyncFailed"
		switch {
		case t.Phase == "Error", refused && outage.MatchString(t.Message):
			return ""
		case refused && refusal.MatchString(t.Message), !refused && t.Phase == "Failed":
			failure = cmp.Or(failure, t.describe())
		}
	}
	return failure
}

// whyFailed adds the first task that failed, where the sync's own message does not quote it.
func (o *operation) whyFailed() string {
	for _, t := range o.tasks() {
		if (t.Status == "SyncFailed" || t.Phase == "Failed" || t.Phase == "Error") &&
			!strings.Contains(o.Message, t.Message) {
			return joined(o.Message, t.describe())
		}
	}
	return o.Message
}

func (t task) describe() string {
	what := string(t.Kind) + " " + t.Name
	if t.Hook != "" {
		what = "the " + t.Hook + " hook " + what
	}
	return joined(what, t.Message)
}

// wasTargetOf reports whether a sync was of the wanted release: of its sources, at commits that have its files.
// One that leaves this open counts, with the doubt as an error.
func (w Wanted) wasTargetOf(target *Target) (is bool, doubt error) {
	if !sameSources(w.Spec(), target) {
		return false, nil
	}
	stale, doubt := w.staleRevision(target.Revision, target.Revisions, true)
	return stale == "", doubt
}

// record is a sync of the whole Application that succeeded.
type record struct {
	Target
	ID         int       `json:"id"`
	StartedAt  time.Time `json:"deployStartedAt"`
	FinishedAt time.Time `json:"deployedAt"`
}

// records are oldest first. Argo CD keeps ten, unless revisionHistoryLimit says otherwise.
func (a *Application) records() (history []record) {
	_ = json.Unmarshal([]byte(a.Status.History), &history) // it may be absent
	return history
}

// Deployment is the first sync of what an Application runs now.
type Deployment struct {
	// StartedAt is zero if there was none, and FinishedAt also while it runs.
	StartedAt, FinishedAt time.Time
	// MayBeOlder says that the history is too short to show that there was none before.
	MayBeOlder bool
	// Inherited is that sync if it was of other files, which gave the same objects, apart from hooks.
	Inherited *Target
}

// Deployment finds the earliest of the last syncs that had the wanted release, since a self-heal may add more.
// alike, unless nil, tells whether a sync of other files gave the same objects all the same.
func (w Wanted) Deployment(app *Application, alike func(*Target) bool) (d Deployment) {
	if app == nil {
		return d
	}
	isOurs := func(t *Target) bool { is, doubt := w.wasTargetOf(t); return is && doubt == nil }
	history, last := app.records(), &app.Status.LastSync
	first := len(history)
	switch {
	case first > 0 && isOurs(&history[first-1].Target):
	case last.Phase != "" && !last.Request.Sync.DryRun && len(last.Request.Sync.Resources) == 0 && w.mayHaveRun(last):
		// The history has only syncs that succeeded, and none at all under a limit of zero.
		return Deployment{StartedAt: cmp.Or(last.StartedAt, last.FinishedAt), FinishedAt: last.FinishedAt,
			MayBeOlder: last.Phase == "Succeeded" && w.Spec().RevisionHistoryLimit() != nil}
	case first > 0 && app.Status.Sync.Status == "Synced" && w.isCompared(app):
		d.Inherited = &history[first-1].Target
	default:
		return d
	}
	for first--; first > 0; first-- {
		if before := &history[first-1].Target; !isOurs(before) && (alike == nil || !alike(before)) {
			break
		}
	}
	d.StartedAt, d.FinishedAt = cmp.Or(history[first].StartedAt, history[first].FinishedAt), history[first].FinishedAt
	d.MayBeOlder = first == 0 && history[0].ID > 0
	return d
}

// mayHaveRun reports whether the last sync was of the wanted release, and reached the cluster.
func (w Wanted) mayHaveRun(last *operation) bool {
	reached := last.Phase == "Succeeded" || last.ownFailure() != "" ||
		slices.ContainsFunc(last.tasks(), func(t task) bool { return t.Status == "Synced" || t.Phase == "Running" })
	if !reached {
		return false
	}
	is, _ := w.wasTargetOf(last.target())
	return is
}

func (w Wanted) isCompared(app *Application) bool {
	_, passed := w.judgeComparison(app)
	return passed
}

// RanHooks reports whether the last sync had any.
func (a *Application) RanHooks() bool {
	return slices.ContainsFunc(a.Status.LastSync.tasks(), func(t task) bool { return t.Hook != "" })
}
