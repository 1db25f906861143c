// Package rollout moves releases from stage to stage as each proves healthy. Git and Argo CD hold all of its state.
package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/gate"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// Request is one run of the command.
type Request struct {
	Checkout checkout.Request
	// Monitor makes one, for a checkout that is opened later.
	Monitor func(*checkout.Checkout) *observe.Monitor
	// Apps are names, folders or globs.
	Apps []string
	// Repos also takes the apps of the repos that the fleet lists.
	Repos bool
	// Options has the Log, which gets a line for each thing that happens.
	gate.Options
	// Approve has entries of the form STAGE or STAGE=RELEASE.
	Approve []string
	// Approver goes into the commit of an approved step. The default is the user who started the job, else git's.
	Approver string
	// Webhook, unless "", is the URL that gets the news.
	Webhook string
	// Once takes at most one step for each app, and never waits.
	Once bool
	// RollsBack takes a failing stage back to the release before.
	RollsBack bool
	// Timeout is for the whole run. The default is an hour, and the soaks and deadlines of all stages.
	Timeout time.Duration
}

// job is what the runs in several repos share.
type job struct {
	Request
	started   time.Time
	approvals *approvals
	// fleetFile is its path in the platform's repo.
	fleetFile string
	// fellShort has the names of the apps whose rollout has ended badly.
	fellShort sync.Map
}

// run is the rollout in one repo. Each round decides everything anew, from origin's branch and a look at Argo CD.
type run struct {
	*job
	request checkout.Request
	// repo is the URL of a listed repo, or "".
	repo   string
	gate   *gate.Gate
	branch *branch
	// result is that of the checkout in this round.
	result *expand.Result
	apps   []*app
	// lastStep is when the run began, or last pushed.
	lastStep time.Time
	// mostAtOnce, unless zero, bounds the apps in one edit while the one that it is refused for is sought.
	mostAtOnce int
	// told is nil until it has been read. lastWarning is the last one about the news.
	told        told
	lastWarning string
}

// Run rolls the apps out, and returns how far each came.
// The error is an *observe.NotHealthy if nothing but health or time stood in the way.
func Run(ctx context.Context, request Request) (results []*Result, err error) {
	request.Log = &sharedLog{to: request.Log}
	j := &job{Request: request, started: time.Now()}
	own := j.newRun(request.Checkout, "")
	defer own.close()
	if err := own.open(ctx); err != nil {
		return nil, err
	}
	if j.approvals, err = readApprovals(j.Approve, own.result.Fleet); err != nil {
		return nil, err
	}
	if len(j.Approve) > 0 {
		j.Approver = cmp.Or(j.Approver, os.Getenv("GITHUB_TRIGGERING_ACTOR"), os.Getenv("GITLAB_USER_LOGIN"),
			own.branch.git.UserName(ctx))
	}
	if j.Timeout == 0 {
		j.Timeout = time.Hour
		for _, stage := range own.result.Fleet.Stages {
			j.Timeout += stage.Soak + stage.Deadline
		}
	}
	if j.fleetFile = own.result.Fleet.File; j.Repos {
		results, err = j.runInAllRepos(ctx, own)
	} else if err = own.choose(own.result); err == nil {
		results, err = own.rollOut(ctx)
	}
	if err == nil {
		err = j.approvals.unclaimed()
	}
	return results, cmp.Or(ctx.Err(), err, worstOf(results))
}

func (j *job) newRun(request checkout.Request, repo string) *run {
	return &run{job: j, request: request, repo: repo, lastStep: j.started,
		gate: &gate.Gate{Options: j.Options, Monitor: j.Monitor(nil)}}
}

func (r *run) checkout() *checkout.Checkout { return r.gate.Monitor.Repo }

func (r *run) close() {
	if r.checkout() != nil {
		r.checkout().Close()
	}
}

func (r *run) open(ctx context.Context) (err error) {
	if err := r.reopen(ctx); err != nil {
		return err
	}
	o := r.gate.Monitor.Live
	named := slices.Concat(slices.Collect(maps.Values(o.File)), slices.Collect(maps.Values(o.Kubeconfig)),
		slices.Collect(maps.Values(o.ArgoCDCA)))
	if r.branch, err = openBranch(ctx, r.checkout(), named); err != nil {
		return err
	}
	return r.catchUp(ctx)
}

// reopen reads again what a checkout takes from elsewhere, such as a fleet file in another repo.
func (r *run) reopen(ctx context.Context) error {
	repo, err := checkout.Open(ctx, r.request)
	if err == nil {
		r.close()
		r.gate.Monitor.Repo = repo
	}
	return err
}

// catchUp reads the files as origin has them now.
func (r *run) catchUp(ctx context.Context) error {
	moved, err := r.branch.update(ctx)
	if err != nil {
		return err
	}
	if moved {
		r.gate.Monitor.FilesChanged()
	}
	if err := r.reopen(ctx); err != nil {
		return err
	}
	r.result, err = expandFor(ctx, r.checkout(), r.Apps)
	return err
}

// expandFor covers every cluster, also where the root prints only some. A promotion moves them all, and a gate
// would pass over one that it cannot see.
func expandFor(ctx context.Context, repo *checkout.Checkout, apps []string) (*expand.Result, error) {
	root, wide := repo.Options, repo.Options.Unfiltered()
	wide.Apps, wide.Team, wide.Kinds, wide.Strict = root.Apps, root.Team, root.Kinds, root.Strict
	wide.AllowEmpty = true // a platform's repo may have only the fleet file
	tests := make([]expand.AppTest, len(apps))
	for i, typed := range apps {
		tests[i] = selection.MayName(root.Dir, typed)
	}
	isNamed := func(name, file string) bool {
		return slices.ContainsFunc(tests, func(test expand.AppTest) bool { return test(name, file) })
	}
	result, err := repo.ExpandFor(ctx, isNamed, wide, expand.Scope{AllZones: true, Details: true})
	if err == nil && result.Failed() {
		return nil, &edit.Refusal{Message: "the files have errors; mend those first", Findings: result.Findings}
	}
	return result, err
}

// rolledOut finds the files of the apps that are named and that a rollout has work for: those in a stage, and those
// that wait for others. An argument that names none is an error, so that a slip never passes for success.
func rolledOut(result *expand.Result, dir string, typed []string) (map[string]bool, error) {
	hasWork, files := map[string]bool{}, map[string]bool{}
	for _, p := range result.Placements {
		hasWork[p.File] = hasWork[p.File] || p.Enabled && (result.Fleet.StageNameOf(p.Cluster) != "" || len(p.DependsOn) > 0)
	}
	var faults []error
	for _, name := range typed {
		apps, err := selection.Apps(result, dir, name)
		apps = slices.DeleteFunc(apps, func(app *config.App) bool { return !hasWork[app.File] })
		if err == nil && len(apps) == 0 {
			err = fmt.Errorf("%s runs in no stage; %s", name, promotion.StagesHint(result.Fleet))
		}
		for _, app := range apps {
			files[app.File] = true
		}
		faults = append(faults, err)
	}
	return files, errors.Join(faults...)
}

// choose finds the run's apps.
func (r *run) choose(result *expand.Result) error {
	files, err := rolledOut(result, r.checkout().Options.Dir, r.Apps)
	if err != nil && !r.Repos { // else the arguments have been checked against all repos
		return err
	}
	for _, config := range result.Apps {
		if files[config.File] {
			r.apps = append(r.apps, &app{Result: Result{App: config.Name, File: config.File, Repo: r.repo, Steps: []Step{}}})
		}
	}
	return r.gate.Prepare(result, func(p *expand.Placement) bool { return files[p.File] })
}

func (r *run) rollOut(ctx context.Context) ([]*Result, error) {
	limited, cancel := context.WithDeadline(ctx, r.started.Add(r.Timeout))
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
		if results[i] = &a.Result; err != nil && a.Outcome == "" {
			a.Reason = err.Error()
			r.fellShort.Store(a.App, true)
		}
	}
	return results, err
}

func (r *run) active() []*app {
	return slices.DeleteFunc(slices.Clone(r.apps), func(a *app) bool { return a.Outcome != "" })
}

func (r *run) rounds(ctx context.Context) error {
	for len(r.active()) > 0 {
		pause, err := r.round(ctx)
		if err != nil && !errors.Is(err, errBranchMoved) || len(r.active()) == 0 {
			return err
		}
		if err := r.awaitNextRound(ctx, pause); err != nil {
			return err
		}
	}
	return nil
}

// awaitNextRound outlasts an outage of the git host, as the monitor does one of Argo CD.
func (r *run) awaitNextRound(ctx context.Context, pause time.Duration) error {
	for warned := false; ; warned, pause = true, max(time.Second, observe.Patience(r.lastStep)) {
		if pause > 0 {
			if err := r.gate.Monitor.Pause(ctx, pause); err != nil {
				return err
			}
		}
		err := r.catchUp(ctx)
		if _, is := errors.AsType[unreachable](err); !is || r.Once || ctx.Err() != nil {
			return err
		} else if !warned {
			r.logf(cmp.Or(r.repo, "origin"), "%v; trying again", err)
		}
	}
}

func (r *run) end(a *app, outcome Outcome, reason string) {
	a.Outcome, a.Reason = outcome, reason
	if !outcome.isFine() {
		r.fellShort.Store(a.App, true)
	}
	r.report(a, reason)
}

// report logs the lines that are news since the app's last report.
func (r *run) report(a *app, reason string) {
	before := strings.Split(a.obstacle, "\n")
	for line := range strings.SplitSeq(reason, "\n") {
		if line != "" && !slices.Contains(before, line) {
			r.logf(a.App, "%s", line)
		}
	}
	a.obstacle = reason
}

func (j *job) logf(subject, format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		fmt.Fprintln(j.Log, text.Printable(subject+": "+strings.TrimSuffix(line, "\n")))
	}
}

// sharedLog takes one write at a time.
type sharedLog struct {
	mu sync.Mutex
	to io.Writer
}

func (l *sharedLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.to.Write(line)
}
