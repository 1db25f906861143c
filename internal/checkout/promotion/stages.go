package promotion

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// promotion is an app's way through the fleet's stages.
type promotion struct {
	*edit.AppFile
	request Promote
	// places are the clusters that run the app, by name.
	places []edit.AppOnCluster
	// stages are the fleet's, without those in which the app does not run.
	stages []edit.AppOnGroup
}

func newPromotion(a *edit.AppFile, request Promote) *promotion {
	r := &promotion{AppFile: a, request: request}
	for _, name := range a.NamedClusters() {
		if p := a.On(name); len(p.Applications(a.Before)) > 0 && !slices.Contains(request.Skip, name) {
			r.places = append(r.places, p)
		}
	}
	for _, group := range a.FleetStages() {
		if stage := r.running(group); len(stage.Clusters) > 0 {
			r.stages = append(r.stages, stage)
		}
	}
	return r
}

func (r *promotion) running(group selection.Group) edit.AppOnGroup {
	return r.Within(group).Those(func(p edit.AppOnCluster) bool { return has(r.places, p) })
}

// stageOf is the index of a place's stage, or -1.
func (r *promotion) stageOf(p edit.AppOnCluster) int {
	return slices.IndexFunc(r.stages, func(stage edit.AppOnGroup) bool { return has(stage.Clusters, p) })
}

func (r *promotion) furthestStage(places []edit.AppOnCluster) int {
	return r.stageOf(slices.MaxFunc(places, func(a, b edit.AppOnCluster) int { return r.stageOf(a) - r.stageOf(b) }))
}

// named finds where the app runs among the clusters that arguments name.
func (r *promotion) named(typed []string, selector string) ([]edit.AppOnGroup, error) {
	groups, err := r.Where(typed, selector)
	var scopes []edit.AppOnGroup
	for _, group := range groups {
		g := r.running(group)
		if len(g.Clusters) == 0 {
			known := edit.ClusterNames(r.places)
			for _, stage := range r.stages {
				known = append(known, stage.Group.Typed)
			}
			return nil, edit.Refuse("%s runs on no cluster and in no stage named %q", r.App.Name, group.Typed).
				WithHint("%s", diag.Suggest(group.Typed, known)).Because(edit.NoRoute)
		}
		scopes = append(scopes, g)
	}
	return scopes, err
}

// route is where a release comes from and where it goes. The sources agree.
type route struct {
	sources []edit.AppOnCluster
	scopes  []edit.AppOnGroup
	// targets are the places of the scopes, each once.
	targets []edit.AppOnCluster
}

func (to *route) aimAt(scopes ...edit.AppOnGroup) {
	to.scopes = scopes
	for _, g := range scopes {
		to.targets = append(to.targets, g.Those(func(p edit.AppOnCluster) bool { return !has(to.targets, p) }).Clusters...)
	}
}

func (r *promotion) route() (to route, err error) {
	scopes, err := r.named(r.request.To, r.request.Selector)
	if to.aimAt(scopes...); err != nil {
		return to, err
	}
	if (r.request.From == "" || len(scopes) == 0) && len(r.stages) == 0 {
		return to, edit.Refuse("%s runs in no stage, so there is no next one", r.App.Name).
			WithHint("pass --from and --to, or %s", StagesHint(r.Fleet)).Because(edit.NoRoute)
	}
	if to.sources, err = r.sources(to.targets); err != nil {
		return to, err
	}
	from := to.sources[0]
	if other := r.dissenter(to.sources); other != nil {
		return to, edit.Refuse("the stage to promote from does not agree: %s has %s, and %s has %s",
			from.Cluster.Name, describe(r.Session, from.Applications(r.Before)),
			other.Cluster.Name, describe(r.Session, other.Applications(r.Before))).WithHint("name one cluster with --from")
	}
	switch i := r.stageOf(from); {
	case len(scopes) > 0:
	case i >= 0 && i+1 < len(r.stages):
		to.aimAt(r.stages[i+1])
	case r.request.From != "":
		err = edit.Refuse("no stage comes after %s", from.Cluster.Name).WithHint("name clusters with --to").Because(edit.NoRoute)
	}
	return to, err
}

func (r *promotion) sources(targets []edit.AppOnCluster) ([]edit.AppOnCluster, error) {
	switch {
	case r.request.From != "":
		scopes, err := r.named([]string{r.request.From}, "")
		if err != nil {
			return nil, err
		}
		return scopes[0].Clusters, nil
	case len(targets) == 0:
		return r.frontier(), nil
	}
	first := slices.MinFunc(targets, func(a, b edit.AppOnCluster) int { return r.stageOf(a) - r.stageOf(b) })
	if i := r.stageOf(first); i > 0 {
		return r.stages[i-1].Clusters, nil
	}
	return nil, edit.Refuse("no stage comes before %s for %s", first.Cluster.Name, r.App.Name).
		WithHint("name a cluster with --from").Because(edit.NoRoute)
}

// dissenter is a place whose release is not the first one's, or nil. A branch agrees with a commit of the same content.
func (r *promotion) dissenter(places []edit.AppOnCluster) *edit.AppOnCluster {
	for _, p := range places[1:] {
		if r.lacks(places[0], p) && r.lacks(p, places[0]) {
			return &p
		}
	}
	return nil
}

// frontier is the first stage whose release the next one lacks, or else the first stage.
func (r *promotion) frontier() []edit.AppOnCluster {
	for i, stage := range r.stages[:len(r.stages)-1] {
		if r.dissenter(stage.Clusters) != nil || len(r.behind(stage.Clusters[0], r.stages[i+1].Clusters)) > 0 {
			return stage.Clusters
		}
	}
	return r.stages[0].Clusters
}

// checkOrder refuses a move past a stage that does not have the release yet.
func (r *promotion) checkOrder(from edit.AppOnCluster, targets []edit.AppOnCluster) error {
	for i := r.stageOf(from) + 1; i < r.furthestStage(targets); i++ {
		if lacking := r.behind(from, r.stages[i].Clusters); len(lacking) > 0 {
			return edit.Refuse("this would skip the stage %q: %s is not on %s yet",
				r.stages[i].Group.Typed, describe(r.Session, from.Applications(r.Before)), edit.NamesOf(lacking)).
				WithHint("promote to that stage first, or pass --force")
		}
		if err := r.checkRan(r.stages[i].Clusters); err != nil {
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
