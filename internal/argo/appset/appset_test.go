package appset

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// The real controller judges a wider choice of sets in test/e2e.

var secrets = []Cluster{
	{Name: "Dev_1", Server: "https://dev", Labels: map[string]string{"env": "dev"}},
	{Name: "prod", Server: "https://prod", Labels: map[string]string{"env": "prod"}, Annotations: map[string]string{"account": "7"}},
}

// expandNames expands a spec whose template has only a name.
func expandNames(t *testing.T, spec, name string, clusters []Cluster) (string, error) {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte("spec: {" + spec + ", template: {metadata: {name: '" + name + "'}}}"))
	if err != nil {
		t.Fatal(err)
	}
	set, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	expansion, err := Expand(set, clusters)
	if err != nil {
		return "", err
	}
	var names []string
	for _, application := range expansion.Applications {
		names = append(names, application.Metadata().Name().Str())
	}
	for _, unset := range expansion.Unset {
		names = append(names, "unset:"+unset)
	}
	return strings.Join(names, " "), nil
}

func TestGenerators(t *testing.T) {
	const prod = `{clusters: {selector: {matchLabels: {env: prod}}`
	for title, c := range map[string]struct{ spec, name, want string }{
		"list":                             {`generators: [{list: {elements: [{a: x, values: {b: z}}]}}]`, "{{a}}-{{ values.b }}-{{other}}", "x-z-{{other}}"},
		"local cluster without a selector": {`generators: [{clusters: {}}]`, "{{nameNormalized}}", "dev-1 prod in-cluster"},
		"NotIn leaves the local one out": {
			`generators: [{clusters: {selector: {matchExpressions: [{key: env, operator: NotIn, values: [dev]}]}}}]`, "{{name}}", "prod"},
		"selector on a server":   {`generators: [{clusters: {}, selector: {matchLabels: {server: "https://dev"}}}]`, "{{name}}", "Dev_1"},
		"annotations and values": {`generators: [` + prod + `, values: {v: "{{name}}!"}}}]`, "{{metadata.annotations.account}}{{values.v}}", "7prod!"},
		"missing annotation":     {`generators: [` + prod + `}}]`, "{{metadata.annotations.x}}", "{{metadata.annotations.x}} unset:{{metadata.annotations.x}}"},
		"missing key in Go":      {`goTemplate: true, generators: [` + prod + `}}]`, "{{.x}}", "<no value> unset:<no value>"},
		"second of a matrix sees the first": {
			`generators: [{matrix: {generators: [{list: {elements: [{e: dev}]}}, {clusters: {selector: {matchLabels: {env: "{{e}}"}}}}]}}]`, "{{e}}:{{name}}", "dev:Dev_1"},
		"values in a matrix see only their cluster": {
			`goTemplate: true, generators: [{matrix: {generators: [{list: {elements: [{e: x}]}}, ` + prod + `, values: {a: "{{.e}}", b: "{{.name}}"}}}]}}]`,
			"{{.values.a}}-{{.values.b}}", "<no value>-prod unset:<no value>"},
		"merge": {`generators: [{merge: {mergeKeys: [k], generators: [{list: {elements: [{k: a, v: "1"}, {k: b, v: "1"}]}}, {list: {elements: [{k: b, v: "2"}, {k: c, v: "3"}]}}]}}]`,
			"{{k}}{{v}}", "a1 b2"},
		"generator's template": {`generators: [{list: {elements: [{a: x}], template: {metadata: {name: "own-{{a}}"}}}}]`, "shared", "own-x"},
		"patch":                {`goTemplate: true, generators: [{list: {elements: [{a: x}]}}], templatePatch: "metadata: {name: p{{.a}}}"`, "n", "px"},
		"functions": {`goTemplate: true, generators: [{list: {elements: [{a: "One/Two.three"}]}}]`,
			"{{normalize .a}} {{slugify 9 .a}} {{slugify 9 false .a}}", "one-two.three one-two one-two-t"},
	} {
		if got, err := expandNames(t, c.spec, c.name, secrets); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", title, got, err, c.want)
		}
	}
}

func TestErrors(t *testing.T) {
	const one = `{list: {elements: [{a: x}]}}`
	fleet := []Cluster{{Name: "prod", FromFleet: true}}
	for _, c := range []struct {
		spec, name string
		clusters   []Cluster
		want       string
	}{
		{`generators: [{matrix: {generators: [` + one + `, {git: {}}]}}]`, "n", nil, "its git generator needs a running Argo CD"},
		{`generators: [{clusters: {}}]`, "n", nil, "no clusters are known"},
		{`generators: [{clusters: {}}]`, "{{server}}", fleet, "server, which the fleet file does not give"},
		{`generators: [{clusters: {}}]`, "{{metadata.annotations.a}}", fleet, "annotations, which a fleet file does not hold"},
		{`generators: [{list: {elements: [{a: 1}]}}]`, "n", nil, `"a" must be a string`},
		{`generators: [{matrix: {generators: [` + one + `]}}]`, "n", nil, "two generators, not 1"},
		{`generators: [{matrix: {generators: [` + one + `, {list: {elements: [{a: z}]}}]}}]`, "n", nil, `give "a" different values`},
		{`generators: [{merge: {mergeKeys: [a], generators: [{list: {elements: [{a: x}, {a: x}]}}, ` + one + `]}}]`, "n", nil, "have the same"},
		{`generators: [{list: {}, selector: {matchExpressions: [{key: a, operator: In}]}}]`, "n", nil, `operator "In" with 0 values`},
		{`goTemplate: true, goTemplateOptions: [missingkey=error], generators: [` + one + `]`, "{{.b}}", nil, `no entry for key "b"`},
		{`goTemplate: true, goTemplateOptions: [strict], generators: []`, "n", nil, "not one of Go's template options"},
		{`goTemplate: true, generators: [` + one + `]`, `{{env "HOME"}}`, nil, `"env" not defined`},
		{`goTemplate: true, generators: [` + one + `]`, `{{randAlpha 3}}`, nil, `"randAlpha" not defined`},
		{`generators: [` + one + `], templatePatch: "spec: {$patch: replace}"`, "n", nil, "directives"},
	} {
		if _, err := expandNames(t, c.spec, c.name, c.clusters); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.spec, err, c.want)
		}
	}
}
