package appset

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"sigs.k8s.io/yaml"
)

// The real controller judges a wider choice of sets in test/e2e.

var secrets = []Cluster{
	{Name: "Dev_1", Server: "https://dev", Labels: map[string]string{"env": "dev"}},
	{Name: "prod", Server: "https://prod", Labels: map[string]string{"env": "prod"}, Annotations: map[string]string{"account": "7"}},
}

func openRepo(string, string) (fs.FS, error) {
	files := fstest.MapFS{"vendor/charts": {Mode: fs.ModeDir}, "apps/empty": {Mode: fs.ModeDir}}
	for name, text := range map[string]string{
		"apps/Web_1/a": "", "apps/db/a": "", "apps/.hidden/a": "", "apps/ours/.argocd.json": "", "apps/file": "",
		"envs/dev/config.yaml": "{size: 1000000, db: {hosts: [a, b]}}", "envs/eu/prod/config.yaml": "[{size: 2}, {size: 3}]",
		"broken.yaml": "password: [hunter2", ".gitmodules": "[submodule \"c\"]\n\tpath = vendor/charts\n",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files, nil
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
	expansion, err := Expand(set, World{Clusters: clusters, Repos: &Repos{Open: openRepo}})
	if err != nil {
		return "", err
	}
	var names []string
	for _, application := range expansion.Applications {
		names = append(names, application.Application.Metadata().Name().Str())
	}
	for _, unset := range expansion.Unset {
		names = append(names, "unset:"+unset)
	}
	if len(expansion.Doubts) > 0 {
		names = append(names, "doubt")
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
			"{{.values.a}}-{{.values.b}}", "<no value>-prod unset:<no value> doubt"},
		"merge": {`generators: [{merge: {mergeKeys: [k], generators: [{list: {elements: [{k: a, v: "1"}, {k: b, v: "1"}]}}, {list: {elements: [{k: b, v: "2"}, {k: c, v: "3"}]}}]}}]`,
			"{{k}}{{v}}", "a1 b2"},
		"a default in a value of a matrix": {
			`goTemplate: true, generators: [{matrix: {generators: [{list: {elements: [{tier: gold}]}}, ` + prod + `, values: {v: '{{ .tier | default "basic" }}'}}}]}}]`,
			"{{.values.v}}", "basic doubt"},
		"folders": {`generators: [{git: {directories: [{path: "apps/*"}]}}]`, "{{path}}:{{path[0]}}:{{path.basenameNormalized}}", "apps/Web_1:apps:web-1 apps/db:apps:db"},
		"an exclude wins from before": {
			`goTemplate: true, generators: [{git: {pathParamPrefix: p, values: {v: "{{.p.path.basename}}"}, directories: [{path: "*/W*", exclude: true}, {path: "apps/**"}]}}]`,
			"{{.values.v}}", "db"},
		"a star in files crosses folders": {`generators: [{git: {files: [{path: "envs/*/config.yaml"}]}}]`, "{{path.basename}}:{{size}}", "dev:1e+06 prod:2 prod:3 doubt"},
		"files, flat, with an exclude": {
			`generators: [{git: {files: [{path: "envs/**/*.yaml"}, {path: "envs/eu/**", exclude: true}]}}]`, "{{db.hosts.1}}:{{path.filename}}", "b:config.yaml"},
		"two generators in one entry":  {`generators: [{list: {elements: [{name: x}]}, ` + prod[1:] + `}}]`, "{{name}}", "x prod"},
		"a tag over two lines is text": {`generators: [{list: {elements: [{a: x}]}}]`, "{{a\n\n}}", "{{a\n}}"},
		"slugify cuts first":           {`goTemplate: true, generators: [{list: {elements: [{a: "a__b_cd"}]}}]`, "{{slugify 5 false .a}}", "a-b"},
		"generator's template":         {`generators: [{list: {elements: [{a: x}], template: {metadata: {name: "own-{{a}}"}}}}]`, "shared", "own-x"},
		"patch":                        {`goTemplate: true, generators: [{list: {elements: [{a: x}]}}], templatePatch: "metadata: {name: p{{.a}}}"`, "n", "px"},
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
		{`generators: [{matrix: {generators: [` + one + `, {plugin: {}}]}}]`, "n", nil, "its plugin generator needs a running Argo CD"},
		{`generators: [{git: {directories: [{path: "vendor/*/*"}]}}]`, "n", nil, "the submodule vendor/charts"},
		{`generators: [{git: {files: [{path: broken.yaml}]}}]`, "n", nil, "broken.yaml holds neither"},
		{`goTemplate: true, generators: [{matrix: {generators: [{list: {elements: [{values: {a: x}}]}}, {clusters: {values: {b: z}}}]}}]`, "n", secrets, "fails to merge"},
		{`generators: [{git: {files: [{path: ../x}]}}]`, "n", nil, "not a plain pattern"},
		{`generators: [{clusters: {}}]`, "n", []Cluster{{Name: "a", Server: "1"}, {Name: "a", Server: "2"}}, "two cluster Secrets"},
		{`generators: [` + one + `]`, "{{a}} {{", nil, "nothing closes"},
		{`goTemplate: true, generators: [` + one + `]`, `{{ $_ := set . "b" 1 }}`, nil, "changes its own parameters"},
		{`goTemplate: true, generators: [` + one + `]`, `{{randInt 1 9}}`, nil, `"randInt" not defined`},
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
