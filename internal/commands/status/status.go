// Package status shows what runs where, how far each release has come and what it waits for: once, or as a server.
// It changes nothing in git or in Argo CD.
package status

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/grid"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// Status is one reading. It is also the JSON of the command, and all that the page shows.
type Status struct {
	Applications []Application `json:"applications"`
	Notes        []string      `json:"notes,omitempty"`
	// Apps are those that run in a stage, or depend on another.
	Apps     []*App        `json:"apps"`
	Clusters []grid.Column `json:"clusters"`
	Sources  []Source      `json:"sources"`
	// CommitPages has the start of a commit's link for the config repo under "", and for each listed repo by its URL.
	CommitPages map[string]string `json:"commitPages"`
	ReadAt      time.Time         `json:"readAt"`

	// Report is the look that it is made from. A server drops it, since it holds all that Argo CD said.
	Report *observe.Report `json:"-"`
}

// Application is a cell of the report, with what the files say of it.
type Application struct {
	observe.Cell
	File string `json:"file,omitempty"`
	Item string `json:"item,omitempty"`
	Team string `json:"team,omitempty"`
	// Version is as list shows it, and Release the id of the release that it is to run.
	Version string `json:"version,omitempty"`
	Release string `json:"release,omitempty"`
}

// Source is one of the things that a reading is made from.
type Source struct {
	Name string `json:"name"`
	// ReadAt is when it last had no fault. It is zero if that has never been so.
	ReadAt time.Time `json:"readAt,omitzero"`
	Fault  string    `json:"fault,omitempty"`
}

// The sources. Only a server has the last two, of which the second fails when no reading ends.
const (
	fromArgoCD  = "argocd"
	fromFiles   = "files"
	fromGit     = "git"
	fromReading = "reading"
)

func newStatus(report *observe.Report, fleet *config.Fleet, repoURL string) *Status {
	s := &Status{Applications: make([]Application, len(report.Cells)), Notes: report.Notes, Apps: []*App{},
		Clusters: []grid.Column{}, CommitPages: map[string]string{"": repourl.CommitPages(repoURL)},
		ReadAt: time.Now().UTC(), Report: report}
	zones := map[string]string{}
	for i, c := range report.Cells {
		a := &s.Applications[i]
		a.Cell = observe.Cell{Name: c.Name, App: c.App, Cluster: c.Cluster, Stage: c.Stage, Zone: c.Zone, State: c.State,
			Reason: c.Reason, HealthySince: c.HealthySince, Link: c.Link}
		if p := c.Shown(); p != nil {
			a.File, a.Item, a.Team, zones[c.Cluster] = p.File, p.Item, p.Team, c.Zone
			a.Version = grid.Cell{Enabled: true, Paused: p.Paused, Frozen: p.Frozen, ChartRevision: p.ChartRevision,
				ValuesRevision: p.ValuesRevision, Images: p.Images}.Text()
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(zones), fleet.CompareClusters) {
		s.Clusters = append(s.Clusters, grid.Column{Name: name, Stage: fleet.StageNameOf(name), Zone: zones[name]})
	}
	s.setSource(fromArgoCD, strings.Join(report.Faults(), "; "))
	return s
}

// setSource takes "" for a source that was read well. It leaves the list of an earlier Status as it is.
func (s *Status) setSource(name, fault string) {
	source := Source{Name: name, Fault: oneLine(fault)}
	if fault == "" {
		source.ReadAt = s.ReadAt
	}
	s.Sources = slices.Clone(s.Sources)
	if i := s.indexOfSource(name); i < 0 {
		s.Sources = append(s.Sources, source)
	} else {
		s.Sources[i] = source
	}
}

func (s *Status) indexOfSource(name string) int {
	return slices.IndexFunc(s.Sources, func(source Source) bool { return source.Name == name })
}

// dateFaults gives each source with a fault the time at which an earlier reading last had it without.
func (s *Status) dateFaults(earlier *Status) {
	for i, source := range s.Sources {
		if j := earlier.indexOfSource(source.Name); j >= 0 && source.Fault != "" {
			s.Sources[i].ReadAt = earlier.Sources[j].ReadAt
		}
	}
}

// doubted is the status once a source has failed without which nothing can be called healthy.
func (s Status) doubted(source, fault string) *Status {
	before := s
	s.setSource(source, fault)
	s.dateFaults(&before)
	s.Applications = slices.Clone(s.Applications)
	for i := range s.Applications {
		if a := &s.Applications[i]; a.State == live.Healthy {
			a.State, a.Reason, a.HealthySince = live.Unknown, "it was healthy by a view that is out of date", time.Time{}
		}
	}
	return &s
}

// oneLine is for words from git, Argo CD or Prometheus.
func oneLine(words string) string {
	const longest = 600
	return text.Printable(text.CutMiddle(strings.Join(strings.Fields(repourl.Redact(words)), " "), longest))
}
