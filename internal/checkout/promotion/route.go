package promotion

import (
	"cmp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/history"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// route is where a release comes from and where it goes.
type route struct {
	release *release.Release
	// sources have it, and from is the first. There are none for a release that only the lock or git has, and for
	// today's files where no stage comes before.
	sources []*release.Cluster
	from    *release.Cluster
	// after is the stage that it is known to have run in, or -1.
	after int

	groups []selection.Group
	// targets are the clusters of the groups, each once.
	targets []*release.Cluster
}

// stageOf is the index of a cluster's stage among those in which the app runs, or -1.
func (p *promotion) stageOf(c *release.Cluster) int {
	name := p.Fleet.StageNameOf(c.Name)
	return slices.IndexFunc(p.Stages, func(stage release.Stage) bool { return stage.Name == name })
}

func (p *promotion) in(group selection.Group) (clusters []*release.Cluster) {
	for _, cluster := range group.Clusters {
		if c := p.clusters[cluster.Name]; c != nil {
			clusters = append(clusters, c)
		}
	}
	return clusters
}

// named finds the groups that arguments name, in each of which the app must run.
func (p *promotion) named(typed []string, selector string) ([]selection.Group, error) {
	groups, err := p.Where(typed, selector)
	for _, group := range groups {
		if len(p.in(group)) == 0 {
			known := release.Names(p.Clusters())
			for _, stage := range p.Stages {
				known = append(known, stage.Name)
			}
			return nil, edit.Refuse("%s runs on no cluster and in no stage named %q", p.name, group.Typed).
				WithHint("%s", diag.Suggest(group.Typed, known)).Because(edit.NoRoute)
		}
	}
	return groups, err
}

func (p *promotion) aim(r *route, groups ...selection.Group) {
	seen := map[*release.Cluster]bool{}
	r.groups, r.targets = groups, nil
	for _, group := range groups {
		for _, c := range p.in(group) {
			if !seen[c] {
				seen[c], r.targets = true, append(r.targets, c)
			}
		}
	}
}

func stageGroup(s *edit.Session, name string) selection.Group {
	return s.FleetStages()[slices.Index(s.Before.Fleet.StageNames(), name)]
}

func (p *promotion) aimAtStage(r *route, stage int) {
	p.aim(r, stageGroup(p.Session, p.Stages[stage].Name))
}

func (p *promotion) route() (r route, err error) {
	groups, err := p.named(p.request.To, p.request.Selector)
	if p.aim(&r, groups...); err != nil {
		return r, err
	}
	if (p.request.From == "" || len(groups) == 0) && len(p.Stages) == 0 {
		return r, edit.Refuse("%s runs in no stage, so there is no next one", p.name).
			WithHint("pass --from and --to, or %s", StagesHint(p.Fleet)).Because(edit.NoRoute)
	}
	switch {
	case p.request.Release != "":
		err = p.fromID(&r)
	case p.request.From != "":
		err = p.fromNamed(&r)
	case len(groups) > 0:
		first := slices.MinFunc(r.targets, func(a, b *release.Cluster) int { return p.stageOf(a) - p.stageOf(b) })
		err = p.fromBefore(&r, first)
	default:
		err = p.fromFrontier(&r)
	}
	switch {
	case err != nil || len(r.groups) > 0:
	case (r.after >= 0 || p.request.From == "") && r.after+1 < len(p.Stages):
		p.aimAtStage(&r, r.after+1)
	case p.request.From != "":
		err = edit.Refuse("no stage comes after %s", r.from.Name).WithHint("name clusters with --to").Because(edit.NoRoute)
	}
	return r, err
}

func (p *promotion) fromNamed(r *route) error {
	groups, err := p.named([]string{p.request.From}, "")
	if err != nil {
		return err
	}
	return p.fromClusters(r, p.in(groups[0]))
}

// fromClusters takes the release on which some clusters agree.
func (p *promotion) fromClusters(r *route, clusters []*release.Cluster) error {
	alone := release.Pipeline{Lock: p.lock, Facts: p.Facts, Stages: []release.Stage{{Clusters: clusters}}}
	if r.release, r.from = alone.Current(0); r.release == nil {
		return edit.Refuse("%s has no release on %s yet", p.name, clusters[0].Name).
			WithHint("promote to it first, or run `argocd-fanout lock` if it runs there already").Because(edit.NoRoute)
	}
	having, lacking := alone.Split(0)
	if r.sources, r.after = having, p.stageOf(r.from); len(lacking) == 0 {
		return nil
	}
	has := "none"
	if lacking[0].Has != nil {
		has = lacking[0].Has.String()
	}
	return edit.Refuse("the stage to promote from does not agree: %s has %s, and %s has %s",
		r.from.Name, r.release, lacking[0].Name, has).WithHint("name one cluster with --from")
}

func (p *promotion) fromBefore(r *route, target *release.Cluster) error {
	switch stage := p.stageOf(target); {
	case stage > 0:
		return p.fromClusters(r, p.Stages[stage-1].Clusters)
	case stage == 0 && !target.Follows:
		r.release, r.after = target.Today, -1
		return nil
	}
	return edit.Refuse("no stage comes before %s for %s", target.Name, p.name).
		WithHint("name a cluster with --from").Because(edit.NoRoute)
}

// fromFrontier takes the first stage whose release the next one lacks, or else the first stage.
func (p *promotion) fromFrontier(r *route) error {
	if today, c := p.Entering(); today != nil {
		*r = route{release: today, after: -1}
		if len(p.wanting(*r, p.Stages[0].Clusters)) > 0 {
			return p.fromBefore(r, c)
		}
	}
	for i, stage := range p.Stages[:len(p.Stages)-1] {
		if err := p.fromClusters(r, stage.Clusters); err != nil || len(p.wanting(*r, p.Stages[i+1].Clusters)) > 0 {
			return err
		}
		p.notePassedOver(*r, p.Stages[i+1].Clusters)
	}
	return p.fromClusters(r, p.Stages[0].Clusters)
}

// fromID finds a release in the lock, or else in git, and the last stage that it ran in.
func (p *promotion) fromID(r *route) error {
	id := p.request.Release
	log, err := p.history(nil, 0)
	if err != nil {
		return edit.Refuse("cannot look for the release %s: %v", id, err)
	}
	ran := edit.Only(log.Releases, func(e *history.Entry) bool { return e.Ran && p.isPushed(e) && e.Whole().ID == id })
	if r.release = p.lock.Find(id); r.release == nil && len(ran) == 0 {
		return edit.Refuse("%s has no release %s", p.name, id).
			WithHint("`argocd-fanout history %s` lists them", p.name).Because(edit.NoRoute)
	} else if r.release == nil {
		r.release = p.add(ran[0].Whole())
	}
	r.after = -1
	for i, stage := range p.Stages {
		current, _ := p.Current(i)
		having, lacking := p.Split(i)
		ranThere := func(e *history.Entry) bool { return p.Fleet.StageNameOf(e.Cluster) == stage.Name }
		switch {
		case slices.ContainsFunc(r.targets, func(c *release.Cluster) bool { return p.stageOf(c) == i }):
			return nil
		case current == r.release && len(lacking) == 0:
			r.sources, r.from, r.after = having, having[0], i
		case slices.Contains(r.release.Passed, stage.Name), current != r.release && slices.ContainsFunc(ran, ranThere):
			r.sources, r.from, r.after = nil, nil, i
		}
	}
	return nil
}

// isPushed is false for an entry of a commit that only this checkout has, which so never ran.
func (w *Way) isPushed(e *history.Entry) bool {
	isOnBranch, _ := w.app.Reader.Revisions.IsOnBranch(e.Start.Commit) // in doubt it is not
	return isOnBranch
}

// checkOrder refuses a move past a stage that does not have the release yet.
func (p *promotion) checkOrder(r route, targets []*release.Cluster) error {
	for i := r.after + 1; i < p.furthestStage(targets); i++ {
		stage := p.Stages[i]
		if slices.Contains(r.release.Passed, stage.Name) {
			continue
		}
		having := release.Those(stage.Clusters, func(c *release.Cluster) bool {
			fit, _ := p.fit(r, c)
			return fit == release.HasIt
		})
		if lacking := p.wanting(r, stage.Clusters); len(lacking) > 0 || len(having) == 0 {
			if len(lacking) == 0 {
				lacking = stage.Clusters
			}
			return edit.Refuse("this would skip the stage %q: %s is not on %s yet", stage.Name, r.release, list(lacking)).
				WithHint("promote to that stage first, or pass --force")
		}
		if err := p.checkRan(r, having); err != nil {
			return err
		}
	}
	return nil
}

func (p *promotion) furthestStage(clusters []*release.Cluster) int {
	return p.stageOf(slices.MaxFunc(clusters, func(a, b *release.Cluster) int {
		return cmp.Compare(p.stageOf(a), p.stageOf(b))
	}))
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
