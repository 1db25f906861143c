package live

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Application is what Argo CD holds of one, as far as its state depends on it.
type Application struct {
	Metadata Metadata `json:"metadata"`
	RawSpec  specText `json:"spec"`
	// Operation is a sync that has been asked for, or runs.
	Operation *struct{} `json:"operation"`
	Status    status    `json:"status"`
}

// Metadata is that of an Application or an ApplicationSet.
type Metadata struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace"`
	Labels      map[string]string `json:"labels"`
	Annotations struct {
		TrackingID string `json:"argocd.argoproj.io/tracking-id"`
		Refresh    string `json:"argocd.argoproj.io/refresh"`
		File       string `json:"argocd-fanout/file"`
	} `json:"annotations"`
	Owners []struct {
		Kind Kind   `json:"kind"`
		Name string `json:"name"`
	} `json:"ownerReferences"`
	DeletedAt  time.Time `json:"deletionTimestamp"`
	Finalizers []string  `json:"finalizers"`
}

type status struct {
	Sync struct {
		Status     string   `json:"status"`
		ComparedTo specText `json:"comparedTo"`
		Revision   string   `json:"revision"`
		Revisions  []string `json:"revisions"`
	} `json:"sync"`
	Health       health      `json:"health"`
	HealthSource string      `json:"resourceHealthSource"`
	Conditions   []condition `json:"conditions"`
	Resources    []resource  `json:"resources"`
	ReconciledAt time.Time   `json:"reconciledAt"`
	LastSync     operation   `json:"operationState"`
	History      specText    `json:"history"`
}

type health struct {
	Status  string    `json:"status"`
	Message string    `json:"message"`
	Since   time.Time `json:"lastTransitionTime"`
}

type condition struct {
	Type    string    `json:"type"`
	Status  string    `json:"status"`
	Message string    `json:"message"`
	Since   time.Time `json:"lastTransitionTime"`
}

type resource struct {
	Kind            Kind    `json:"kind"`
	Namespace       string  `json:"namespace"`
	Name            string  `json:"name"`
	Status          string  `json:"status"`
	Health          *health `json:"health"`
	Hook            bool    `json:"hook"`
	RequiresPruning bool    `json:"requiresPruning"`
}

// specText is a spec or a part of one. It stays text until it is judged, since a tree takes several times the memory.
type specText string

func (t *specText) UnmarshalJSON(data []byte) error {
	value := jsontext.Value(slices.Clone(data))
	err := value.Compact()
	*t = specText(value)
	return err
}

func (t specText) node() *jsondoc.Node {
	n, _ := jsondoc.FromJSON([]byte(t)) // it was valid, or is absent
	return n.Get()
}

// ParseApplication reads an Application as either API gives it.
func ParseApplication(data []byte) (*Application, error) {
	app := new(Application)
	err := json.Unmarshal(data, app)
	app.Status.Resources = slices.Clone(slices.DeleteFunc(app.Status.Resources, resource.explainsNothing))
	if last := &app.Status.LastSync; last.Phase == "Succeeded" && last.Result != nil {
		last.Result.Tasks = slices.Clone(slices.DeleteFunc(last.Result.Tasks, func(t task) bool {
			return t.Hook == ""
		}))
	}
	return app, err
}

func (r resource) explainsNothing() bool {
	return r.Status == "Synced" && r.Kind != Applications && !r.isWorkload() &&
		(r.Health == nil || r.Health.Status == "Healthy")
}

func (r resource) isWorkload() bool {
	return slices.Contains([]Kind{"Deployment", "StatefulSet", "DaemonSet", "Job", "Rollout"}, r.Kind)
}

// Spec is the Application's spec.
func (a *Application) Spec() *argo.Spec { return (*argo.Spec)(a.RawSpec.node()) }

// Root is the name of the Application that applied this one, by either way of tracking, or "".
func (a *Application) Root() string {
	tracker, _, _ := strings.Cut(a.Metadata.Annotations.TrackingID, ":")
	for _, label := range []string{"argocd.argoproj.io/instance", "app.kubernetes.io/instance"} {
		if tracker == "" {
			tracker = a.Metadata.Labels[label]
		}
	}
	return tracker[strings.IndexByte(tracker, '_')+1:] // one outside Argo CD's namespace is "namespace_name"
}

// Set is the name of the ApplicationSet that owns the Application, or "".
func (a *Application) Set() string {
	for _, owner := range a.Metadata.Owners {
		if owner.Kind == ApplicationSets {
			return owner.Name
		}
	}
	return ""
}

// Children gives the Applications that a root prints or still tracks, and for each whether it is in sync.
func (a *Application) Children() map[string]bool {
	children := map[string]bool{}
	for _, r := range a.Status.Resources {
		if r.Kind == Applications {
			children[r.Name] = r.Status == "Synced"
		}
	}
	return children
}

// Fault is the error that keeps a root from applying what git holds, or "", and since when it has stood.
func (a *Application) Fault() (string, time.Time) {
	if c := a.errorCondition(); c != nil {
		return c.Message, c.Since
	}
	if last := a.Status.LastSync; last.failed() && a.Status.Sync.Status != "Synced" {
		return last.Message, last.FinishedAt
	}
	return "", time.Time{}
}

// AwaitedChild names the child whose health a root's sync waits for, or "", and says since when that sync has run.
func (a *Application) AwaitedChild() (string, time.Time) {
	last := &a.Status.LastSync
	for _, t := range last.tasks() {
		if last.runs() && t.Kind == Applications && t.Phase == "Running" && strings.Contains(last.Message, "/"+t.Name) {
			return t.Name, last.StartedAt
		}
	}
	return "", time.Time{}
}

// IsWell reports whether Argo CD calls it Synced and Healthy, with no sync under way and no error.
func (a *Application) IsWell() bool {
	s := &a.Status
	return s.Sync.Status == "Synced" && s.Health.Status == "Healthy" && a.Operation == nil && !s.LastSync.runs() &&
		a.errorCondition() == nil
}

// Says is its sync status and its health, in Argo CD's words.
func (a *Application) Says() string {
	return cmp.Or(a.Status.Sync.Status, "Unknown") + " and " + cmp.Or(a.Status.Health.Status, "Unknown")
}

// SyncsByItself reports whether its sync is automated.
func (a *Application) SyncsByItself() bool {
	automated := a.Spec().SyncPolicy().Automated()
	return automated != nil && !automated.Enabled().IsFalse()
}

// Cascades reports whether its deletion would take its workloads with it.
func (a *Application) Cascades() bool {
	return a.Metadata.DeletedAt.IsZero() &&
		slices.ContainsFunc(a.Metadata.Finalizers, func(f string) bool { return strings.HasPrefix(f, names.CascadeFinalizer) })
}

// HidesResourceHealth reports whether the health of each resource is missing from a list, as from Argo CD 3.0 on.
func (a *Application) HidesResourceHealth() bool { return a.Status.HealthSource == "appTree" }

// errorCondition finds an error of one of the types, or of any type if none is given.
func (a *Application) errorCondition(types ...string) *condition {
	for i, c := range a.Status.Conditions {
		if strings.HasSuffix(c.Type, "Error") && (len(types) == 0 || slices.Contains(types, c.Type)) {
			return &a.Status.Conditions[i]
		}
	}
	return nil
}

// Set is an ApplicationSet.
type Set struct {
	Metadata Metadata `json:"metadata"`
	Spec     struct {
		Generators specText `json:"generators"`
	} `json:"spec"`
	Status struct {
		Conditions []condition `json:"conditions"`
	} `json:"status"`
}

// Fault is the error that keeps the set from updating its Applications, or "".
func (s *Set) Fault() string {
	for _, c := range s.Status.Conditions {
		if c.Type == "ErrorOccurred" && c.Status == "True" {
			return c.Message
		}
	}
	return ""
}

// Mentions reports whether a text among the set's generators passes a test.
func (s *Set) Mentions(test func(text string) bool) bool {
	var search func(n *jsondoc.Node) bool
	search = func(n *jsondoc.Node) bool {
		return n.Is(jsondoc.String) && test(n.Text) || slices.ContainsFunc(n.Items(), search)
	}
	return search(s.Spec.Generators.node())
}
