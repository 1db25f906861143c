package edit

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/pick"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// promotion is an app's way through the fleet's stages.
type promotion struct {
	*appEdit
	request Promote
	// places are the clusters that run the app, by name.
	places []place
	// stages are the fleet's, without those in which the app does not run.
	stages []scope
}

func newPromotion(a *appEdit, request Promote) *promotion {
	r := &promotion{appEdit: a, request: request}
	for _, name := range a.namedClusters() {
		if p := a.on(name); len(p.applications(a.before)) > 0 && !slices.Contains(request.Skip, name) {
			r.places = append(r.places, p)
		}
	}
	for _, group := range a.fleetStages() {
		if stage := r.running(group); len(stage.places) > 0 {
			r.stages = append(r.stages, stage)
		}
	}
	return r
}

func (s *session) fleetStages() []pick.Group {
	for i := len(s.stageGroups); i < len(s.before.Fleet.Stages); i++ {
		s.stageGroups = append(s.stageGroups, pick.Stage(s.before, i))
	}
	return s.stageGroups
}

func (r *promotion) running(group pick.Group) scope {
	return r.within(group).those(func(p place) bool { return has(r.places, p) })
}

// stageOf is the index of a place's stage, or -1.
func (r *promotion) stageOf(p place) int {
	return slices.IndexFunc(r.stages, func(stage scope) bool { return has(stage.places, p) })
}

func (r *promotion) furthestStage(places []place) int {
	return r.stageOf(slices.MaxFunc(places, func(a, b place) int { return r.stageOf(a) - r.stageOf(b) }))
}

// named finds where the app runs among the clusters that arguments name.
func (r *promotion) named(typed []string, selector string) ([]scope, error) {
	groups, err := r.where(typed, selector)
	var scopes []scope
	for _, group := range groups {
		g := r.running(group)
		if len(g.places) == 0 {
			known := clusterNames(r.places)
			for _, stage := range r.stages {
				known = append(known, stage.group.Typed)
			}
			return nil, refuse("%s runs on no cluster and in no stage named %q", r.app.Name, group.Typed).
				hint("%s", diag.Suggest(group.Typed, known)).because(noRoute)
		}
		scopes = append(scopes, g)
	}
	return scopes, err
}

// route is where a release comes from and where it goes. The sources agree.
type route struct {
	sources []place
	scopes  []scope
	// targets are the places of the scopes, each once.
	targets []place
}

func (to *route) aimAt(scopes ...scope) {
	to.scopes = scopes
	for _, g := range scopes {
		to.targets = append(to.targets, g.those(func(p place) bool { return !has(to.targets, p) }).places...)
	}
}

func (r *promotion) route() (to route, err error) {
	scopes, err := r.named(r.request.To, r.request.Selector)
	if to.aimAt(scopes...); err != nil {
		return to, err
	}
	if (r.request.From == "" || len(scopes) == 0) && len(r.stages) == 0 {
		return to, refuse("%s runs in no stage, so there is no next one", r.app.Name).
			hint("pass --from and --to, or %s", StagesHint(r.fleet)).because(noRoute)
	}
	if to.sources, err = r.sources(to.targets); err != nil {
		return to, err
	}
	from := to.sources[0]
	if other := r.dissenter(to.sources); other != nil {
		return to, refuse("the stage to promote from does not agree: %s has %s, and %s has %s",
			from.cluster.Name, r.describe(from.applications(r.before)),
			other.cluster.Name, r.describe(other.applications(r.before))).hint("name one cluster with --from")
	}
	switch i := r.stageOf(from); {
	case len(scopes) > 0:
	case i >= 0 && i+1 < len(r.stages):
		to.aimAt(r.stages[i+1])
	case r.request.From != "":
		err = refuse("no stage comes after %s", from.cluster.Name).hint("name clusters with --to").because(noRoute)
	}
	return to, err
}

func (r *promotion) sources(targets []place) ([]place, error) {
	switch {
	case r.request.From != "":
		scopes, err := r.named([]string{r.request.From}, "")
		if err != nil {
			return nil, err
		}
		return scopes[0].places, nil
	case len(targets) == 0:
		return r.frontier(), nil
	}
	first := slices.MinFunc(targets, func(a, b place) int { return r.stageOf(a) - r.stageOf(b) })
	if i := r.stageOf(first); i > 0 {
		return r.stages[i-1].places, nil
	}
	return nil, refuse("no stage comes before %s for %s", first.cluster.Name, r.app.Name).
		hint("name a cluster with --from").because(noRoute)
}

// dissenter is a place whose release is not the first one's, or nil. A branch agrees with a commit of the same content.
func (r *promotion) dissenter(places []place) *place {
	for _, p := range places[1:] {
		if r.lacks(places[0], p) && r.lacks(p, places[0]) {
			return &p
		}
	}
	return nil
}

// frontier is the first stage whose release the next one lacks, or else the first stage.
func (r *promotion) frontier() []place {
	for i, stage := range r.stages[:len(r.stages)-1] {
		if r.dissenter(stage.places) != nil || len(r.behind(stage.places[0], r.stages[i+1].places)) > 0 {
			return stage.places
		}
	}
	return r.stages[0].places
}

// checkOrder refuses a move past a stage that does not have the release yet.
func (r *promotion) checkOrder(from place, targets []place) error {
	for i := r.stageOf(from) + 1; i < r.furthestStage(targets); i++ {
		if lacking := r.behind(from, r.stages[i].places); len(lacking) > 0 {
			return refuse("this would skip the stage %q: %s is not on %s yet",
				r.stages[i].group.Typed, r.describe(from.applications(r.before)), namesOf(lacking)).
				hint("promote to that stage first, or pass --force")
		}
		if err := r.checkRan(r.stages[i].places); err != nil {
			return err
		}
	}
	return nil
}

// StagesHint says how an app gets into stages, down to the fleet file if there is none yet.
func StagesHint(fleet *config.Fleet) string {
	const example = `"stages": [{"name": "test", "match": "name=dev"}, {"name": "prod", "match": "name!=dev"}]`
	switch {
	case fleet.File == "":
		return "run `argocd-fanout init --fleet`, and list stages in the file that it writes, as in " + example
	case len(fleet.Stages) == 0:
		return "list stages in " + fleet.File + ", as in " + example
	}
	return `let one of the "stages" in ` + fleet.File + " match its clusters"
}
