package status

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

const clustersNamed = 4

// Text is the status for a terminal of this width.
func (s *Status) Text(width int) string {
	var ways strings.Builder
	for _, app := range s.Apps {
		ways.WriteString(strings.Join(app.lines(true), "\n  ") + "\n")
	}
	return s.Report.Text(width, ways.String())
}

// Markdown is the status for a job's summary or a pull request.
func (s *Status) Markdown() string {
	var ways strings.Builder
	for _, app := range s.Apps {
		for i, line := range app.lines(true) {
			fmt.Fprintf(&ways, "%s- %s\n", strings.Repeat("  ", min(i, 1)), text.EscapeMarkdown(line))
		}
	}
	return strings.TrimRight(s.Report.Markdown()+"\n"+ways.String(), "\n") + "\n"
}

// Changes has a line for all that is not as in an earlier status. Time that merely passes is no change.
func (s *Status) Changes(earlier *Status) string {
	before := map[string][]string{}
	for _, app := range earlier.Apps {
		before[app.File] = app.lines(false)
	}
	changes := s.Report.Changes(earlier.Report)
	for _, app := range s.Apps {
		for i, line := range app.lines(false) {
			if slices.Contains(before[app.File], line) {
				continue
			} else if i > 0 {
				line = app.Name + ": " + line
			}
			changes += line + "\n"
		}
	}
	return changes
}

// lines has the app's stages, and then a line for its next step and for each wait.
func (a *App) lines(withTimeLeft bool) []string {
	lines := []string{a.Name + ": " + a.way()}
	for _, w := range a.Waits {
		lines = append(lines, w.line(withTimeLeft))
	}
	if step := a.Next; step != nil && step.Release != nil {
		lines = append(lines, fmt.Sprintf("next: promote %s [%s] to %s",
			step.Release.Title, step.Release.ID, text.Some(step.Clusters, clustersNamed)))
	} else if step != nil {
		lines = append(lines, fmt.Sprintf("next: %s on %s", step.Action, text.Some(step.Clusters, clustersNamed)))
	}
	for i, line := range lines {
		lines[i] = text.Printable(line)
	}
	return lines
}

// way names each release once, with the stages that have it, or the clusters where a stage is divided.
func (a *App) way() string {
	if a.Error != "" {
		return "its releases cannot be read: " + a.Error
	}
	var order []string
	places := map[string][]string{}
	for _, stage := range a.Stages {
		add := func(what string, clusters []string) {
			place := stage.Name
			if len(stage.Releases)+min(len(stage.Held), 1) > 1 {
				place += " (" + text.Some(clusters, clustersNamed) + ")"
			}
			if places[what] = append(places[what], place); len(places[what]) == 1 {
				order = append(order, what)
			}
		}
		for _, placed := range stage.Releases {
			add(fmt.Sprintf("%s [%s]", placed.Title, placed.ID), placed.Clusters)
		}
		if len(stage.Held) > 0 {
			add("no release", stage.Held)
		}
	}
	if order == nil {
		return "in no stage"
	}
	for i, what := range order {
		order[i] = what + " in " + strings.Join(places[what], ", ")
	}
	return strings.Join(order, " → ")
}

func (w Wait) line(withTimeLeft bool) string {
	line := string(w.For) + " on " + text.Some(w.Clusters, clustersNamed)
	switch {
	case w.Stuck:
		line = "STUCK on " + text.Some(w.Clusters, clustersNamed)
	case w.For == release.NeedsApproval:
		return fmt.Sprintf("%s waits for approval: %s", w.Release.Title, w.Command)
	case w.For == release.Health:
		line = "waits for " + line
	}
	if w.SecondsLeft > 0 && withTimeLeft {
		line += ", " + verdict.Span(time.Duration(w.SecondsLeft)*time.Second) + " left"
	}
	return strings.TrimSuffix(line+": "+w.Reason, ": ")
}

// Watch reads until ctx ends, and shows each reading with the one before it, or nil. It expands the files each time,
// so that it follows edits and pulls, and keeps the last result that worked while they are broken.
func (r *Reader) Watch(ctx context.Context, result *expand.Result, show func(now, before *Status)) error {
	const pause = 2 * time.Second
	var last *Status
	for broken := false; ; {
		s, err := r.Read(ctx, result)
		if err != nil {
			return err
		}
		if broken {
			s.Report.Notes = append(s.Report.Notes, "the files have errors now, so this compares with what they gave before")
		}
		show(s, last)
		if last = s; s.Report.Blind() != nil && s.Report.Hopeless() != nil {
			return s.Report.Hopeless()
		}
		if err := r.Gate.Monitor.Pause(ctx, pause); err != nil {
			return err
		}
		r.checkout().Refresh()
		r.checkout().ForgetRevisions()
		again, err := r.Expand(ctx)
		if err != nil {
			return err
		}
		if broken = again.Failed() || again.SetAside.HasErrors(); !broken {
			result = again
		}
	}
}
