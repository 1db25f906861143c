package edit

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

// AddCluster puts a cluster in the inventory, or updates it. A setting that is empty stays as it is.
type AddCluster struct {
	Name                    string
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
	store := e.ExternalSecret.Store
	if old := fleet.Cluster(e.Name); old != nil && store == "" && e.ExternalSecret.StoreKind != "" {
		store = old.Credentials.ExternalSecret().StoreRef().Node().Str() // the short form has only the name
	}
	storeRef := object("storeRef", text("name", store), text("kind", e.ExternalSecret.StoreKind))
	at := entryOf(e.Name)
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
	s.checks = append(s.checks, checkAdditionSpares)
	return upsert(document, at, keys.Fleet.Lookup("clusters").Type.Elem, settings, unset)
}

// RemoveCluster forgets a cluster on which no app runs: its line in the inventory, and the entries that disable apps there.
type RemoveCluster struct{ Name string }

func (e RemoveCluster) apply(s *session) error {
	fleet, document, err := s.editFleet()
	if err != nil {
		return err
	}
	if s.before.Failed() {
		return s.brokenBefore()
	}
	cluster := fleet.Cluster(e.Name)
	if cluster == nil {
		s.note("the inventory has no cluster %q; %s", e.Name, diag.Suggest(e.Name, fleet.ClusterNames()))
		return nil
	}
	if err := checkUnused(s.before, cluster); err != nil {
		return err
	}
	document.Delete(entryOf(e.Name))
	for _, app := range s.before.Apps {
		if app.Entry(e.Name) == nil {
			continue
		}
		if document, err = s.open(app.File); err != nil {
			return err
		}
		if document.Delete(entryOf(e.Name)); len(app.Selectors) > 0 {
			document.DeleteIfEmpty(jsonedit.Key("clusters"))
		}
	}
	return nil
}

func checkUnused(before *expand.Result, cluster *config.Cluster) error {
	var uses []Use
	for _, app := range before.Apps {
		layers := before.Fleet.Stack(app, new(diag.List)).On(cluster)
		if !layers.Enabled().IsTrue() {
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
			hint("take each off it first: `argocd-fanout disable %s %s`", uses[0].App, cluster.Name)
	}
	for _, environment := range before.Fleet.Environments {
		if before.Fleet.DeleteOnRemove && environment.Match.Has(cluster) {
			return refuse("forgetting %s would DELETE the namespace of team %s there, since the fleet's onRemove is delete",
				cluster.Name, environment.Team.Name).
				hint("if that is meant, first remove the environment at %s, or narrow its match", environment.Spec.At)
		}
	}
	return nil
}
