package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
)

// approvals are those of the command line.
type approvals struct {
	// ids has the releases that are named for each stage, and none for a stage that is approved as it stands.
	ids map[string][]string
	// claimed has the ids that some app knows.
	claimed sync.Map
}

func readApprovals(typed []string, fleet *config.Fleet) (*approvals, error) {
	a, stages := &approvals{ids: map[string][]string{}}, fleet.StageNames()
	for _, entry := range typed {
		stage, id, hasID := entry, "", false
		if at := strings.LastIndex(entry, "="); at >= 0 && !slices.Contains(stages, entry) {
			stage, id, hasID = entry[:at], entry[at+1:], true
		}
		earlier, seen := a.ids[stage]
		switch {
		case !slices.Contains(stages, stage):
			return nil, diag.Usagef("--approve: the fleet has no stage %q; %s", stage, diag.Suggest(stage, stages))
		case hasID && !release.IsID(id):
			return nil, diag.Usagef("--approve %s: a release's id has eight digits, which `status` shows",
				entry)
		case seen && hasID != (len(earlier) > 0):
			return nil, diag.Usagef("--approve names the stage %s both with a release and without", stage)
		case hasID:
			a.ids[stage] = append(earlier, id)
		default:
			a.ids[stage] = nil
		}
	}
	return a, nil
}

// of gives an app's approvals as its pipeline stands now, and the stages for which those name one of its releases.
// An id of another app approves nothing here, and still keeps every other release out.
func (a *approvals) of(p *release.Pipeline) (approved map[string]release.Approval, own map[string]bool) {
	approved, own = map[string]release.Approval{}, map[string]bool{}
	for stage, ids := range a.ids {
		if len(ids) > 0 {
			approved[stage] = release.Approval{Release: ids[0], ByID: true}
		} else if waiting := release.Approvable(p, stage); waiting != nil {
			approved[stage], own[stage] = release.Approval{Release: waiting.ID}, true
		}
		for _, id := range ids {
			if p.Lock.Find(id) != nil {
				approved[stage], own[stage] = release.Approval{Release: id, ByID: true}, true
				a.claimed.Store(id, true)
			}
		}
	}
	return approved, own
}

// unclaimed is the error for an id that no app had.
func (a *approvals) unclaimed() error {
	for _, stage := range slices.Sorted(maps.Keys(a.ids)) {
		for _, id := range a.ids[stage] {
			if _, known := a.claimed.Load(id); !known {
				return fmt.Errorf("--approve %s=%s: no such release is on its way; "+
					"a newer one may have taken its place, or a force push has dropped it", stage, id)
			}
		}
	}
	return nil
}
