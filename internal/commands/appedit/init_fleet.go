package appedit

import (
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// InitFleet writes a first fleet file. Its inventory also has the clusters that app files name.
type InitFleet struct {
	NewFile
	// Stages are in order. Each takes the clusters that have its name as a word.
	Stages []string
	// Rendered is the folder for plain files, from Dir.
	Rendered string
}

// stageLabel puts a cluster in its stage, so that a new cluster needs only the label.
const stageLabel = "env"

func (e InitFleet) Apply(s *edit.Session) error {
	s.View.Dir = e.Dir
	s.Load(expand.AnyApp)
	file := path.Join(e.Dir, names.FleetFile)
	if other := s.Before.Fleet.File; other != "" && other != file {
		return edit.Refuse("%s already covers this folder", other).
			WithHint("a run has one fleet file; add to that one with `argocd-fanout cluster add`")
	}
	clusters := append(selection.ClusterNames(s.Before), e.Clusters...)
	if len(clusters) == 0 {
		clusters = e.Stages
	}
	for _, name := range slices.Concat(e.Clusters, e.Stages) {
		if err := selection.CheckNewCluster(name); err != nil {
			return err
		}
	}
	inventory, stages, err := e.inStages(s, slices.Compact(slices.Sorted(slices.Values(clusters))))
	if err != nil {
		return err
	}
	if where := ownDestination(s.Before.Apps); where != nil && len(e.Clusters)+len(e.Stages) == 0 {
		inventory = jsonedit.ObjectField("clusters")
		s.Note("the file has no inventory, since app files say where their clusters are, as at %s; "+
			`move that to "clusters" to use selectors`, where.KeyPos())
	}
	if e.Rendered != "" {
		e.Rendered = path.Join(e.Dir, e.Rendered)
	}
	return createWithSchema(s, file, e.Schema, fleetSchemaFile, keys.FleetSchema,
		inventory, stages, jsonedit.TextField("rendered", e.Rendered))
}

func (e InitFleet) inStages(s *edit.Session, clusters []string) (inventory, stages jsonedit.Entry, _ error) {
	var entries []jsonedit.Entry
	filled := map[string]bool{}
	for _, cluster := range clusters {
		stage := wordOf(cluster, e.Stages)
		if filled[stage] = true; stage == "" && len(e.Stages) > 0 {
			s.Note("%s is in no stage, and so gets each change at once; the label %s puts it in one",
				cluster, stageLabel)
		}
		labels := jsonedit.ObjectField("labels", jsonedit.TextField(stageLabel, stage))
		entries = append(entries, jsonedit.Named(cluster, jsonedit.Object(labels)))
	}
	var listed []jsonedit.Value
	for _, stage := range e.Stages {
		if !filled[stage] {
			return inventory, stages, edit.Refuse("no cluster would be in the stage %q", stage).
				WithHint("a stage takes the clusters with its name as a word, such as %s or %[1]s-eu; name one", stage)
		}
		listed = append(listed,
			jsonedit.Object(jsonedit.TextField("name", stage), jsonedit.TextField("match", stageLabel+"="+stage)))
	}
	if stages = jsonedit.ObjectField("stages"); len(listed) > 0 {
		stages = jsonedit.Field("stages", jsonedit.List(listed...))
	} else if len(clusters) > 1 && s.Before.Fleet.File == "" {
		s.Note("without stages, every cluster gets a change at once; for a rollout, delete the file and run this with "+
			"--stages %s", strings.Join(likelyStages(clusters), ","))
	}
	return jsonedit.Field("clusters", jsonedit.Object(entries...)), stages, nil
}

// wordOf is the longest of the words that a name has, or "". So pre-prod is not taken for prod.
func wordOf(name string, words []string) (longest string) {
	for _, word := range words {
		if _, _, has := text.CutWord(name, word); has && len(word) > len(longest) {
			longest = word
		}
	}
	return longest
}

// likelyStages is a suggestion, from the words that clusters' names often have.
func likelyStages(clusters []string) []string {
	usual := []string{"dev", "development", "test", "qa", "stage", "staging", "preprod", "canary", "prod", "production"}
	found := slices.DeleteFunc(slices.Clone(usual), func(word string) bool {
		return !slices.ContainsFunc(clusters, func(cluster string) bool { return wordOf(cluster, usual) == word })
	})
	if len(found) < 2 {
		return []string{"FIRST", "LATER"}
	}
	return found
}

// ownDestination finds a cluster's address in an app file, which an inventory would forbid.
func ownDestination(apps []*config.App) *jsondoc.Node {
	for _, app := range apps {
		layers := []*view.Layer{app.Base}
		for _, entry := range app.Entries {
			layers = append(layers, entry.Layer)
		}
		for _, layer := range layers {
			if where := layer.Destination().Name().Or(layer.Destination().Server()); where != nil {
				return where
			}
		}
	}
	return nil
}
