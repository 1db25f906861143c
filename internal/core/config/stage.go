package config

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// StageLabel holds the name of a cluster's stage, made a valid label value, unless the cluster sets it itself.
const StageLabel = "stage"

// Stage is a step of a rollout.
type Stage struct {
	Name  string
	Match Match
	Pace
	// Defaults is nil if the stage has none.
	Defaults *view.Layer
}

// readStages comes before every other selector is read, since those may use the label that it gives.
func (f *Fleet) readStages(stages *jsondoc.List[*view.FleetStage], findings *diag.List) {
	seen := map[string]diag.Pos{}
	var read []Stage
	for _, n := range stages.All() {
		name := n.Name()
		if first, repeated := seen[name.Str()]; repeated && name != nil {
			findings.Add(diag.BadValue, name.At, "two stages are named %q", name.Text).
				Citing(first, "the other one").WithHint("rename one")
		}
		seen[name.Str()] = name.Pos()
		stage := Stage{Name: name.Str(), Match: f.match(n, findings), Pace: readPace(n, findings)}
		if n.Defaults() != nil {
			stage.Defaults = layerOf(n.Defaults().Node(), findings)
		}
		read = append(read, stage)
	}
	f.Stages = read
	f.setsStageLabel = slices.ContainsFunc(f.Clusters, func(c *Cluster) bool { return c.Labels.Has(StageLabel) })
	for _, cluster := range f.Clusters {
		f.labelStage(cluster)
	}
	f.forgetLabels()
}

func (f *Fleet) labelStage(c *Cluster) {
	i := f.stageIndex(c)
	if i == len(f.Stages) || c.Labels.Has(StageLabel) {
		return
	}
	c.written, c.alsoAsWritten = maps.Clone(c.Labels), f.setsStageLabel
	c.Labels[StageLabel] = names.LabelValue(f.Stages[i].Name)
}

func (f *Fleet) stageIndex(c *Cluster) int {
	i := slices.IndexFunc(f.Stages, func(s Stage) bool { return s.Match.selector.Matches(c.OwnLabels()) })
	if i < 0 {
		return len(f.Stages)
	}
	return i
}

// StageOf is the index of the first stage that matches a cluster, or len(Stages) if none does.
func (f *Fleet) StageOf(cluster string) int {
	if len(f.Stages) == 0 {
		return 0
	}
	return f.stageIndex(f.ClusterNamed(cluster, diag.Pos{}))
}

// StageNameOf is the name of a cluster's stage, or "".
func (f *Fleet) StageNameOf(cluster string) string {
	if i := f.StageOf(cluster); i < len(f.Stages) {
		return f.Stages[i].Name
	}
	return ""
}

// StageNames lists the stages in their order.
func (f *Fleet) StageNames() (stages []string) {
	for _, stage := range f.Stages {
		stages = append(stages, stage.Name)
	}
	return stages
}

// CompareClusters is the order of a table's columns: by stage, then by name.
func (f *Fleet) CompareClusters(a, b string) int {
	return cmp.Or(cmp.Compare(f.StageOf(a), f.StageOf(b)), cmp.Compare(a, b))
}

// ClusterNamed is a cluster of the inventory, or else one of which only the name is known, from the place at.
func (f *Fleet) ClusterNamed(name string, at diag.Pos) *Cluster {
	c := f.Cluster(name)
	if c == nil {
		c = UnlistedCluster(name, at)
		f.labelStage(c)
	}
	return c
}

// OwnLabels are the labels without the one that the cluster's stage gives.
func (c *Cluster) OwnLabels() labels.Set {
	if c.written != nil {
		return c.written
	}
	return c.Labels
}

// Matches reports whether a selector takes the cluster. Where other clusters set "stage" themselves, a selector
// such as "!stage" was written for those labels, and must not lose this cluster and so delete its Applications.
func (c *Cluster) Matches(selector labels.Selector) bool {
	return selector.Matches(c.Labels) || c.alsoAsWritten && selector.Matches(c.written)
}
