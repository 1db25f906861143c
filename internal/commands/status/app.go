package status

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/gate"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
)

// App is one app file on its way through the stages, as a rollout would find it now.
type App struct {
	Name string `json:"app"`
	File string `json:"file"`
	Team string `json:"team,omitempty"`
	// Repo is the URL of a listed repo.
	Repo   string  `json:"repo,omitempty"`
	Stages []Stage `json:"stages"`
	// Next is what a rollout would write now, if anything.
	Next *Step `json:"next,omitempty"`
	// Waits go from the first stage to the last.
	Waits []Wait `json:"waits"`
	// Error says why its releases cannot be read.
	Error string `json:"error,omitempty"`
}

// Stage has its releases newest first. Held are the clusters that have none.
type Stage struct {
	Name     string   `json:"name"`
	Manual   bool     `json:"manual,omitempty"`
	Releases []Placed `json:"releases"`
	Held     []string `json:"held,omitempty"`
}

// Release names one. Commit is "" for files that are not pushed.
type Release struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Commit string `json:"commit,omitempty"`
}

// Placed is a release in some clusters of a stage.
type Placed struct {
	Release
	Clusters []string `json:"clusters"`
	// Since is its first deployment there, and AgeSeconds how long ago that was by Argo CD's clock.
	Since      time.Time `json:"since,omitzero"`
	AgeSeconds int       `json:"ageSeconds,omitempty"`
}

// Step is one write of a rollout.
type Step struct {
	// Action is promote, start (its dependencies are healthy) or follow (its files are mended after a rollback).
	Action   string            `json:"action"`
	Stage    string            `json:"stage,omitempty"`
	Clusters []string          `json:"clusters"`
	Release  *Release          `json:"release,omitempty"`
	Brings   *releases.Summary `json:"brings,omitempty"`
}

// Wait is why some clusters do not get a release, or have not passed it.
type Wait struct {
	For      release.Obstacle `json:"for"`
	Stage    string           `json:"stage,omitempty"`
	Clusters []string         `json:"clusters"`
	Release  *Release         `json:"release,omitempty"`
	// Reason leaves out what the Applications' own reasons say.
	Reason      string `json:"reason,omitempty"`
	SecondsLeft int    `json:"secondsLeft,omitempty"`
	Stuck       bool   `json:"stuck,omitempty"`
	// Command gives the approval, and Brings is what that would let in.
	Command string            `json:"command,omitempty"`
	Brings  *releases.Summary `json:"brings,omitempty"`
}

func newApp(d *gate.Decision) *App {
	app := &App{Name: d.App.Name, File: d.App.File, Stages: []Stage{}, Waits: []Wait{}}
	if len(d.Judged) > 0 {
		app.Team = d.Judged[0].Placement().Team
	}
	if d.Err != nil {
		app.Error = oneLine(d.Err.Error())
		return app
	}
	for _, stage := range d.Way.Stages {
		app.Stages = append(app.Stages, newStage(d, stage))
	}
	for _, wait := range slices.Backward(d.Plan.Waits) {
		app.Waits = append(app.Waits, newWait(d, wait))
	}
	switch step := d.Plan.Step; {
	case step != nil:
		app.Next = &Step{"promote", step.Stage, step.To, named(step.Release), new(d.Way.Summarize(step.Release, step.To))}
	case len(d.Plan.Starts) > 0:
		app.Next = &Step{Action: "start", Clusters: d.Plan.Starts}
	case len(d.Plan.LetsGo) > 0:
		app.Next = &Step{Action: "follow", Clusters: d.Plan.LetsGo}
	}
	return app
}

func named(r *release.Release) *Release {
	if r == nil {
		return nil
	}
	return &Release{r.ID, cmp.Or(r.Title, versions.Short(r.Commit), r.String()), r.Commit}
}

func newStage(d *gate.Decision, stage release.Stage) Stage {
	having := func(r *release.Release) []string {
		return release.Names(release.Those(stage.Clusters, func(c *release.Cluster) bool { return c.Has == r }))
	}
	s := Stage{Name: stage.Name, Manual: stage.Manual, Releases: []Placed{}, Held: having(nil)}
	for _, r := range slices.Backward(d.Way.Lock.Releases) {
		placed := Placed{Release: *named(r), Clusters: having(r)}
		if len(placed.Clusters) == 0 {
			continue
		}
		for _, j := range d.On(placed.Clusters) {
			e := j.Evidence()
			since := cmp.Or(e.DeployedAt, j.HealthySince, e.GivenAt)
			if !since.IsZero() && (placed.Since.IsZero() || since.Before(placed.Since)) {
				placed.Since, placed.AgeSeconds = since.UTC(), seconds(j.Now().Sub(since))
			}
		}
		s.Releases = append(s.Releases, placed)
	}
	return s
}

func newWait(d *gate.Decision, w release.Wait) Wait {
	wait := Wait{For: w.For, Stage: w.Stage, Clusters: w.Clusters, Release: named(w.Release),
		SecondsLeft: seconds(w.Verdict.Left), Stuck: w.Verdict.Stuck}
	if w.For == release.NeedsApproval {
		wait.Command, wait.Brings = d.Way.ApproveCommand(w.Stage, w.Release), new(d.Way.Summarize(w.Release, w.Clusters))
		return wait
	}
	reason := w.Reason
	for _, j := range d.On(w.Clusters) {
		if said := strings.TrimSpace(observe.Reasons([]*observe.Cell{j.Cell})); said != "" {
			reason = strings.Replace(reason, said, "", 1)
		}
	}
	var lines []string
	for line := range strings.Lines(reason) {
		if line = strings.Trim(line, "; \n"); line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	wait.Reason = oneLine(strings.Join(lines, "; "))
	return wait
}

func seconds(d time.Duration) int { return int(max(0, d.Round(time.Second).Seconds())) }

// releaseOn is the id of a cluster's release, or "".
func (a *App) releaseOn(cluster string) string {
	for _, stage := range a.Stages {
		for _, placed := range stage.Releases {
			if slices.Contains(placed.Clusters, cluster) {
				return placed.ID
			}
		}
	}
	return ""
}
