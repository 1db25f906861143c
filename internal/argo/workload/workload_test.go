package workload

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

type renderCase struct {
	repo   files
	source string
	want   string
}

func runCases(t *testing.T, cases map[string]renderCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			wantResult(t, rendererFor(t, c.repo).Render(t.Context(), app(t, c.source)), c.want)
		})
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	web := chart("c", ".Values.message")
	needs := func(repository string) files {
		return web.with(files{"c/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, repository: '" + repository + "'}]}"})
	}
	runCases(t, map[string]renderCase{
		"no folder":       {web, "path: gone", "error: has no folder gone at main"},
		"no values file":  {web, "{path: c, helm: {valueFiles: [gone.yaml]}}", "error: values file: open c/gone.yaml"},
		"broken values":   {web.with(files{"v.yaml": "a: [\n"}), "{path: c, helm: {valueFiles: [/v.yaml]}}", "error: v.yaml: "},
		"two types":       {web, "{path: c, helm: {}, directory: {}}", "error: only one of"},
		"mistyped option": {web, "{path: c, helm: {skipCrds: 'no'}}", "error: source.helm.skipCrds must be true or false"},
		"mistyped override": {
			web.with(files{"c/.argocd-source.yaml": "helm: {parameters: [{name: a, value: 1}]}"}), "path: c",
			"error: c/.argocd-source.yaml: source.helm.parameters.*.value must be a string",
		},
		"release name": {web, "{path: c, helm: {releaseName: Not_Valid}}", `error: release name "Not_Valid"`},
		"schema":       {web.with(files{"c/values.schema.json": `{"required": ["size"]}`}), "path: c", "error: missing property 'size'"},
		"old cluster": {
			web.with(files{"c/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, kubeVersion: '>=1.30'}"}),
			"{path: c, helm: {kubeVersion: '1.29.1'}}", "error: needs Kubernetes >=1.30",
		},
		"no dependency":     {needs("https://charts.example.com"), "path: c", "error: dependency db: chart db 1.0.0 from https://charts.example.com: not in the cache"},
		"stale lock":        {needs("file://../db").with(files{"c/Chart.lock": "digest: sha256:0"}), "path: c", "error: lock file is out of step"},
		"bad kustomization": {files{"k/kustomization.yaml": "resourses: []"}, "path: k", `error: k/kustomization.yaml: invalid Kustomization: json: unknown field "resourses"`},
		"Jsonnet":           {files{"d/a.jsonnet": "\n{a: self.b}"}, "path: d", "error: Field does not exist: b d/a.jsonnet:2:"},
		"JSON without kind": {files{"d/.argocd.json": "{}"}, "path: d", "error: d/.argocd.json: not a Kubernetes object"},
		"password in a URL": {nil, "{repoURL: 'https://me:secret@git.example.com/x.git', path: d}", "error: https://*********@git.example.com/x.git"},
	})
}

func TestErrorsQuoteNoSecret(t *testing.T) {
	secret := files{"k/s.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}}", "k/a.env": "A=hunter\xe9"}
	kustomized := func(text string) renderCase {
		return renderCase{repo: secret.with(files{"k/kustomization.yaml": "resources: [s.yaml]\n" + text}), source: "path: k"}
	}
	for name, c := range map[string]renderCase{
		"a broken patch":           kustomized(`patches: [{patch: "kind: Secret\n stringData: {p: hunter}\nmetadata: {name: s}"}]`),
		"a patch with no target":   kustomized(`patches: [{patch: '[{"op": "add", "path": "/stringData", "value": "hunter"}]'}]`),
		"a broken patch, of old":   kustomized(`patchesJson6902: [{target: {kind: Secret, name: s}, patch: '[{"op": "add", "value": "hunter"'}]`),
		"a broken strategic merge": kustomized(`patchesStrategicMerge: ["kind: Secret\n stringData: {p: hunter}"]`),
		"an object with no name":   {secret.with(files{"k/kustomization.yaml": "resources: [s.yaml]", "k/s.yaml": "{kind: Secret, stringData: {p: hunter}}"}), "path: k", ""},
		"Latin-1 in an env file":   kustomized("secretGenerator: [{name: e, envs: [a.env]}]"),
		"broken Jsonnet":           {files{"d/a.jsonnet": "{p: 'hunter' q}"}, "path: d", ""},
		"failing Jsonnet":          {files{"d/a.jsonnet": "{p: 'hunter', q: self.r}"}, "path: d", ""},
		"a text taken for a list":  {chart("c", "1").with(files{"c/templates/a.yaml": "{{ range .Values.p }}{{ end }}"}), "{path: c, helm: {values: 'p: hunter'}}", ""},
	} {
		got := summary(rendererFor(t, c.repo).Render(t.Context(), app(t, c.source)))
		if !strings.HasPrefix(got, "error: ") || strings.Contains(got, "hunter") || strings.Contains(got, "104 117 110") {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestWhatIsNotRenderedIsNamed(t *testing.T) {
	runCases(t, map[string]renderCase{
		"secrets":   {chart("c", "1"), "{path: c, helm: {valueFiles: ['secrets+age-import:///key?s.yaml']}}", "without a chart with values from secrets+age-import://"},
		"plugin":    {nil, "{path: d, plugin: {name: tanka}}", "without the output of the plugin tanka"},
		"submodule": {files{".gitmodules": "", "vendor/.git": ""}, "path: vendor/m", "without the git submodule vendor"},
		"a root":    {files{"d/a": ""}, "{path: d, plugin: {name: argocd-fanout}}", "without the output of the plugin argocd-fanout"},
		"repeats": {
			files{"d/a.yaml": configMap("a", "x"), "d/b.yaml": configMap("a", "z")}, "path: d",
			"a=z; ConfigMap a is rendered more than once, and Argo CD keeps the last",
		},
	})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	saved := "\ufeff# note\r\napiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {name: a}\r\ndata:\r\n  value: x\r\n"
	runCases(t, map[string]renderCase{
		"manifest":      {files{"d/a.yaml": saved}, "path: d", "a=x"},
		"kustomization": {files{"k/a.yaml": saved, "k/kustomization.yaml": "\ufeffresources:\r\n- a.yaml\r\n"}, "{path: k, kustomize: {namePrefix: p-}}", "p-a=x"},
		"values": {
			chart("c", ".Values.message").with(files{"v.yaml": "\ufeffmessage: hi\r\n", "c/.argocd-source.yaml": "\ufeffhelm:\r\n  valueFiles: [/v.yaml]\r\n"}),
			"path: c", "web=hi",
		},
	})
}

func TestNothingReadsOutsideItsRepo(t *testing.T) {
	outside := filepath.ToSlash(filepath.Join(t.TempDir(), "outside.json"))
	if err := os.WriteFile(outside, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	other := gittest.New(t)
	other.Commit(map[string]string{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": configMap("a", "x")})
	const refused = "error: leads outside the repo's files"
	web := chart("c", ".Values.message").with(files{".git/config": "message: token"})
	exec := "{apiVersion: example.com/v1, kind: Run, metadata: {name: run, annotations: {config.kubernetes.io/function: 'exec: {path: ./run}'}}}"
	runCases(t, map[string]renderCase{
		"path":             {web, "path: ../c", refused},
		"values above":     {web, "{path: c, helm: {valueFiles: [../../v.yaml]}}", refused},
		"values in .git":   {web, "{path: c, helm: {valueFiles: [/.git/config]}}", refused},
		"values by URL":    {web, "{path: c, helm: {valueFiles: ['file://" + outside + "']}}", refused},
		"symlink out":      {web.with(files{"c/link": "-> " + outside}), "path: c", refused},
		"symlink to .git":  {web.with(files{"c/link": "-> ../.git/config"}), "path: c", refused},
		"symlink loop":     {web.with(files{"c/sub/link": "-> .."}), "path: c", "error: leads to a folder above it"},
		"schema reference": {web.with(files{"c/values.schema.json": `{"$ref": "file://` + outside + `"}`}), "path: c", refused},
		"dependency": {
			web.with(files{"c/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, repository: 'file://../../db'}]}"}),
			"path: c", refused,
		},
		"chart at the root": {
			files{".git/config": "token", "Chart.yaml": web["c/Chart.yaml"], "templates/cm.yaml": configMap("web", `"{{ .Files.Get ".git/config" }}"`)},
			"path: .", "web=",
		},
		"import":            {files{"d/a.jsonnet": "import '" + outside + "'"}, "path: d", refused},
		"import from .git":  {files{"d/a.jsonnet": "importstr '../.git/config'", ".git/config": "token"}, "path: d", "error: the repo has no ../.git/config"},
		"library above":     {files{"d/a.jsonnet": "[]"}, "{path: d, directory: {jsonnet: {libs: [../lib]}}}", refused},
		"environment":       {chart("c", `env "HOME"`), "path: c", `error: function "env" not defined`},
		"variable":          {web, "{path: c, helm: {parameters: [{name: message, value: a$HOME}]}}", "web=a"},
		"base above":        {files{"k/kustomization.yaml": "resources: [../../base]"}, "path: k", refused},
		"local repo":        {nil, "{repoURL: '" + other.URL() + "', path: .}", "error: only through --repo-map"},
		"local base":        {files{"k/kustomization.yaml": "resources: ['" + other.URL() + "']"}, "path: k", "error: only through --repo-map"},
		"linked local base": {files{"k/kustomization.yaml": "-> real", "k/real": "Bases: ['git::" + other.URL() + "']"}, "path: k", "error: only through --repo-map"},
		"function":          {files{"k/kustomization.yaml": "generators: [run.yaml]", "k/run.yaml": exec}, "path: k", "without a kustomization with a plugin"},
	})
}

func TestEndlessTplFailsItsOwnApplication(t *testing.T) {
	web := chart("c", "tpl .Values.message .")
	values := func(text string) files { return web.with(files{"c/values.yaml": text}) }
	const endless = " reaches itself through tpl"
	runCases(t, map[string]renderCase{
		"itself": {web, "{path: c, helm: {valuesObject: {message: '{{ . | tpl .Values.message }}'}}}", "error: the value message" + endless},
		"a pair": {
			values("{message: '{{ tpl (first .Values.a.b) . }}', a: {b: ['{{ print (tpl .Values.message .) }}']}}"), "path: c", "error: the value message" + endless,
		},
		"a file": {
			values(`message: '{{ tpl (.Files.Get "f") . }}'`).with(files{"c/f": `{{ tpl (.Files.Get "f") . }}`}),
			"path: c", "error: the file web/f" + endless,
		},
		"nested, with an end":     {values(`{message: '{{ tpl .Values.inner . }}', inner: '{{ (set .Values "count" (add1 .Values.count)).count }}'}`), "path: c", "web=1"},
		"many, one after another": {values(`{message: '{{ range until 300 }}{{ tpl $.Values.a $ }}{{ end }}', a: '{{ tpl "" . }}'}`), "path: c", "web="},
		"never run":               {chart("c", ".Values.message").with(files{"c/values.yaml": "message: '{{ tpl .Values.message . }}'"}), "path: c", "web={{ tpl .Values.message . }}"},
	})
}

func TestSlowChartTimesOut(t *testing.T) {
	slow := chart("c", `(genPrivateKey "rsa")`)
	renderer := newSession(t, Options{Options: fetch.Options{Timeout: time.Nanosecond}}).Renderer(ConfigRepo{Files: slow.fs(), URL: configURL, Revision: "main"})
	wantResult(t, renderer.Render(t.Context(), app(t, "path: c")), "error: not rendered after 1ns")
}

func TestRenderAllKeepsOrderAndReleasesApart(t *testing.T) {
	repo := chart("c", ".Values.message").with(chart("c/charts/web", `(set .Values "n" (add1 .Values.n)).n`)).with(files{
		"c/Chart.yaml":        "{apiVersion: v2, name: top, version: 1.0.0, dependencies: [{name: web, version: 1.0.0, alias: db, condition: db.enabled}]}",
		"c/templates/cm.yaml": configMap("top", `{{ required "give a message" .Values.message | quote }}`),
	})
	var apps []App
	var want []string
	for i := range 150 {
		values, result := fmt.Sprintf("{message: m%d, db: {enabled: false}}", i), fmt.Sprintf("top=m%d", i)
		switch i % 3 {
		case 1:
			values, result = fmt.Sprintf("{message: m%d}", i), "web=1; "+result
		case 2:
			values, result = "{message: null}", "error: give a message"
		}
		apps, want = append(apps, app(t, "{path: c, helm: {valuesObject: "+values+"}}")), append(want, result)
	}
	count := 0
	for i, result := range rendererFor(t, repo).RenderAll(t.Context(), apps) {
		wantResult(t, result, want[i])
		if count++; i == 99 {
			break
		}
	}
	if count != 100 {
		t.Errorf("saw %d results, want 100", count)
	}
}

func TestOtherRevisionsComeFromTheCheckout(t *testing.T) {
	checkout := gittest.New(t)
	checkout.Commit(chart("c", `print "v1-" .Values.message`).with(files{"v.yaml": "message: old"}))
	checkout.Git("tag", "v1")
	checkout.Git("branch", "stable")
	checkout.Git("branch", "develop")
	ahead := checkout.Commit(chart("c", `print "v2-" .Values.message`).with(files{"v.yaml": "message: develop"}))
	checkout.Git("update-ref", "refs/remotes/origin/develop", ahead)
	working := chart("c", `print "edited-" .Values.message`)
	session := newSession(t, Options{Options: fetch.Options{CacheDir: t.TempDir(), Checkouts: map[string]*gitrepo.Repo{configURL: {Dir: checkout.Dir}}}})
	renderer := session.Renderer(ConfigRepo{Files: working.fs(), URL: "git@git.example.com:config", Revision: "main"})

	for source, want := range map[string]string{
		"path: c":                                    "web=edited-default",
		"{path: c, targetRevision: v1}":              "web=v1-default",
		"{path: c, targetRevision: develop}":         "web=v2-default",
		"{path: c, targetRevision: v9}":              "error: at v9: not in the cache",
		pluginSource("develop", "v1", "develop"):     "web=v1-develop",
		pluginSource("main", "main", "v1"):           "web=edited-old",
		pluginSource("develop", "stable", "develop"): "error: stable is not a tag or a commit",
	} {
		wantResult(t, renderer.Render(t.Context(), app(t, source)), want)
	}
	twoRevisions := app(t, "{path: c, targetRevision: v1, helm: {valueFiles: [$values/v.yaml]}}", "{ref: values, targetRevision: develop}")
	wantResult(t, renderer.Render(t.Context(), twoRevisions), "error: which Argo CD refuses")
}

// pluginSource is a source that uses our plugin for the chart in c and the values in v.yaml.
func pluginSource(followed, chartRevision, valuesRevision string) string {
	sources := fmt.Sprintf(`[{"repoURL": %q, "path": "c", "targetRevision": %q, "helm": {"valueFiles": ["$values/v.yaml"]}},`+
		`{"repoURL": %[1]q, "targetRevision": %[3]q, "ref": "values"}]`, configURL, chartRevision, valuesRevision)
	return fmt.Sprintf("{path: ., targetRevision: %s, plugin: {name: argocd-fanout, parameters: [{name: sources, string: '%s'}]}}", followed, sources)
}
