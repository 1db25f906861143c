package importer

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// planStages turns the steps of a rolling sync into the stages of a new fleet file, where they follow the clusters'
// labels. A fleet has one order, so the set with the most steps gives it.
func (im *importer) planStages(sets []*applicationSet, applications []*application) {
	matches := map[*applicationSet][]string{}
	var longest *applicationSet
	for _, set := range sets {
		if set.Spec.Strategy.Type != "RollingSync" {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(applications), func(a *application) bool {
			return a.setName != set.name() || a.zone != set.zone
		})
		matches[set] = im.matchesOfSteps(set.Spec.Strategy.RollingSync.Steps, own)
		if len(matches[set]) > len(matches[longest]) {
			longest = set
		}
	}
	if p := im.plan; p.isNew() && longest != nil {
		p.stages = im.stages(longest.Spec.Strategy.RollingSync.Steps, matches[longest])
		_ = im.setFleet(p) // only a file that is there can fail
	}
	for set, own := range matches {
		const difference = `a root syncs no app in steps, and the controller may have been keeping "automated" off`
		isStage := func(match string, stage config.Stage) bool { return match == stage.Match.Text.Str() }
		if own != nil && slices.EqualFunc(own, im.fleet.Stages, isStage) {
			im.caveat(set.place, `the steps of the ApplicationSet %q are now the fleet's "stages"`, set.name()).
				WithHint("%s; move a release through them with promote or rollout", difference)
		} else {
			im.caveat(set.place, "strategy.rollingSync of the ApplicationSet %q is not carried over", set.name()).
				WithHint(`%s; its steps become "stages" only in a new fleet file, and if they follow clusters' labels`,
					difference)
		}
	}
}

// matchesOfSteps gives a selector of clusters for each step, or nil if the steps do not follow the clusters' labels.
func (im *importer) matchesOfSteps(steps []appset.Step, applications []*application) (matches []string) {
	if !im.fleet.HasInventory || len(applications) == 0 {
		return nil
	}
	for _, step := range steps {
		match, found := im.translated(step, applications)
		var inside, later []labels.Set
		applications = slices.DeleteFunc(slices.Clone(applications), func(a *application) bool {
			if step.Takes(a.authored.Metadata().Labels()) {
				inside = append(inside, a.cluster.labels)
				return true
			}
			later = append(later, a.cluster.labels)
			return false
		})
		if !found {
			match = matchOfLabels(inside, later, func(string, int) bool { return true })
		}
		if _, err := labels.Parse(match); err != nil || !found && match == "" {
			return nil
		}
		matches = append(matches, match)
	}
	return matches
}

// translated says a step in clusters' labels, if each label that it asks of an Application is a copy of one.
func (im *importer) translated(step appset.Step, applications []*application) (match string, found bool) {
	for _, e := range step.MatchExpressions {
		candidates := []string{e.Key}
		if len(applications) > 0 {
			candidates = slices.AppendSeq(candidates,
				slices.Values(slices.Sorted(maps.Keys(im.labelsOf(applications[0].cluster)))))
		}
		at := slices.IndexFunc(candidates, func(label string) bool {
			return !slices.ContainsFunc(applications, func(a *application) bool {
				own, ofCluster := a.authored.Metadata().Labels().Get(e.Key), im.labelsOf(a.cluster)
				return own != nil != ofCluster.Has(label) || own.Str() != ofCluster[label]
			})
		})
		if at < 0 || e.Operator != "In" && e.Operator != "NotIn" {
			return "", false
		}
		match = both(match, appset.Requirement(candidates[at], e.Values, e.Operator == "NotIn"))
	}
	return match, true
}

func (im *importer) stages(steps []appset.Step, matches []string) *jsondoc.Node {
	var stages []*jsondoc.Node
	taken := nameClaims{}
	for i, step := range steps {
		var words []string
		for _, e := range step.MatchExpressions {
			if e.Operator == "In" {
				words = append(words, e.Values...)
			}
		}
		name := taken.claim(names.LabelValue(strings.Join(words, "-")), "step-"+strconv.Itoa(i+1))
		stage := jsondoc.NewObject(jsondoc.T("name", name), jsondoc.T("match", matches[i]))
		if im.selector(matches[i], nil).Optional {
			stage = stage.With("optional", jsondoc.NewBool(true))
		}
		stages = append(stages, withPace(stage, step))
	}
	return jsondoc.NewArray(stages...)
}

// withPace carries maxUpdate over. With zero, the controller leaves the step to a person.
func withPace(stage *jsondoc.Node, step appset.Step) *jsondoc.Node {
	if step.MaxUpdate == nil {
		return stage
	}
	switch limit := step.MaxUpdate.String(); {
	case limit == "0" || limit == "0%":
		return stage.With("manual", jsondoc.NewBool(true))
	case limit == "100%":
		return stage
	case strings.HasSuffix(limit, "%"):
		return stage.With("batch", jsondoc.NewString(limit))
	case step.MaxUpdate.IntValue() > 0:
		return stage.With("batch", jsondoc.NewInt(step.MaxUpdate.IntValue()))
	}
	return stage
}
