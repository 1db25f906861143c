package importer

import (
	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
)

// application is one Application to import.
type application struct {
	provenance
	name     string
	authored *argo.Application
	// setName is that of the ApplicationSet that owns it, or that it was generated from.
	setName string
	// set is nil unless the input has that set, and the set generates this name.
	// Then marked is authored with the marks of the set's parameters, and origin says why it exists.
	set    *applicationSet
	marked *argo.Application
	origin appset.Origin
	// ours marks one that an app file gave. Under --merge, file is that file, for those that are there already.
	ours    bool
	file    string
	cluster *cluster
}

func newApplication(object *argo.Application, setName string, from provenance) *application {
	return &application{
		provenance: from, name: object.Metadata().Name().Str(), authored: authoredFields(object), setName: setName,
		ours: object.Metadata().Annotations().Get(names.FileAnnotation) != nil,
	}
}

func (a *application) source() *argo.Source { return argo.MainSource(a.authored.Spec().AllSources()) }

func (a *application) chart() string { return a.source().Chart().Str() }

// isRoot tells a root from the children that also use this plugin, which say what file made them.
func (a *application) isRoot() bool {
	return a.source().Plugin().Name().Str() == names.Plugin && !a.ours
}
