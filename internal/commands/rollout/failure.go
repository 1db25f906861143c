package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/live"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/observe"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
)

const rollbackVerb = "Roll back "

// onFailure gives the commit that takes the failing stages back, or else ends the app's rollout.
func (r *run) onFailure(ctx context.Context, t *turn, ruling ruling) (*move, error) {
	stop := func(why string) (*move, error) {
		r.end(t.app, Unhealthy, ruling.obstacle)
		if why != "" {
			t.Reason += "\nnot rolled back: " + why
			r.logf(t.App, "not rolled back: %s", why)
		}
		return nil, nil
	}
	if !r.RollsBack {
		return stop("")
	}
	blamed := slices.DeleteFunc(slices.Clone(ruling.bad), func(c *observe.Cell) bool { return r.excuse(t, c) != "" })
	if len(blamed) == 0 {
		return stop(r.excuse(t, ruling.bad[0]))
	}
	// Else a fault that no release mends would walk a schedule back through all of them.
	if subject, err := r.branch.lastSubject(ctx, t.File); err != nil {
		return nil, err
	} else if strings.HasPrefix(subject, rollbackVerb) {
		return stop("the last change to the app was a rollback already")
	}
	fleet := r.result.Fleet
	clusters := slices.DeleteFunc(slices.Clone(t.gate.clusters), func(name string) bool {
		return !slices.ContainsFunc(blamed, func(c *observe.Cell) bool {
			return fleet.StageOf(c.Cluster) == fleet.StageOf(name)
		})
	})
	slices.Sort(clusters)
	clusters = slices.Compact(clusters)
	release, cause := blamed[0].Placement().Release(), fmt.Sprintf("%s was %s", blamed[0].Name, blamed[0].State)
	rollback := promotion.Rollback{Target: edit.Target{Subject: edit.Subject{App: t.dir}, Clusters: clusters}, Reason: cause}
	outcome, err := edit.Run(ctx, r.monitor.Repo, rollback, true)
	if refusal, is := errors.AsType[*edit.Refusal](err); is {
		return stop(describe(*refusal, "rollback"))
	} else if err != nil {
		return nil, err
	} else if len(outcome.Files) == 0 {
		return stop(strings.Join(outcome.Notes, "; "))
	}
	// Argo CD's own words stay out of git, where they could never be taken back.
	message := fmt.Sprintf("%s%s %s on %s\n\n%s, so the release is rejected.\n\nClusters: %s",
		rollbackVerb, t.App, r.name(release),
		text.Some(clusters, namesInSubject), cause, strings.Join(clusters, ", "))
	reasons := append([]string{fmt.Sprintf("%s, so %s is rejected", cause, r.name(release))}, outcome.Notes...)
	return &move{Step: Step{Clusters: clusters, Release: release, RolledBack: true}, app: t.app, files: outcome.Files,
		message: message, reason: strings.Join(reasons, "\n")}, nil
}

// excuse says why a failure is not the release's, or is "".
func (r *run) excuse(t *turn, c *observe.Cell) string {
	v := c.Assessment()
	trial := time.Hour + paceOf(r.result.Fleet, c.Stage).Soak
	isOver := t.step == nil && t.refusal == nil
	switch synced := c.Live().Status.LastSync.FinishedAt; {
	case v.Cause == live.Obstacle:
		return fmt.Sprintf("Argo CD cannot read %s, which says nothing of the release; --skip %[1]s goes on without it",
			c.Cluster)
	case isOver && !synced.IsZero() && v.Since.Sub(synced) > trial:
		return fmt.Sprintf("the rollout was over, and %s had run the release for more than %s", c.Name, trial)
	}
	return ""
}
