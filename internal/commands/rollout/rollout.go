package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// Request is one run of the command.
type Request struct {
	Checkout checkout.Request
	// App is a name, a folder or a glob.
	App string
	Waivers
	// Approve names the manual stages that the release may enter.
	Approve []string
	// Once takes at most one step for each app, and never waits.
	Once bool
	// RollsBack takes a failing stage back to the release before.
	RollsBack bool
	// Timeout is for the whole run. The default is an hour and the soaks of all stages.
	Timeout time.Duration
	// Log gets a line for each thing that happens.
	Log io.Writer
}

// run decides everything anew in each round, from origin's branch and a look at Argo CD.
type run struct {
	Request
	monitor *observe.Monitor
	branch  *branch
	// result is that of the checkout in this round.
	result *expand.Result
	apps   []*app
	// lastStep is when the run began, or last pushed.
	lastStep time.Time
}

// Run rolls the apps out, and returns how far each came. The monitor need not have a repo yet.
// The error is a *observe.NotHealthy if nothing but health or time stood in the way.
func Run(ctx context.Context, monitor *observe.Monitor, request Request) ([]*Result, error) {
	r := &run{Request: request, monitor: monitor, lastStep: time.Now()}
	defer func() {
		if monitor.Repo != nil {
			monitor.Repo.Close()
		}
	}()
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	if r.Timeout == 0 {
		r.Timeout = time.Hour
		for _, stage := range r.result.Fleet.Stages {
			r.Timeout += stage.Soak
		}
	}
	limited, cancel := context.WithDeadline(ctx, r.lastStep.Add(r.Timeout))
	defer cancel()
	err := r.rounds(limited)
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		err = nil
		for _, a := range r.active() {
			r.end(a, OutOfTime, strings.TrimSpace(fmt.Sprintf("out of time after %s\n%s", r.Timeout, a.obstacle)))
		}
	}
	results := make([]*Result, len(r.apps))
	for i, a := range r.apps {
		results[i] = &a.Result
	}
	return results, cmp.Or(ctx.Err(), err, worstOf(results))
}

func (r *run) start(ctx context.Context) error {
	if err := r.reopen(ctx); err != nil {
		return err
	}
	o := r.monitor.Live
	named := slices.Concat(slices.Collect(maps.Values(o.File)), slices.Collect(maps.Values(o.Kubeconfig)),
		slices.Collect(maps.Values(o.ArgoCDCA)))
	var err error
	if r.branch, err = openBranch(ctx, r.monitor.Repo, named); err != nil {
		return err
	}
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	if err := r.check(r.result); err != nil {
		return err
	}
	stages := r.result.Fleet.StageNames()
	for _, name := range r.Approve {
		if !slices.Contains(stages, name) {
			return diag.Usagef("--approve: the fleet has no stage %q; %s", name, diag.Suggest(name, stages))
		}
	}
	files, err := selection.Apps(r.result, r.monitor.Repo.Options.Dir, r.App)
	for _, file := range files {
		a := &app{Result: Result{App: file.Name, File: file.File, Steps: []Step{}}, dir: file.Dir}
		if len(r.staged(a)) > 0 {
			r.apps = append(r.apps, a)
		}
	}
	if err == nil && len(r.apps) == 0 {
		err = fmt.Errorf("%s runs in no stage; %s", r.App, promotion.StagesHint(r.result.Fleet))
	}
	return err
}

// reopen reads again what a checkout takes from elsewhere, such as a fleet file in another repo.
func (r *run) reopen(ctx context.Context) error {
	repo, err := checkout.Open(ctx, r.Checkout)
	if err != nil {
		return err
	}
	if r.monitor.Repo != nil {
		r.monitor.Repo.Close()
	}
	r.monitor.Repo = repo
	return nil
}

// catchUp reads the files as origin has them now.
func (r *run) catchUp(ctx context.Context) error {
	moved, err := r.branch.update(ctx)
	if err != nil {
		return err
	}
	if moved {
		r.monitor.FilesChanged()
	}
	if err := r.reopen(ctx); err != nil {
		return err
	}
	r.result, err = expandLocally(ctx, r.monitor.Repo)
	return err
}

// expandLocally covers every cluster, also where the root prints only some. A promotion moves them all, and a gate
// would pass over one that it cannot see.
func expandLocally(ctx context.Context, repo *checkout.Checkout) (*expand.Result, error) {
	root, wide := repo.Options, repo.Options.Unfiltered()
	wide.Apps, wide.Team, wide.Kinds, wide.Strict = root.Apps, root.Team, root.Kinds, root.Strict
	result, err := repo.ExpandFiles(ctx, repo.Files, wide, expand.Scope{AllZones: true, Details: true})
	if err == nil && result.Failed() {
		return nil, &edit.Refusal{Message: "the files have errors; mend those first", Findings: result.Findings}
	}
	return result, err
}

func (r *run) active() []*app {
	return slices.DeleteFunc(slices.Clone(r.apps), func(a *app) bool { return a.Outcome != "" })
}

func (r *run) rounds(ctx context.Context) error {
	for {
		pause, err := r.round(ctx)
		if err != nil && !errors.Is(err, errBranchMoved) {
			return err
		}
		if len(r.active()) == 0 {
			return nil
		}
		if err := r.awaitNextRound(ctx, pause); err != nil {
			return err
		}
	}
}

// awaitNextRound outlasts an outage of the git host, as the monitor does one of Argo CD.
func (r *run) awaitNextRound(ctx context.Context, pause time.Duration) error {
	for warned := false; ; warned, pause = true, max(time.Second, observe.Patience(r.lastStep)) {
		if pause > 0 {
			if err := r.monitor.Pause(ctx, pause); err != nil {
				return err
			}
		}
		err := r.catchUp(ctx)
		if _, is := errors.AsType[unreachable](err); !is || r.Once || ctx.Err() != nil {
			return err
		} else if !warned {
			r.logf("origin", "%v; trying again", err)
		}
	}
}

// round takes each app's next step where its gate is open, and says how long to wait before the next round.
func (r *run) round(ctx context.Context) (pause time.Duration, _ error) {
	var turns []*turn
	var gates []gate
	for _, a := range r.active() {
		t, err := r.plan(ctx, a)
		if err != nil {
			return 0, err
		} else if t != nil {
			turns, gates = append(turns, t), append(gates, t.gate)
		}
	}
	if len(turns) == 0 {
		return 0, nil
	}
	report, err := r.monitor.Settle(ctx, r.result, pickOf(gates))
	if err != nil {
		return 0, err
	}
	var moves []*move
	pause = time.Minute
	for _, t := range turns {
		ruling := t.gate.rule(report, r.result.Fleet, time.Now())
		m, err := r.decide(ctx, t, ruling, report.Hopeless())
		if err == nil && m != nil {
			moves, err = append(moves, m), r.branch.commit(ctx, m.files, m.message)
			m.Commit = r.branch.tip
		}
		if err != nil {
			return 0, err
		}
		if !ruling.soaked.IsZero() {
			pause = min(pause, time.Until(ruling.soaked))
		}
	}
	if len(moves) == 0 {
		return max(time.Millisecond, min(pause, observe.Patience(r.lastStep))), nil
	}
	return 0, r.publish(ctx, moves)
}

func (r *run) publish(ctx context.Context, moves []*move) error {
	if err := r.branch.push(ctx); errors.Is(err, errBranchMoved) {
		r.logf("origin", "%s has moved; deciding again", r.branch.name)
		return err
	} else if err != nil {
		return err
	}
	r.lastStep = time.Now()
	var last []gate
	for _, m := range moves {
		a := m.app
		a.Steps, a.obstacle = append(a.Steps, m.Step), ""
		a.pass(m.Clusters)
		r.logf(a.App, "pushed %.7s: %s", m.Commit, m.subject())
		switch {
		case m.RolledBack:
			r.end(a, RolledBack, m.reason)
		case r.Once:
			r.end(a, Stepped, "")
		default:
			continue
		}
		last = append(last, gate{file: a.File, clusters: m.Clusters})
	}
	if len(last) == 0 {
		return nil
	}
	// No later round will bring the checkout up to these commits, or tell Argo CD of them.
	err := r.catchUp(ctx)
	if err == nil {
		_, err = r.monitor.Settle(ctx, r.result, pickOf(last))
	}
	return err
}

func (r *run) end(a *app, outcome Outcome, reason string) {
	a.Outcome, a.Reason = outcome, reason
	if reason != "" && reason != a.obstacle {
		r.logf(a.App, "%s", reason)
	}
}

func (r *run) logf(subject, format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		fmt.Fprintln(r.Log, text.Printable(subject+": "+strings.TrimSuffix(line, "\n")))
	}
}
