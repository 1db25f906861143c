package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// smokeTest is one release as it is about to leave one stage.
type smokeTest struct{ app, stage, clusters, release string }

type smokeResult struct {
	// status is the command's exit status, or -1 if it had none.
	status int
	said   string
	at     time.Time
}

// Vouch asks what only a release that is about to leave a stage is asked: its remaining checks, and then the smoke
// test. It renews the verdicts of the stage's Applications, and reports whether they all still pass.
func (g *Gate) Vouch(ctx context.Context, stage, release string, vouching []*Judged) (passes bool) {
	defer func() {
		for _, j := range vouching {
			// Else a hold that shows only here would never grow old.
			if !j.isFine() {
				g.fineAt[j.Name] = j.evidence.FineAt
			}
		}
	}()
	g.measure(ctx, vouching)
	if passes = joined(vouching).Kind == verdict.Pass; !passes || g.Verify == "" {
		return passes
	}
	var clusters []string
	for _, j := range vouching {
		clusters = append(clusters, j.Cluster)
	}
	slices.Sort(clusters)
	result := g.smokeTest(ctx, smokeTest{vouching[0].App, stage, strings.Join(slices.Compact(clusters), " "), release})
	if result.status == 0 {
		return true
	}
	for _, j := range vouching {
		j.evidence.SmokeTest = &verdict.SmokeTest{Failed: result.status == 1,
			Outcome: fmt.Sprintf("the smoke test of %s in %s %s", j.App, stage, result.said)}
		j.judge()
	}
	return false
}

// smokeTest runs the command once for a release and a stage, and again after a while if it had no answer.
func (g *Gate) smokeTest(ctx context.Context, test smokeTest) smokeResult {
	const again = 10 * time.Second
	if last, ran := g.verified[test]; ran && (last.status == 0 || last.status == 1 || time.Since(last.at) < again) {
		return last
	}
	shell := []string{"sh", "-c"}
	if runtime.GOOS == "windows" {
		shell = []string{"cmd", "/C"}
	}
	// The names go through the environment, where no shell reads them as code.
	cmd := exec.CommandContext(ctx, shell[0], shell[1], g.Verify)
	cmd.Env = append(os.Environ(), "ROLLOUT_APP="+test.app, "ROLLOUT_STAGE="+test.stage,
		"ROLLOUT_CLUSTERS="+test.clusters, "ROLLOUT_RELEASE="+test.release)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = g.Log, g.Log, time.Second
	err := cmd.Run()
	result := smokeResult{status: cmd.ProcessState.ExitCode(), at: time.Now()}
	if _, ended := errors.AsType[*exec.ExitError](err); ended && ctx.Err() == nil {
		result.said = "ended with " + cmd.ProcessState.String()
	} else if result.status != 0 {
		result.status, result.said = -1, fmt.Sprint("did not finish: ", err)
	}
	if g.verified == nil {
		g.verified = map[smokeTest]smokeResult{}
	}
	g.verified[test] = result
	return result
}
