package observe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Report is one look. It is also the JSON of the commands status and wait.
type Report struct {
	// Cells are sorted by app, stage and cluster.
	Cells []*Cell `json:"applications"`
	// Notes say why Argo CD may lack what the checkout has.
	Notes []string `json:"notes,omitempty"`

	result *expand.Result
	// sources counts those that were asked, and faults has the reason of each that gave no answer.
	sources int
	faults  []*live.OutOfReach
	// hopeless is the fault of a source that will not answer.
	hopeless error
	runWell  map[appOnCluster]bool
}

// Cell is one Application.
type Cell struct {
	Name    string     `json:"name"`
	App     string     `json:"app"`
	Cluster string     `json:"cluster"`
	Stage   string     `json:"stage,omitempty"`
	Zone    string     `json:"zone,omitempty"`
	State   live.State `json:"state"`
	Reason  string     `json:"reason"`
	// HealthySince is where a soak counts from.
	HealthySince time.Time `json:"healthySince,omitzero"`
	Link         string    `json:"url,omitempty"`

	object expand.Object
	// unread stands for the placement of an Application whose repo could not be expanded.
	unread     *expand.Placement
	assessment live.Assessment
	argo       *argoCD
	live       *live.Application
	parents    []*parent
	now        time.Time

	// The rest is found only by a thorough look.
	deployment    live.Deployment
	imageOverride string
	unrenderable  bool
	givenAt       time.Time
}

func newCell(object expand.Object, fleet *config.Fleet) *Cell {
	p := object.Placement
	return &Cell{Name: object.Name, App: p.App, Cluster: p.Cluster, Stage: fleet.StageNameOf(p.Cluster),
		Zone: object.Zone, object: object}
}

// set takes an assessment, whose reason may quote whatever a tool printed to Argo CD.
func (c *Cell) set(assessment live.Assessment) {
	const longestReason = 600
	line := strings.Join(strings.Fields(repourl.Redact(assessment.Reason)), " ")
	c.assessment, c.State, c.Reason = assessment, assessment.State, text.Printable(text.CutMiddle(line, longestReason))
	if c.HealthySince = (time.Time{}); c.State == live.Healthy {
		c.HealthySince = slices.MaxFunc([]time.Time{assessment.Since, c.live.Status.LastSync.FinishedAt}, time.Time.Compare)
	}
}

// Assessment is the whole of the judgement.
func (c *Cell) Assessment() live.Assessment { return c.assessment }

// Live is the Application as Argo CD has it, or nil.
func (c *Cell) Live() *live.Application { return c.live }

// Placement is nil for an orphan.
func (c *Cell) Placement() *expand.Placement { return c.object.Placement }

func (r *Report) add(v *view) {
	r.Cells, r.sources = slices.Concat(r.Cells, v.cells, v.orphans), r.sources+1
	if len(v.others) > 0 {
		r.noteOthers(v)
	}
	if v.fault != nil {
		r.faults = append(r.faults, v.fault)
	}
	if v.isHopeless(v.fault, time.Now()) {
		r.hopeless = v.fault
	}
}

// isHopeless takes the fault of each look, or nil. A server that has answered may refuse for a moment as it restarts.
func (a *argoCD) isHopeless(fault *live.OutOfReach, now time.Time) bool {
	const restart = 30 * time.Second
	if fault == nil || !fault.Lasting {
		a.refusingSince = time.Time{}
		return false
	}
	a.refusingSince = cmp.Or(a.refusingSince, now)
	return !a.answered || now.Sub(a.refusingSince) >= restart
}

func (r *Report) sort() {
	stages := map[string]int{}
	for i, stage := range r.result.Fleet.Stages {
		stages[stage.Name] = i - len(r.result.Fleet.Stages) // before the clusters in none
	}
	slices.SortFunc(r.Cells, func(a, b *Cell) int {
		return cmp.Or(cmp.Compare(a.App, b.App), cmp.Compare(stages[a.Stage], stages[b.Stage]),
			cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Zone, b.Zone))
	})
}

// AllHealthy is false also if an Argo CD gave no answer.
func (r *Report) AllHealthy() bool {
	return len(r.faults) == 0 && !slices.ContainsFunc(r.Cells, func(c *Cell) bool { return c.State != live.Healthy })
}

// AnyBad reports whether an Application is degraded or failed.
func (r *Report) AnyBad() bool {
	return slices.ContainsFunc(r.Cells, func(c *Cell) bool { return c.State.IsBad() })
}

// Blind is the reason why no Argo CD at all was read, or nil.
func (r *Report) Blind() error {
	if len(r.faults) == 0 || len(r.faults) < r.sources {
		return nil
	}
	return r.faults[0]
}

// Hopeless is the reason why waiting is of no use, such as a refused token, or nil.
func (r *Report) Hopeless() error { return r.hopeless }

// Count is the number of Applications in a state.
type Count struct {
	State live.State
	N     int
}

// Counts has the states that occur, the gravest first.
func (r *Report) Counts() (counts []Count) {
	tally := map[live.State]int{}
	for _, c := range r.Cells {
		tally[c.State]++
	}
	for _, state := range live.States {
		if tally[state] > 0 {
			counts = append(counts, Count{state, tally[state]})
		}
	}
	return counts
}

// Summary is the counts in a line.
func (r *Report) Summary() string {
	var parts []string
	for _, count := range r.Counts() {
		parts = append(parts, fmt.Sprint(count.N, " ", count.State))
	}
	return cmp.Or(strings.Join(parts, ", "), "no Applications")
}
