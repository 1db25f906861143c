package params

import (
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/yamlout"
)

// PluginYAML is the file that registers this program with Argo CD's cmp-server.
func PluginYAML() ([]byte, error) {
	const header = `# Made from internal/core/params; after a change there, run: go test ./tools/generated -update
# There is no "discover": it would capture child Applications that lie beside an app file.
# There is no "version": Argo CD would add it to the plugin's name.
`
	text, object := jsondoc.T, jsondoc.O
	var announced []*jsondoc.Node
	for _, p := range All {
		entry := jsondoc.NewObject(text("name", p.Name), text("title", p.Name), text("tooltip", p.Doc),
			text("collectionType", p.Shape()))
		if p.IsToggle() {
			entry = entry.With("itemType", jsondoc.NewString("boolean"))
		}
		announced = append(announced, entry)
	}
	body, err := yamlout.Marshal(jsondoc.NewObject(text("apiVersion", names.ArgoAPIVersion),
		text("kind", "ConfigManagementPlugin"),
		object("metadata", text("name", names.Plugin)),
		object("spec",
			object("generate", jsondoc.M("command", jsondoc.NewStrings("argocd-fanout", "generate"))),
			object("parameters", jsondoc.M("static", jsondoc.NewArray(announced...))))))
	return append([]byte(header), body...), err
}
