package expand

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

const vaultAPIVersion = "secrets.hashicorp.com/v1beta1"

// credentials is the object from which an operator makes Argo CD's Secret for a cluster.
// The store gives "server" and "config"; the name and the labels come from the inventory.
func (r *run) credentials(cluster *config.Cluster) *jsondoc.Node {
	name := names.Object("cluster-" + cluster.Name)
	metadata := r.fleetMetadata(name, projectWave, true)
	labels := jsondoc.NewObject(jsondoc.T("argocd.argoproj.io/secret-type", "cluster"))
	for label, value := range cluster.OwnLabels() {
		labels = labels.With(label, jsondoc.NewString(value))
	}
	labels = labels.With(config.NameLabel, jsondoc.NewString(names.LabelValue(cluster.Name)))
	fields := jsondoc.NewObject(jsondoc.T("name", templateText(cmp.Or(cluster.Destination.Name().Str(), cluster.Name))))
	if server := cluster.Destination.Server(); server != nil {
		fields = fields.With("server", jsondoc.NewString(templateText(server.Text)))
	}

	if vault := cluster.Credentials.Vault(); vault != nil {
		templates := fields.Map(func(_ string, value *jsondoc.Node) *jsondoc.Node {
			return jsondoc.NewObject(jsondoc.M("text", value))
		})
		destination := jsondoc.NewObject(jsondoc.T("name", name), jsondoc.M("labels", labels))
		return vaultSecret(metadata, vault, vault.AuthRef(), destination, templates)
	}
	external := cluster.Credentials.ExternalSecret()
	store := external.StoreRef()
	if store.Node().Is(jsondoc.String) {
		store = store.Of(jsondoc.NewObject(jsondoc.M("name", store.Node())))
	}
	return manifest("external-secrets.io/v1", "ExternalSecret", metadata, jsondoc.NewObject(
		jsondoc.O("secretStoreRef", jsondoc.M("name", store.Name()),
			jsondoc.T("kind", cmp.Or(store.KindName().Str(), "SecretStore"))),
		jsondoc.O("target", jsondoc.T("name", name), jsondoc.O("template",
			jsondoc.T("engineVersion", "v2"), jsondoc.T("mergePolicy", "Merge"),
			jsondoc.O("metadata", jsondoc.M("labels", labels)), jsondoc.M("data", fields))),
		// A root that applies server-side takes a default inside the list for a difference. One from bootstrap ignores
		// them all; for any other, these are the three that every release of the operator has.
		jsondoc.M("dataFrom", jsondoc.NewArray(jsondoc.NewObject(jsondoc.O("extract", jsondoc.M("key", external.Key()),
			jsondoc.T("conversionStrategy", "Default"), jsondoc.T("decodingStrategy", "None"),
			jsondoc.T("metadataPolicy", "None"))))),
	))
}

// inVault is the place of a secret.
type inVault interface {
	Mount() *jsondoc.Node
	Path() *jsondoc.Node
}

// vaultSecret is a VaultStaticSecret that copies a secret into destination.
func vaultSecret(metadata *jsondoc.Node, from inVault, authRef, destination, templates *jsondoc.Node) *jsondoc.Node {
	transformation := jsondoc.NewObject(jsondoc.M("excludeRaw", yes), jsondoc.M("templates", templates))
	return manifest(vaultAPIVersion, "VaultStaticSecret", metadata, jsondoc.NewObject(
		jsondoc.T("type", "kv-v2"), jsondoc.M("mount", from.Mount()), jsondoc.M("path", from.Path()),
		jsondoc.M("vaultAuthRef", authRef), jsondoc.T("refreshAfter", "1h"),
		jsondoc.M("destination", destination.With("create", yes).With("transformation", transformation)),
	))
}

// templateText keeps text as text in a field that an operator reads as a Go template.
func templateText(value string) string {
	if strings.Contains(value, "{{") {
		return "{{ " + strconv.Quote(value) + " }}"
	}
	return value
}
