package edit

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

// rollout is an app's way through the fleet's stages.
type rollout struct {
	*appEdit
	request Promote
	// places are the clusters that run the app, by name.
	places []place
	// stages are the fleet's, without those in which the app does not run.
	stages []stage
}

type stage struct {
	name   string
	places []place
}

func (r *rollout) layOut() {
	r.stages = make([]stage, len(r.fleet.Stages))
	for _, name := range Clusters(r.before) {
		p := r.on(name)
		if len(p.applications(r.before)) == 0 {
			continue
		}
		r.places = append(r.places, p)
		if i := r.fleet.StageOf(name); i < len(r.stages) {
			r.stages[i] = stage{r.fleet.Stages[i].Name, append(r.stages[i].places, p)}
		}
	}
	r.stages = slices.DeleteFunc(r.stages, func(s stage) bool { return len(s.places) == 0 })
}

// stageOf is the index of a place's stage, or -1.
func (r *rollout) stageOf(p place) int {
	if i := r.fleet.StageOf(p.cluster.Name); i < len(r.fleet.Stages) {
		return slices.IndexFunc(r.stages, func(s stage) bool { return s.name == r.fleet.Stages[i].Name })
	}
	return -1
}

func namesOf(places []place) string {
	names := make([]string, len(places))
	for i, p := range places {
		names[i] = p.cluster.Name
	}
	return strings.Join(names, ", ")
}

// named finds the clusters and stages. A cluster wins over a stage of the same name.
func (r *rollout) named(names ...string) ([]place, error) {
	var places []place
	for _, name := range names {
		if i := slices.IndexFunc(r.places, func(p place) bool { return p.cluster.Name == name }); i >= 0 {
			places = append(places, r.places[i])
		} else if i := slices.IndexFunc(r.stages, func(s stage) bool { return s.name == name }); i >= 0 {
			places = append(places, r.stages[i].places...)
		} else {
			return nil, refuse("%s runs on no cluster and in no stage named %q", r.app.Name, name).hint("%s", diag.Suggest(name, r.names()))
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(places, func(p place) (repeated bool) {
		repeated, seen[p.cluster.Name] = seen[p.cluster.Name], true
		return repeated
	}), nil
}

func (r *rollout) names() []string {
	var names []string
	for _, p := range r.places {
		names = append(names, p.cluster.Name)
	}
	for _, s := range r.stages {
		names = append(names, s.name)
	}
	return names
}

// step settles where the revisions come from and where they go.
func (r *rollout) step() (from place, targets []place, err error) {
	if targets, err = r.named(r.request.To...); err != nil {
		return from, nil, err
	}
	if (r.request.From == "" || len(targets) == 0) && len(r.stages) == 0 {
		return from, nil, refuse("%s runs in no stage, so there is no next one", r.app.Name).
			hint(`pass --from and --to, or list "stages" in the fleet file`)
	}
	var sources []place
	switch {
	case r.request.From != "":
		sources, err = r.named(r.request.From)
	case len(targets) > 0:
		sources, err = r.stageBefore(targets)
	default:
		sources = r.frontier()
	}
	if err != nil {
		return from, nil, err
	}
	from = sources[0]
	if others := r.behind(from, sources); len(others) > 0 {
		return from, nil, refuse("the stage to promote from does not agree: %s has %s, and %s has %s",
			from.cluster.Name, from.describe(), others[0].cluster.Name, others[0].describe()).hint("name one cluster with --from")
	}
	if len(targets) == 0 {
		targets, err = r.stageAfter(from)
	}
	return from, targets, err
}

// frontier is the first stage whose revisions the next one lacks, or else the first stage.
func (r *rollout) frontier() []place {
	for i, s := range r.stages[:len(r.stages)-1] {
		if len(r.behind(s.places[0], slices.Concat(s.places, r.stages[i+1].places))) > 0 {
			return s.places
		}
	}
	return r.stages[0].places
}

func (r *rollout) stageBefore(targets []place) ([]place, error) {
	first := slices.MinFunc(targets, func(a, b place) int { return r.stageOf(a) - r.stageOf(b) })
	if i := r.stageOf(first); i > 0 {
		return r.stages[i-1].places, nil
	}
	return nil, refuse("no stage comes before %s", first.cluster.Name).hint("name a cluster with --from")
}

func (r *rollout) stageAfter(from place) ([]place, error) {
	switch i := r.stageOf(from); {
	case i >= 0 && i+1 < len(r.stages):
		return r.stages[i+1].places, nil
	case r.request.From == "":
		return nil, nil
	}
	return nil, refuse("no stage comes after %s", from.cluster.Name).hint("name clusters with --to")
}

// checkOrder refuses a move past a stage that does not have the revisions yet.
func (r *rollout) checkOrder(from place, targets []place) error {
	furthest := r.stageOf(slices.MaxFunc(targets, func(a, b place) int { return r.stageOf(a) - r.stageOf(b) }))
	for i := r.stageOf(from) + 1; i < furthest; i++ {
		if lacking := r.behind(from, r.stages[i].places); len(lacking) > 0 {
			return refuse("this would skip the stage %q: %s is not on %s yet", r.stages[i].name, from.describe(), namesOf(lacking)).
				hint("promote to that stage first, or pass --force")
		}
	}
	return nil
}
