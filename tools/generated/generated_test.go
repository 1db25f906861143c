package generated

import (
	"bytes"
	_ "embed"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
)

var update = flag.Bool("update", false, "write the generated files again")

const notice = "<!-- Made from the code. To change it, change the code and run: go test ./tools/generated -update -->\n\n"

func assertCommitted(t *testing.T, name, want string) {
	t.Helper()
	file := filepath.Join("..", "..", name)
	if *update {
		if err := os.WriteFile(file, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(got), want); diff != "" {
		t.Errorf("%s has drifted; run: go test ./tools/generated -update\n%s", name, diff)
	}
}

func TestSchemas(t *testing.T) {
	for name, schema := range map[string]*keys.Schema{"argocd": keys.AppSchema(), "argocd-fleet": keys.FleetSchema()} {
		var text bytes.Buffer
		if err := diag.WriteIndented(&text, schema); err != nil {
			t.Fatal(err)
		}
		assertCommitted(t, "schemas/"+name+".schema.json", text.String())
	}
}

func TestPluginYAML(t *testing.T) {
	text, err := params.PluginYAML()
	if err != nil {
		t.Fatal(err)
	}
	assertCommitted(t, "plugin.yaml", string(text))
}

//go:embed testdata/values.md
var valuesSection string

func TestReference(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Reference\n\n" + notice + "Every parameter and every key. [The app file](app-file.md) and [the fleet file](fleet.md) explain how they work together.\n")
	page.WriteString("\n## Parameters\n\nA root Application sets these under `plugin.parameters`. On the command line each is a flag of the same name, and `dir` is the argument.\n" +
		"A list may also be one string with commas. An unknown parameter is an error.\n\n| Parameter | Form | Meaning |\n|---|---|---|\n")
	for _, p := range params.All {
		form := "`" + p.Shape() + "`"
		if p.IsToggle() {
			form = "`string`: `\"true\"`"
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", p.Name, form, p.Doc)
	}
	assertCommitted(t, "docs/reference.md", page.String()+keys.Reference()+valuesSection)
}
