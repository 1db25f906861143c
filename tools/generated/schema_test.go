package generated

import (
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tailscale/hujson"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

func schemaError(t *testing.T, file string, text []byte) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("../../schemas/" + strings.TrimSuffix(file[1:], "json") + "schema.json")
	if err != nil {
		t.Fatal(err)
	}
	if text, err = hujson.Standardize(text); err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return schema.Validate(value)
}

func TestTheSchemasAcceptEveryExample(t *testing.T) {
	examples, checked := os.DirFS("../../examples"), 0
	err := fs.WalkDir(examples, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != names.AppFile && entry.Name() != names.FleetFile {
			return err
		}
		text, err := fs.ReadFile(examples, name)
		if checked++; err == nil {
			if err := schemaError(t, entry.Name(), text); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		return err
	})
	if err != nil || checked < 10 {
		t.Errorf("checked %d files: %v", checked, err)
	}
}

func TestTheSchemaAndTheChecksAgree(t *testing.T) {
	for text, valid := range map[string]bool{
		`{"values": false, "project": null, "each": [{"a": "b"}]}`:                              true,
		`{"syncPolicy": {"syncOptions": {"A": true, "B": null}}, "each": {"directories": "*"}}`: true,
		`{"source": {"helm": {"valuesObject": {"x": [null]}}}, "onRemove": null}`:               true,
		`{"enabled": true}`:                            false,
		`{"onRemove": "orphan"}`:                       false,
		`{"syncWave": 1.5}`:                            false,
		`{"selectors": [{"enabled": true}]}`:           false,
		`{"clusters": {"a": {"source": {"x": 1}}}}`:    false,
		`{"source": {"helm": {"valueFiles": [null]}}}`: false,
	} {
		var findings diag.List
		keys.App.Check(jsondoc.Parse(&diag.File{Text: []byte(text)}, &findings), &findings)
		if err := schemaError(t, names.AppFile, []byte(text)); (err == nil) != valid || (len(findings) == 0) != valid {
			t.Errorf("%s: the schema says %v, and the checks say %q", text, err, findings.Text(false))
		}
	}
}
