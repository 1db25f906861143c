// Package fleetedit administers the fleet file: its clusters, environments, teams, repos and freezes.
package fleetedit

import (
	"cmp"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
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
	// Like is a cluster whose labels, vars, entries, values files and releases it gets, where it has none of its own.
	Like string
	// Unset holds dotted keys to remove, such as "labels.env".
	Unset []string
}

func (e AddCluster) Apply(s *edit.Session) error {
	fleet, document, err := s.EditFleet()
	if err != nil {
		return err
	}
	s.Checks = append(s.Checks, checkTakesNothingAway)
	if e.Selector == "" && !selection.IsGlob(e.Name) {
		if err := selection.CheckNewCluster(e.Name); err != nil && fleet.Cluster(e.Name) == nil {
			return err
		}
		document.Delete(retired.Name(e.Name))
		document.DeleteIfEmpty(retired)
		if e.Like != "" {
			return e.applyLike(s, fleet, document)
		}
		return e.applyTo(e.Name, fleet, document)
	} else if e.Like != "" {
		return edit.Refuse("--like makes one cluster like another").WithHint("give one name, and no glob or selector")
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
	storeRef := jsonedit.ObjectField("storeRef", jsonedit.TextField("name", store),
		jsonedit.TextField("kind", e.ExternalSecret.StoreKind))
	at := edit.EntryPath(name)
	if e.ExternalSecret.StoreKind == "" && !document.Has(at.Key("credentials", "externalSecret", "storeRef", "name")) {
		storeRef = jsonedit.TextField("storeRef", store)
	}
	settings := jsonedit.Object(
		jsonedit.TextField("zone", e.Zone),
		jsonedit.Field("labels", jsonedit.TextMap(e.Labels)),
		jsonedit.Field("vars", jsonedit.TextMap(e.Vars)),
		jsonedit.ObjectField("destination", jsonedit.TextField("name", e.DestinationName),
			jsonedit.TextField("server", e.Server)),
		jsonedit.TextField("kubeVersion", e.KubeVersion),
		jsonedit.TextsField("apiVersions", e.APIVersions),
		jsonedit.ObjectField("credentials",
			jsonedit.ObjectField("vault", jsonedit.TextField("mount", e.Vault.Mount),
				jsonedit.TextField("path", e.Vault.Path), jsonedit.TextField("authRef", e.Vault.AuthRef)),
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
