package edit

import (
	"cmp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/pick"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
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

func (e AddCluster) apply(s *session) error {
	fleet, document, err := s.editFleet()
	if err != nil {
		return err
	}
	s.checks = append(s.checks, checkAdditionSpares)
	if e.Selector == "" && !pick.IsGlob(e.Name) {
		if err := pick.CheckNewCluster(e.Name); err != nil && fleet.Cluster(e.Name) == nil {
			return err
		}
		return e.applyTo(e.Name, fleet, document)
	}
	clusters, err := s.inventoried([]string{cmp.Or(e.Name, "*")}, e.Selector)
	for _, cluster := range clusters {
		err = cmp.Or(err, e.applyTo(cluster.Name, fleet, document))
	}
	return err
}

// inventoried lists the clusters of the inventory that arguments name, each once.
func (s *session) inventoried(typed []string, selector string) ([]*config.Cluster, error) {
	groups, err := s.where(typed, selector)
	return only(s.before.Fleet.Clusters, func(c *config.Cluster) bool {
		return slices.ContainsFunc(groups, func(group pick.Group) bool { return group.Has(c.Name) })
	}), err
}

func (e AddCluster) applyTo(name string, fleet *config.Fleet, document *jsonedit.Document) error {
	store := e.ExternalSecret.Store
	if old := fleet.Cluster(name); old != nil && store == "" && e.ExternalSecret.StoreKind != "" {
		store = old.Credentials.ExternalSecret().StoreRef().Node().Str() // the short form has only the name
	}
	storeRef := object("storeRef", text("name", store), text("kind", e.ExternalSecret.StoreKind))
	at := entryOf(name)
	if e.ExternalSecret.StoreKind == "" && !document.Has(at.Key("credentials", "externalSecret", "storeRef", "name")) {
		storeRef = text("storeRef", store)
	}
	settings := jsonedit.Object(
		text("zone", e.Zone),
		jsonedit.Field("labels", textMap(e.Labels)),
		jsonedit.Field("vars", textMap(e.Vars)),
		object("destination", text("name", e.DestinationName), text("server", e.Server)),
		text("kubeVersion", e.KubeVersion),
		texts("apiVersions", e.APIVersions),
		object("credentials",
			object("vault", text("mount", e.Vault.Mount), text("path", e.Vault.Path), text("authRef", e.Vault.AuthRef)),
			object("externalSecret", storeRef, text("key", e.ExternalSecret.Key))),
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
	return upsert(document, at, keys.Fleet.Lookup("clusters").Type.Elem, settings, unset)
}

// RemoveCluster forgets clusters on which no app runs: their lines in the inventory, and what names only them.
type RemoveCluster struct {
	// Names may be globs. They are never stages, or a repeat could take the rest of a stage of the cluster's name.
	Names    []string
	Selector string
	// DisableApps first takes every app off them.
	DisableApps bool
}

func (e RemoveCluster) apply(s *session) error {
	fleet, document, err := s.editFleet()
	if err != nil {
		return err
	}
	if s.before.Failed() {
		return s.brokenBefore()
	}
	clusters, err := e.find(s)
	if err != nil {
		return err
	}
	for _, cluster := range clusters {
		if err := cmp.Or(e.checkUnused(s.before, cluster), checkSparesNamespaces(fleet, cluster)); err != nil {
			return err
		}
		document.Delete(entryOf(cluster.Name))
	}
	onlyTheirs := func(match config.Match) bool {
		matched := only(fleet.Clusters, match.Has)
		stays := func(c *config.Cluster) bool { return !slices.Contains(clusters, c) }
		return !match.Optional && len(clusters) > 0 && !slices.ContainsFunc(matched, stays)
	}
	for i, freeze := range slices.Backward(fleet.Freezes) {
		if onlyTheirs(freeze.Match) {
			document.Delete(freezes.Item(i))
			document.DeleteListIfEmpty(freezes)
		}
	}
	for _, app := range s.before.Apps {
		if err := s.forget(app, clusters, onlyTheirs); err != nil {
			return err
		}
	}
	return nil
}

// find passes over a name that is not there, so that the command can be repeated.
func (e RemoveCluster) find(s *session) ([]*config.Cluster, error) {
	fleet := s.before.Fleet
	var typed []string
	for _, name := range e.Names {
		switch {
		case fleet.Cluster(name) != nil || pick.IsGlob(name):
			typed = append(typed, name)
		case slices.Contains(fleet.StageNames(), name):
			s.note("the inventory has no cluster %q; for the clusters of that stage, pass --selector stage=%[1]s", name)
		default:
			s.note("the inventory has no cluster %q; %s", name, diag.Suggest(name, fleet.ClusterNames()))
		}
	}
	if len(typed) == 0 && len(e.Names) > 0 {
		return nil, nil
	}
	return s.inventoried(typed, e.Selector)
}

// forget takes the clusters' entries out of an app file, with the selectors that would then match nothing.
func (s *session) forget(app *config.App, clusters []*config.Cluster, onlyTheirs func(config.Match) bool) error {
	if !slices.ContainsFunc(clusters, func(c *config.Cluster) bool { return app.Entry(c.Name) != nil }) &&
		!slices.ContainsFunc(app.Selectors, func(selector config.Selector) bool { return onlyTheirs(selector.Match) }) {
		return nil
	}
	a, err := s.editApp(app)
	if err != nil {
		return err
	}
	for _, cluster := range clusters {
		a.document.Delete(entryOf(cluster.Name))
	}
	for i, selector := range slices.Backward(a.app.Selectors) {
		if onlyTheirs(selector.Match) {
			a.deleteSelector(i)
		}
	}
	if a.document.Has(selectors) {
		a.document.DeleteIfEmpty(jsonedit.Key("clusters"))
	}
	return nil
}

func (e RemoveCluster) checkUnused(before *expand.Result, cluster *config.Cluster) error {
	var uses []Use
	for _, app := range before.Apps {
		layers := before.Fleet.Stack(app, new(diag.List)).On(cluster)
		if e.DisableApps || !layers.Enabled().IsTrue() {
			continue
		}
		use := Use{App: app.Name, File: app.File, By: "selector"}
		if layers.Entry != nil && layers.Entry.Enabled != nil {
			use.By = "entry"
		}
		uses = append(uses, use)
	}
	if len(uses) > 0 {
		return stillUsed("the cluster "+cluster.Name, uses).
			hint("pass --disable-apps, or take each off it first: `argocd-fanout disable %s %s`",
				uses[0].App, cluster.Name)
	}
	return nil
}

func checkSparesNamespaces(fleet *config.Fleet, cluster *config.Cluster) error {
	for _, environment := range fleet.Environments {
		if fleet.DeleteOnRemove && environment.Match.Has(cluster) {
			return refuse("forgetting %s would DELETE the namespace of team %s there, since the fleet's onRemove is delete",
				cluster.Name, environment.Team.Name).
				hint("if that is meant, first remove the environment at %s, or narrow its match", environment.Spec.At)
		}
	}
	return nil
}
