package rollout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// event is a kind of news. Its text is part of a message's JSON.
type event string

// The first two come with a commit. The others are states, which each later run finds again.
const (
	eventEntered    event = "entered"
	eventRolledBack event = "rolled-back"
	eventApproval   event = "awaits-approval"
	eventStuck      event = "stuck"
	eventFailed     event = "failed"
	eventComplete   event = "complete"
)

func (e event) comesWithCommit() bool { return e == eventEntered || e == eventRolledBack }

// news is one message. Slack shows its Text, and passes over the rest.
type news struct {
	Text     string   `json:"text"`
	Event    event    `json:"event"`
	App      string   `json:"app"`
	File     string   `json:"file"`
	Repo     string   `json:"repo"`
	Team     string   `json:"team,omitempty"`
	Stage    string   `json:"stage"`
	Clusters []string `json:"clusters"`
	Release  string   `json:"release"`
	Title    string   `json:"title"`
	Commit   string   `json:"commit"`
	Authors  []string `json:"authors,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Command  string   `json:"command,omitempty"`
}

const namesInNews = 4

// newsOf is all that a turn may have to tell. It is gathered before the step is written, which changes the way.
func (r *run) newsOf(t *turn) (all []news) {
	add := func(e event, stage string, clusters []string, of *release.Release, format string, args ...any) *news {
		n := news{Event: e, App: t.app.App, File: t.File, Repo: repourl.Redact(r.checkout().Options.RepoURL),
			Stage: stage, Clusters: clusters, Release: of.ID, Title: of.Title, Commit: of.Commit,
			Text: text.Printable(fmt.Sprintf("%s %s ", t.app.App, of) + fmt.Sprintf(format, args...))}
		if len(t.Judged) > 0 {
			n.Team = t.Judged[0].Placement().Team
		}
		all = append(all, n)
		return &all[len(all)-1]
	}
	step := t.Plan.Step
	if step != nil && step.IsRollback() {
		add(eventRolledBack, step.Stage, step.To, step.Release, "has failed in %s, and is rolled back", step.Stage).because(step.Cause)
	} else if step != nil && !t.hasBegun(step) {
		add(eventEntered, step.Stage, step.To, step.Release, "enters %s, on %s", step.Stage, text.Some(step.To, namesInNews)).brings(t, step.Release)
	}
	for _, w := range slices.Backward(t.Plan.Waits) {
		switch {
		case w.Release == nil:
		case w.For == release.NeedsApproval:
			n := add(eventApproval, w.Stage, w.Clusters, w.Release, "awaits approval for %s", w.Stage)
			n.brings(t, w.Release)
			n.Command = t.Way.ApproveCommand(w.Stage, w.Release)
			n.Text += "\n`" + text.Printable(n.Command) + "`"
		case w.For == release.Failure && (step == nil || !step.IsRollback()):
			add(eventFailed, w.Stage, w.Clusters, w.Release, "has failed in %s", w.Stage).because(w.Reason)
		case w.Verdict.Stuck:
			add(eventStuck, w.Stage, w.Clusters, w.Release, "is stuck in %s", w.Stage).because(w.Reason)
		}
	}
	if last, through := t.cameThrough(); through != nil {
		add(eventComplete, last.Name, release.Names(last.Clusters), through, "is complete: it is healthy in %s", last.Name)
	}
	return all
}

// hasBegun reports whether an earlier batch has brought the step's release into its stage.
func (t *turn) hasBegun(step *release.Step) bool {
	return slices.ContainsFunc(t.Way.Stages[t.indexOf(step.Stage)].Clusters, func(c *release.Cluster) bool { return c.Has == step.Release })
}

// cameThrough is the release that all of the last stage has passed, and that nothing waits for, or nil.
func (t *turn) cameThrough() (last release.Stage, _ *release.Release) {
	i := len(t.Way.Stages) - 1
	if i < 0 {
		return last, nil
	}
	current, _ := t.Way.Current(i)
	having, lacking := t.Way.Split(i)
	isOpen := func(w release.Wait) bool {
		return w.Release == current && w.For != release.Hotfix && w.For != release.NewCluster
	}
	if len(having) == 0 || len(lacking) > 0 || slices.ContainsFunc(t.Plan.Waits, isOpen) ||
		t.Plan.Step != nil && t.Plan.Step.Release == current ||
		slices.ContainsFunc(having, func(c *release.Cluster) bool { return c.Verdict.Kind != verdict.Pass }) {
		return last, nil
	}
	return t.Way.Stages[i], current
}

func (n *news) because(reason string) {
	const longest = 1000
	n.Reason = text.Printable(text.CutMiddle(strings.ReplaceAll(repourl.Redact(reason), "\n", "; "), longest))
	n.Text += "\n" + n.Reason
}

func (n *news) brings(t *turn, r *release.Release) {
	const commitsNamed, longestSubject = 5, 100
	summary := t.Way.Summarize(r, n.Clusters)
	n.Authors = summary.Authors
	for _, commit := range summary.Commits[:min(len(summary.Commits), commitsNamed)] {
		n.Text += "\n• " + text.Printable(text.Cut(commit.Subject, longestSubject)+" ("+commit.Author+")")
	}
}
