package importer

import (
	"errors"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer/manifest"
)

// application is one Application to import.
type application struct {
	name    string
	essence *jsondoc.Node
	place   manifest.Place
	// set is the ApplicationSet that owns it, or that it was generated from.
	set string
	// generated marks one that a set in the input gave, and ours one that an app file gave.
	generated, ours bool
	zone            string
	cluster         *cluster
}

func newApplication(object *jsondoc.Node, place manifest.Place) *application {
	var set string
	for _, owner := range object.Get("metadata", "ownerReferences").All() {
		if owner.Get("kind").Str() == "ApplicationSet" {
			set = owner.Get("name").Str()
		}
	}
	return &application{
		name: object.Get("metadata", "name").Str(), essence: essence(object), place: place, set: set,
		ours: object.Get("metadata", "annotations", names.FileAnnotation) != nil,
	}
}

// source is the source that says most about what the app is.
func (a *application) source() *jsondoc.Node {
	sources := a.essence.Get("spec", "sources").Items()
	for _, key := range []string{"chart", "path"} {
		if at := slices.IndexFunc(sources, func(s *jsondoc.Node) bool { return s.Get(key) != nil }); at >= 0 {
			return sources[at]
		}
	}
	return a.essence.Get("spec", "source")
}

func (a *application) chart() string { return a.source().Get("chart").Str() }

// isRoot tells a root from the children that also use this plugin, which say what file made them.
func (a *application) isRoot() bool {
	return a.source().Get("plugin", "name").Str() == names.Plugin && !a.ours
}

// collect gives the input's Applications, and those that its sets generate.
func (im *importer) collect(in *manifest.Input) []*application {
	var applications []*application
	live := map[string]bool{}
	for _, object := range in.Applications {
		a := newApplication(object.Node, object.Place)
		live[a.set] = true
		if a.isRoot() {
			im.Findings.Add(diag.ImportCaveat, a.place.At(), "the Application %q is a root of this plugin, so it is passed over", a.name).
				WithHint("leave it out of the input: a root cannot make itself")
			continue
		}
		applications = append(applications, a)
	}
	clusters := im.generatorClusters()
	for _, set := range in.Sets {
		im.warnOfSetFeatures(set)
		// The live Applications are the better witness: they are what runs.
		if set.Name() == "" || !live[set.Name()] {
			applications = append(applications, im.expand(set, clusters)...)
		}
	}
	return applications
}

func (im *importer) expand(set manifest.Object, clusters []appset.Cluster) []*application {
	expansion, err := appset.Expand(set.Node, clusters)
	if err != nil {
		hint := "import its live Applications: kubectl get applications -n argocd -o yaml | argocd-fanout import - --out DIR"
		if errors.Is(err, appset.ErrNoClusters) {
			hint = "add Argo CD's cluster Secrets to the input, or list the clusters in a fleet file; or " + hint
		}
		im.Findings.Add(diag.NotImported, set.Place.At(), "the ApplicationSet %q is not imported: %v", set.Name(), err).WithHint("%s", hint)
		im.SetsLeft++
		return nil
	}
	if len(expansion.Applications) == 0 {
		im.Findings.Add(diag.ImportCaveat, set.Place.At(), "the ApplicationSet %q generates no Application", set.Name()).
			WithHint("if it has live ones, a cluster or one of its labels is missing from the input")
	}
	if len(expansion.Unset) > 0 {
		im.Findings.Add(diag.ImportCaveat, set.Place.At(), "the ApplicationSet %q leaves %s in an Application, for lack of a value", set.Name(), strings.Join(expansion.Unset, ", ")).
			WithHint("Argo CD does the same; if the live Application has a value there, import that")
	}
	var applications []*application
	for _, object := range expansion.Applications {
		a := newApplication(object, set.Place)
		a.set, a.generated = set.Name(), true
		applications = append(applications, a)
	}
	return applications
}

// warnOfSetFeatures names what a set does to its Applications that a root does not.
func (im *importer) warnOfSetFeatures(set manifest.Object) {
	for _, feature := range []struct {
		path []string
		hint string
	}{
		{[]string{"strategy", "rollingSync"}, `a root syncs no app in steps, and the controller may have been keeping "automated" off; see "stages" in the fleet file`},
		{[]string{"ignoreApplicationDifferences"}, "give the root Application ignoreDifferences for the same fields"},
	} {
		if set.Get("spec").Get(feature.path...) != nil {
			im.Findings.Add(diag.ImportCaveat, set.Place.At(), "%s of the ApplicationSet %q is not carried over", strings.Join(feature.path, "."), set.Name()).
				WithHint("%s", feature.hint)
		}
	}
}
