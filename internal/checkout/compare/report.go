// Package compare compares two states of a config repo, and says what Argo CD will do about the difference.
package compare

import (
	"encoding/json"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Report is what a change does.
type Report struct {
	// Base is nil unless the earlier state is a commit.
	Base *Base
	// Head is nil unless the later state is a commit.
	Head *Base
	// Notices say how to read the report, such as that the base had no such folder.
	Notices []string
	// WhenPromoted, if set, is what the change will do to the clusters that are locked or held.
	// IsForecast marks that report itself.
	WhenPromoted *Report
	IsForecast   bool
	// UngatedNames is what Ungated gave for the base with the head's locks, if that was asked for.
	UngatedNames []string

	// listed are sorted by app and cluster. The unchanged join them only on demand, since they may be very many.
	listed     []*Change
	unchanged  []Pair[expand.Object]
	base, head *expand.Result
	// unknownRepos are the listed repos that fail at the base alone.
	unknownRepos []string
}

// Base is a commit that a report compares.
type Base struct {
	// Revision is as the user wrote it.
	Revision string `json:"revision"`
	Commit   string `json:"commit"`
	// Unknown says that no usable state was found, so that removals cannot be seen.
	Unknown bool `json:"unknown,omitempty"`
	// Partial says that this checkout lacks some of what changed.
	Partial bool `json:"partial,omitempty"`
}

// Action is what happens to an object.
type Action string

// The actions. Only Applications are renamed.
const (
	Unchanged Action = "unchanged"
	Added     Action = "added"
	Changed   Action = "changed"
	Renamed   Action = "renamed"
	Removed   Action = "removed"
)

// Change is one of a root's objects, before and after.
type Change struct {
	Action  Action `json:"action"`
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Zone    string `json:"zone,omitempty"`
	App     string `json:"app,omitempty"`
	Item    string `json:"item,omitempty"`
	Cluster string `json:"cluster,omitempty"`
	File    string `json:"file,omitempty"`

	Fields    []Field    `json:"fields,omitempty"`
	Files     []File     `json:"files,omitempty"`
	Effects   []Effect   `json:"effects,omitempty"`
	Workloads *Workloads `json:"workloads,omitempty"`

	// Before is nil for an added object, and After for a removed one.
	Before *expand.Object `json:"-"`
	After  *expand.Object `json:"-"`
	// stays says that Argo CD keeps the earlier Application, whatever its onRemove.
	stays bool
}

// Field is a setting that differs. One that may hold a secret is Hidden, and has only its name.
type Field struct {
	Name string `json:"name"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Adds and Drops stand in for From and To in a list of strings.
	Adds   []string `json:"adds,omitempty"`
	Drops  []string `json:"drops,omitempty"`
	Hidden bool     `json:"hidden,omitempty"`
}

// File is a file of the config repo that an Application reads, and that differs.
type File struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	// Keys are those that differ in a values file. Their values are never kept.
	Keys []string `json:"keys,omitempty"`
}

// Effect is something that follows from a change, and that the files do not show.
type Effect struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Deletes says that Argo CD will delete workloads, a project or a cluster's credentials.
	Deletes bool `json:"deletes"`
}

// Workloads compares what an Application renders to.
type Workloads struct {
	Resources []Resource `json:"resources"`
	Images    []Image    `json:"images,omitempty"`
	// NotRendered names the parts that Resources does not cover.
	NotRendered []string `json:"notRendered,omitempty"`
	// Error and BaseError say why a side cannot be rendered. Nothing is compared then.
	Error     string `json:"error,omitempty"`
	BaseError string `json:"baseError,omitempty"`
	// Random counts the values that differ from one render to the next, and were not compared.
	Random int `json:"random,omitempty"`
}

// Resource is a rendered object that differs.
type Resource struct {
	Action    Action `json:"action"`
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Replaces is the earlier name of a generated ConfigMap or Secret, whose name follows its content.
	Replaces string `json:"replaces,omitempty"`
	// Fate is set for a removed object.
	Fate Fate `json:"fate,omitempty"`
	// Diff has lines that start with "+", "-" or " ". One that starts with "@@" names the keys above the next line.
	Diff string `json:"diff,omitempty"`
}

// Fate is what becomes of a rendered object that no Application asks for any more.
type Fate string

// The fates.
const (
	Deleted     Fate = "deleted"
	LeftRunning Fate = "left running"
	Unpruned    Fate = "left until pruned"
	// NoLongerRun is for a hook, which Argo CD does not prune.
	NoLongerRun Fate = "no longer run"
)

// Deletes reports whether Argo CD will delete something because of the change.
func (c *Change) Deletes() bool {
	return slices.ContainsFunc(c.Effects, func(e Effect) bool { return e.Deletes }) ||
		c.Workloads != nil && slices.ContainsFunc(c.Workloads.Resources, func(r Resource) bool {
			return r.Fate == Deleted
		})
}

// Failed reports whether the Application no longer renders.
func (c *Change) Failed() bool { return c.Workloads != nil && c.Workloads.Error != "" }

// Changes lists the objects that differ. It is never nil.
func (r *Report) Changes() []*Change {
	changes := []*Change{}
	for _, c := range r.listed {
		if c.Action != Unchanged {
			changes = append(changes, c)
		}
	}
	return changes
}

// Summary counts a report's objects. Deleting and Failed count some of the others again.
type Summary struct {
	Added     int `json:"added"`
	Changed   int `json:"changed"`
	Renamed   int `json:"renamed"`
	Removed   int `json:"removed"`
	Unchanged int `json:"unchanged"`
	Deleting  int `json:"deleting"`
	Failed    int `json:"failed"`
}

// Summary counts the objects.
func (r *Report) Summary() Summary {
	s := Summary{Unchanged: len(r.unchanged)}
	counts := map[Action]*int{Added: &s.Added, Changed: &s.Changed, Renamed: &s.Renamed, Removed: &s.Removed,
		Unchanged: &s.Unchanged}
	for _, c := range r.listed {
		*counts[c.Action]++
		if c.Deletes() {
			s.Deleting++
		}
		if c.Failed() {
			s.Failed++
		}
	}
	return s
}

// MarshalJSON leaves out the objects that do not differ.
func (r *Report) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Base         *Base     `json:"base,omitempty"`
		Head         *Base     `json:"head,omitempty"`
		Notices      []string  `json:"notices,omitempty"`
		Summary      Summary   `json:"summary"`
		Changes      []*Change `json:"changes"`
		WhenPromoted *Report   `json:"whenPromoted,omitempty"`
		Ungated      []string  `json:"ungated,omitempty"`
	}{r.Base, r.Head, r.Notices, r.Summary(), r.Changes(), r.later(), r.UngatedNames})
}
