// Package fleetedit administers the fleet file: its clusters, environments, teams, repos and freezes.
package fleetedit

import (
	"cmp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// AddCluster puts a cluster in the inventory, or updates it. A setting that is empty stays as it is.
type AddCluster struct {
	// Name may be a glob, and Selector may stand for it, to update clusters that are there.
	Name, Selector          string
	Labels, Vars            map[string]string
	DestinationName, Server string
	Zone, KubeVersion       string
	APIVersions             []string
	Vault                   struct{ Mount, Path, AuthRef string }
	ExternalSecret          struct{ Store, StoreKind, Key string }
	// Unset holds dotted keys to remove, such as "labels.env".
	Unset []string
}

func (e AddCluster) Apply(s *edit.Session) error {
	fleet, document, err := s.EditFleet()
	if err != nil {
		return err
	}
	s.Checks = append(s.Checks, checkAdditionSpares)
	if e.Selector == "" && !selection.IsGlob(e.Name) {
		if err := selection.CheckNewCluster(e.Name); err != nil && fleet.Cluster(e.Name) == nil {
			return err
		}
		return e.applyTo(e.Name, fleet, document)
	}
	clusters, err := inventoried(s, []string{cmp.Or(e.Name, "*")}, e.Selector)
	for _, cluster := range clusters {
		err = cmp.Or(err, e.applyTo(cluster.Name, fleet, document))
	}
	return err
}

// inventoried lists the clusters of the inventory that arguments name, each once.
func inventoried(s *edit.Session, typed []string, selector string) ([]*config.Cluster, error) {
	groups, err := s.Where(typed, selector)
	return edit.Only(s.Before.Fleet.Clusters, func(c *config.Cluster) bool {
		return slices.ContainsFunc(groups, func(group selection.Group) bool { return group.Has(c.Name) })
	}), err
}

func (e AddCluster) applyTo(name string, fleet *config.Fleet, document *jsonedit.Document) error {
	store := e.ExternalSecret.Store
	if old := fleet.Cluster(name); old != nil && store == "" && e.ExternalSecret.StoreKind != "" {
		store = old.Credentials.ExternalSecret().StoreRef().Node().Str() // the short form has only the name
	}
	storeRef := jsonedit.ObjectField("storeRef", jsonedit.TextField("name", store), jsonedit.TextField("kind", e.ExternalSecret.StoreKind))
	at := edit.EntryPath(name)
	if e.ExternalSecret.StoreKind == "" && !document.Has(at.Key("credentials", "externalSecret", "storeRef", "name")) {
		storeRef = jsonedit.TextField("storeRef", store)
	}
	settings := jsonedit.Object(
		jsonedit.TextField("zone", e.Zone),
		jsonedit.Field("labels", jsonedit.TextMap(e.Labels)),
		jsonedit.Field("vars", jsonedit.TextMap(e.Vars)),
		jsonedit.ObjectField("destination", jsonedit.TextField("name", e.DestinationName), jsonedit.TextField("server", e.Server)),
		jsonedit.TextField("kubeVersion", e.KubeVersion),
		jsonedit.TextsField("apiVersions", e.APIVersions),
		jsonedit.ObjectField("credentials",
			jsonedit.ObjectField("vault", jsonedit.TextField("mount", e.Vault.Mount), jsonedit.TextField("path", e.Vault.Path), jsonedit.TextField("authRef", e.Vault.AuthRef)),
			jsonedit.ObjectField("externalSecret", storeRef, jsonedit.TextField("key", e.ExternalSecret.Key))),
	)
	unset := slices.Clone(e.Unset)
	for _, either := range [][3]string{
		{"destination", "name", "server"}, {"destination", "server", "name"},
		{"credentials", "vault", "externalSecret"}, {"credentials", "externalSecret", "vault"},
	} {
		if !settings.At(jsonedit.Key(either[0], either[1])).IsAbsent() {
			unset = append(unset, either[0]+"."+either[2])
		}
	}
	return edit.Upsert(document, at, keys.Fleet.Lookup("clusters").Type.Elem, settings, unset)
}

// RemoveCluster forgets clusters on which no app runs: their lines in the inventory, and what names only them.
type RemoveCluster struct {
	// Names may be globs. They are never stages, or a repeat could take the rest of a stage of the cluster's name.
	Names    []string
	Selector string
	// DisableApps first takes every app off them.
	DisableApps bool
}

func (e RemoveCluster) Apply(s *edit.Session) error {
	fleet, document, err := s.EditFleet()
	if err != nil {
		return err
	}
	if s.Before.Failed() {
		return s.BrokenBefore()
	}
	clusters, err := e.find(s)
	if err != nil {
		return err
	}
	for _, cluster := range clusters {
		if err := cmp.Or(e.checkUnused(s.Before, cluster), checkSparesNamespaces(fleet, cluster)); err != nil {
			return err
		}
		document.Delete(edit.EntryPath(cluster.Name))
	}
	onlyTheirs := func(match config.Match) bool {
		matched := edit.Only(fleet.Clusters, match.Has)
		stays := func(c *config.Cluster) bool { return !slices.Contains(clusters, c) }
		return !match.Optional && len(clusters) > 0 && !slices.ContainsFunc(matched, stays)
	}
	for i, freeze := range slices.Backward(fleet.Freezes) {
		if onlyTheirs(freeze.Match) {
			document.Delete(freezes.Item(i))
			document.DeleteListIfEmpty(freezes)
		}
	}
	for _, app := range s.Before.Apps {
		if err := forget(s, app, clusters, onlyTheirs); err != nil {
			return err
		}
	}
	return nil
}

// find passes over a name that is not there, so that the command can be repeated.
func (e RemoveCluster) find(s *edit.Session) ([]*config.Cluster, error) {
	fleet := s.Before.Fleet
	var typed []string
	for _, name := range e.Names {
		switch {
		case fleet.Cluster(name) != nil || selection.IsGlob(name):
			typed = append(typed, name)
		case slices.Contains(fleet.StageNames(), name):
			s.Note("the inventory has no cluster %q; for the clusters of that stage, pass --selector stage=%[1]s", name)
		default:
			s.Note("the inventory has no cluster %q; %s", name, diag.Suggest(name, fleet.ClusterNames()))
		}
	}
	if len(typed) == 0 && len(e.Names) > 0 {
		return nil, nil
	}
	return inventoried(s, typed, e.Selector)
}

// forget takes the clusters' entries out of an app file, with the selectors that would then match nothing.
func forget(s *edit.Session, app *config.App, clusters []*config.Cluster, onlyTheirs func(config.Match) bool) error {
	if !slices.ContainsFunc(clusters, func(c *config.Cluster) bool { return app.Entry(c.Name) != nil }) &&
		!slices.ContainsFunc(app.Selectors, func(selector config.Selector) bool { return onlyTheirs(selector.Match) }) {
		return nil
	}
	a, err := s.EditApp(app)
	if err != nil {
		return err
	}
	for _, cluster := range clusters {
		a.Document.Delete(edit.EntryPath(cluster.Name))
	}
	for i, selector := range slices.Backward(a.App.Selectors) {
		if onlyTheirs(selector.Match) {
			a.DeleteSelector(i)
		}
	}
	if a.Document.Has(edit.SelectorsPath) {
		a.Document.DeleteIfEmpty(jsonedit.Key("clusters"))
	}
	return nil
}

func (e RemoveCluster) checkUnused(before *expand.Result, cluster *config.Cluster) error {
	var uses []edit.Use
	for _, app := range before.Apps {
		layers := before.Fleet.Stack(app, new(diag.List)).On(cluster)
		if e.DisableApps || !layers.Enabled().IsTrue() {
			continue
		}
		use := edit.Use{App: app.Name, File: app.File, By: "selector"}
		if layers.Entry != nil && layers.Entry.Enabled != nil {
			use.By = "entry"
		}
		uses = append(uses, use)
	}
	if len(uses) > 0 {
		return edit.StillUsed("the cluster "+cluster.Name, uses).
			WithHint("pass --disable-apps, or take each off it first: `argocd-fanout disable %s %s`",
				uses[0].App, cluster.Name)
	}
	return nil
}

func checkSparesNamespaces(fleet *config.Fleet, cluster *config.Cluster) error {
	for _, environment := range fleet.Environments {
		if fleet.DeleteOnRemove && environment.Match.Has(cluster) {
			return edit.Refuse("forgetting %s would DELETE the namespace of team %s there, since the fleet's onRemove is delete",
				cluster.Name, environment.Team.Name).
				WithHint("if that is meant, first remove the environment at %s, or narrow its match", environment.Spec.At)
		}
	}
	return nil
}
