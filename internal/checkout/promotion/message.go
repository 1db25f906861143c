package promotion

import (
	"fmt"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/history"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
)

// The bounds of a commit's message. Its trailers name every cluster.
const (
	namesInSubject = 4
	namesInBody    = 20
)

// Message is that of the plan's commit. Ask for it before Carry. more are further trailers, as in "Soak: waived".
func (p *Planned) Message(more ...string) string {
	w, step := p.Way, p.Plan.Step
	app := w.App().Name
	switch {
	case step == nil:
		return message(p.noteSubject(), nil, append([]string{history.AppTrailer + app}, more...))
	case step.IsRollback():
		return message(fmt.Sprintf("Roll back %s %s on %s", app, step.Release, text.Some(step.To, namesInSubject)),
			[]string{step.Cause + ", so the release is rejected."},
			append(append(trailers(app, step), history.RolledBackTrailer+step.Cause), more...))
	}
	return w.promotionMessage(step, w.Summarize(step.Release, step.To), more...)
}

func (p *Planned) noteSubject() string {
	switch app, plan := p.Way.App().Name, p.Plan; {
	case len(plan.Starts) > 0:
		return fmt.Sprintf("Start %s on %s", app, text.Some(plan.Starts, namesInSubject))
	case len(plan.LetsGo) > 0:
		return fmt.Sprintf("Let %s follow its files again on %s", app, text.Some(plan.LetsGo, namesInSubject))
	default:
		return fmt.Sprintf("Note that %s %s has passed %s", app, plan.Passes[0].Release, plan.Passes[0].Stage)
	}
}

func (w *Way) promotionMessage(step *release.Step, summary releases.Summary, more ...string) string {
	var body []string
	if len(summary.Commits) > 0 {
		body = append(body, "Commits")
	}
	for _, commit := range summary.Commits {
		body = append(body, fmt.Sprintf("  %s %s (%s)", versions.Short(commit.ID), commit.Subject, commit.Author))
	}
	for _, part := range []struct {
		title string
		names []string
	}{{"Keys", summary.Keys}, {"Files", summary.Files}} {
		if len(part.names) > 0 {
			body = append(body, part.title, "  "+text.Some(part.names, namesInBody))
		}
	}
	lines := trailers(w.App().Name, step)
	for _, author := range summary.Authors {
		lines = append(lines, history.ChangedByTrailer+author)
	}
	if len(step.HealthyOn) > 0 {
		lines = append(lines, "Healthy-on: "+strings.Join(step.HealthyOn, ", "))
	}
	return message(fmt.Sprintf("Promote %s %s to %s", w.App().Name, step.Release, text.Some(step.To, namesInSubject)),
		body, append(lines, more...))
}

func trailers(app string, step *release.Step) []string {
	lines := []string{history.AppTrailer + app, "Release: " + step.Release.ID}
	if step.Stage != "" {
		lines = append(lines, "Stage: "+step.Stage)
	}
	return append(lines, "Clusters: "+strings.Join(step.To, ", "))
}

// message keeps each line one line, so that no name or subject can add a trailer.
func message(subject string, body, trailers []string) string {
	paragraphs := []string{text.Printable(subject)}
	for _, lines := range [][]string{body, trailers} {
		for i, line := range lines {
			lines[i] = text.Printable(line)
		}
		if len(lines) > 0 {
			paragraphs = append(paragraphs, strings.Join(lines, "\n"))
		}
	}
	return strings.Join(paragraphs, "\n\n")
}
