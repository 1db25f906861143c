package importer

import (
	"errors"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

// application is one Application to import.
type application struct {
	name     string
	authored *argo.Application
	place    Place
	// set is the ApplicationSet that owns it, or that it was generated from.
	set string
	// generated marks one that a set in the input gave, and ours one that an app file gave.
	generated, ours bool
	zone            string
	cluster         *cluster
}

func newApplication(object *argo.Application, set string, place Place) *application {
	return &application{
		name: object.Metadata().Name().Str(), authored: authoredFields(object), place: place, set: set,
		ours: object.Metadata().Annotations().Get(names.FileAnnotation) != nil,
	}
}

func (a *application) source() *argo.Source { return argo.MainSource(a.authored.Spec().AllSources()) }

func (a *application) chart() string { return a.source().Chart().Str() }

// isRoot tells a root from the children that also use this plugin, which say what file made them.
func (a *application) isRoot() bool {
	return a.source().Plugin().Name().Str() == names.Plugin && !a.ours
}

// collect gives the input's Applications, and those that its sets generate.
func (im *importer) collect(in *Input) []*application {
	var applications []*application
	live := map[string]bool{}
	for _, a := range in.applications {
		live[a.set] = true
		if a.isRoot() {
			im.caveat(a.place, "the Application %q is a root of this plugin, so it is passed over", a.name).
				WithHint("leave it out of the input: a root cannot make itself")
			continue
		}
		applications = append(applications, a)
	}
	clusters := im.generatorClusters()
	for _, set := range in.sets {
		im.warnOfSetFeatures(set)
		// The live Applications are the better witness: they are what runs.
		if set.Metadata.Name == "" || !live[set.Metadata.Name] {
			applications = append(applications, im.expand(set, clusters)...)
		}
	}
	return applications
}

func (im *importer) expand(set applicationSet, clusters []appset.Cluster) []*application {
	expansion, err := appset.Expand(set.Set, clusters)
	if err != nil {
		hint := "import its live Applications: " +
			"kubectl get applications -n argocd -o yaml | argocd-fanout import - --out DIR"
		if errors.Is(err, appset.ErrNoClusters) {
			hint = "add Argo CD's cluster Secrets to the input, or list the clusters in a fleet file; or " + hint
		}
		im.Findings.Add(diag.NotImported, set.place.At(), "the ApplicationSet %q is not imported: %v", set.Metadata.Name, err).
			WithHint("%s", hint)
		im.SetsLeft++
		return nil
	}
	if len(expansion.Applications) == 0 {
		im.caveat(set.place, "the ApplicationSet %q generates no Application", set.Metadata.Name).
			WithHint("if it has live ones, a cluster or one of its labels is missing from the input")
	}
	if len(expansion.Unset) > 0 {
		im.caveat(set.place, "the ApplicationSet %q leaves %s in an Application, for lack of a value",
			set.Metadata.Name, strings.Join(expansion.Unset, ", ")).
			WithHint("Argo CD does the same; if the live Application has a value there, import that")
	}
	var applications []*application
	for _, object := range expansion.Applications {
		a := newApplication(object, set.Metadata.Name, set.place)
		a.generated = true
		applications = append(applications, a)
	}
	return applications
}

// warnOfSetFeatures names what a set does to its Applications that a root does not.
func (im *importer) warnOfSetFeatures(set applicationSet) {
	const message = "%s of the ApplicationSet %q is not carried over"
	if set.Spec.Strategy.RollingSync != nil {
		im.caveat(set.place, message, "strategy.rollingSync", set.Metadata.Name).WithHint(
			`a root syncs no app in steps, and the controller may have been keeping "automated" off; see "stages" in the fleet file`)
	}
	if set.Spec.IgnoreApplicationDifferences != nil {
		im.caveat(set.place, message, "ignoreApplicationDifferences", set.Metadata.Name).
			WithHint("give the root Application ignoreDifferences for the same fields")
	}
}
