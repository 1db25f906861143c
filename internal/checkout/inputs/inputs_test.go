package inputs

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/revisions"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

const configURL = "https://git.example.com/config"

type files = map[string]string

// app makes an Application of sources in YAML. One that names no repo reads the config repo at main.
func app(t *testing.T, sources ...string) *argo.Application {
	t.Helper()
	var list []map[string]any
	for _, text := range sources {
		source := map[string]any{"repoURL": configURL, "targetRevision": "main"}
		if err := yaml.Unmarshal([]byte(text), &source); err != nil {
			t.Fatal(err)
		}
		list = append(list, source)
	}
	text, _ := yaml.Marshal(map[string]any{"metadata": files{"name": "web"}, "spec": map[string]any{"sources": list}})
	data, _ := yaml.YAMLToJSON(text)
	parsed, err := argo.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func open(t *testing.T, repo *gittest.Repo) *revisions.Catalog {
	options := revisions.Options{Git: &gitrepo.Repo{Dir: repo.Dir}, Disk: os.DirFS(repo.Dir), URL: configURL}
	options.Revision = "main"
	return revisions.Open(t.Context(), options)
}

func read(t *testing.T, app *argo.Application, repo *revisions.Catalog, root *repofs.FS) Set {
	t.Helper()
	set, err := new(Reader).Of(app, repo, root)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func inWorkingTree(t *testing.T, app *argo.Application, repo *gittest.Repo) Set {
	t.Helper()
	opened := open(t, repo)
	tree, err := opened.WorkingTree()
	if err != nil {
		t.Fatal(err)
	}
	return read(t, app, opened, tree)
}

func ownPlugin(chart, values string) string {
	return fmt.Sprintf(`{path: ., plugin: {name: argocd-fanout, parameters: [{name: sources, string: '[
	  {"repoURL": %[1]q, "targetRevision": %[2]q, "path": "c", "helm": {"valueFiles": ["$values/v.yaml"]}},
	  {"repoURL": %[1]q, "targetRevision": %[3]q, "ref": "values"}]'}]}}`, configURL, chart, values)
}

var everyKind = files{
	"c/Chart.yaml":  "{name: top, dependencies: [{name: lib, repository: 'file://../lib'}]}",
	"c/values.yaml": "a: 1", "c/templates/a.yaml": "", "c/linked": "-> ../shared.txt", "lib/Chart.yaml": "name: lib",
	"shared.txt": "", "v.yaml": "a: 2", "other.yaml": "", "env/a.yaml": "",

	"k/kustomization.yaml": "resources: [../base, ../later]", "base/kustomization.yaml": "components: [../part]",
	"part/kustomization.yaml": "", "extra/kustomization.yaml": "",
	"templated/kustomization.yaml": "resources:\n- ../base\n{{ if .x }}",
	"up/kustomization.yaml": "{resources: [../d/a.yaml], transformers: [t.yaml], " +
		"configMapGenerator: [{files: [key=../shared.txt]}]}",
	"up/t.yaml":                   "path: ../other.yaml",
	"inflated/kustomization.yaml": "{helmGlobals: {chartHome: ..}, helmCharts: [{name: lib, valuesFile: ../v.yaml}]}",

	"d/a.yaml": "", "d/sub/b.yaml": "",
	"j/a.jsonnet":          "[import '../jsonnet/near.libsonnet', import 'far.libsonnet']",
	"vendor/far.libsonnet": "{}", "jsonnet/near.libsonnet": "importstr '../shared.txt'",
}

func TestDigestAndPathsFollowTheFilesThatAreRead(t *testing.T) {
	const (
		remote = "{repoURL: 'https://charts.example.com', chart: web, helm: "
		chart  = "c/values.yaml c/templates/a.yaml c/.argocd-source-web.yaml lib/values.yaml shared.txt"
		bases  = "base/new.yaml part/new.yaml"
	)
	edits := strings.Fields(chart + " " + bases + ` c/values.other.yaml c/README.md c/.argocd.json c/.argocd.lock
		c/.argocd-source-other.yaml v.yaml new.yaml other.yaml env/a.yaml env/new.yaml k/new.yaml k/README.md
		k/.argocd.lock later/kustomization.yaml extra/new.yaml d/a.yaml d/sub/b.yaml d/notes.txt d/.argocd.json
		jsonnet/near.libsonnet jsonnet/unused.libsonnet vendor/far.libsonnet j/far.libsonnet`)
	repo := gittest.New(t)
	repo.Commit(everyKind)
	repo.Git("branch", "develop")
	opened := open(t, repo)
	head, _ := opened.Head()
	for name, c := range map[string]struct {
		app   *argo.Application
		reads string
	}{
		"local chart": {app(t, "{path: c, helm: {valueFiles: [/v.yaml]}}"), chart + " v.yaml"},
		"values in the chart": {
			app(t, "{path: c, helm: {valueFiles: [values.other.yaml]}}"), chart + " c/values.other.yaml"},
		"remote chart": {app(t, remote+"{valueFiles: [own/*.yaml, $values/new.yaml, $values/env/*.yaml], "+
			"fileParameters: [{name: a, path: $values/shared.txt}]}}", "ref: values"),
			"shared.txt new.yaml env/a.yaml env/new.yaml"},
		"encrypted values": {app(t, "{path: c, helm: {valueFiles: ['secrets://../v.yaml']}}"), chart + " v.yaml"},
		"values on another branch": {
			app(t, remote+"{valueFiles: [$values/v.yaml]}}", "{ref: values, targetRevision: develop}"), ""},
		"the branch's full name": {app(t, "{path: d, targetRevision: refs/heads/main}"), "d/a.yaml"},
		"HEAD":                   {app(t, "{path: d, targetRevision: HEAD}"), "d/a.yaml"},
		"kustomization": {app(t, "{path: k, kustomize: {components: [../extra]}}"),
			bases + " k/new.yaml later/kustomization.yaml extra/new.yaml"},
		"files above":    {app(t, "path: up"), "d/a.yaml shared.txt other.yaml"},
		"helmCharts":     {app(t, "path: inflated"), "lib/values.yaml v.yaml"},
		"directory tree": {app(t, "{path: d, directory: {recurse: true}}"), "d/a.yaml d/sub/b.yaml"},
		"jsonnet": {app(t, "{path: j, directory: {jsonnet: {libs: [vendor]}}}"),
			"jsonnet/near.libsonnet shared.txt vendor/far.libsonnet j/far.libsonnet"},
		"another plugin": {app(t, "{path: k, plugin: {name: vault, env: [{name: ARGS, value: -f ../v.yaml}]}}"),
			bases + " k/new.yaml k/README.md later/kustomization.yaml v.yaml"},
		"a plugin's template": {app(t, "{path: templated, plugin: {name: envsubst}}"), bases},
		"our plugin":          {app(t, ownPlugin("main", "develop")), chart},
	} {
		before := read(t, c.app, opened, head.Files)
		for _, edited := range edits {
			after := read(t, c.app, opened, treefs.Overlay(head.Files, map[string][]byte{edited: []byte("{edited: 1}")}))
			want := slices.Contains(strings.Fields(c.reads), edited)
			if got := FirstChange(before, after); (got != "") != want {
				t.Errorf("%s: after an edit to %s, the first change is %q", name, edited, got)
			}
			if want && !slices.ContainsFunc(before.Paths(), func(p string) bool { return repotree.Within(edited, p) }) {
				t.Errorf("%s: %s is not among %s", name, edited, before.Paths())
			}
		}
	}
}

func TestDigestIsOfContentAlone(t *testing.T) {
	const source = "{path: %s, targetRevision: %s, helm: {ignoreMissingValueFiles: true, valueFiles: [%s]}}"
	at := func(revision string) *argo.Application { return app(t, fmt.Sprintf(source, "c", revision, "/v.yaml")) }
	repo := gittest.New(t)
	repo.Write(everyKind)
	repo.Write(files{".gitignore": "*.tgz", ".gitattributes": "* text=auto"})
	want := inWorkingTree(t, at("main"), repo).Digest
	same := func(what string, app *argo.Application) {
		t.Helper()
		if got := inWorkingTree(t, app, repo).Digest; got != want {
			t.Errorf("%s: the digest is another", what)
		}
	}
	repo.Write(files{"c/templates/a.yaml": "a\n"})
	if inWorkingTree(t, at("main"), repo).Digest == want {
		t.Error("an edit before the first commit does not count")
	}
	want = inWorkingTree(t, at("main"), repo).Digest
	commit := repo.Commit(nil)
	repo.Git("tag", "v1")
	same("committed", at("main"))
	repo.Write(files{"c/charts/built.tgz": "ignored", "c/templates/a.yaml": "a\r\n", "v.yaml": "\ufeff# note\n---\na:   2\n"})
	same("with ignored files, CRLF and comments", at("main"))
	same("with absent values", app(t, fmt.Sprintf(source, "c", "main", "/v.yaml, /none.yaml")))
	repo.Git("mv", "c", "moved")
	same("moved", app(t, fmt.Sprintf(source, "moved", "main", "/v.yaml")))
	repo.Commit(files{"v.yaml": "a: 3"})
	same("at the commit", at(commit))
	same("at a tag", at("v1"))
	same("through our plugin", app(t, strings.Replace(ownPlugin("v1", commit), "path: .", "path: d", 1)))
	if _, err := new(Reader).Of(at(strings.Repeat("1", 40)), open(t, repo), nil); err == nil {
		t.Error("a commit that is not here has a digest")
	}
}

func TestFilesBesideAChartCountIfATemplateMayReadThem(t *testing.T) {
	for template, want := range map[string]string{
		`{{ .Values.a }} Files`:                                                  "",
		`{{ .Files.Get "README.md" }}`:                                           "README.md",
		`{{ (.Files.Glob "values.*").AsConfig }}`:                                "values.b.yaml",
		`{{ .Files.Get (printf "values.%s.yaml" .Values.a) }}`:                   "README.md env/b.yaml values.b.yaml",
		`{{ range $p, $_ := .Files.Glob "env/*" }}{{ $.Files.Get $p }}{{ end }}`: "env/b.yaml",
		`{{ tpl .Values.a . }}`:                                                  "env/b.yaml",
	} {
		beside := files{"c/README.md": "a", "c/env/b.yaml": "a: 1", "c/values.b.yaml": "a: 1"}
		repo := gittest.New(t)
		repo.Commit(files{"c/Chart.yaml": everyKind["c/Chart.yaml"], "lib/templates/_a.tpl": template})
		before := inWorkingTree(t, app(t, "path: c"), repo)
		repo.Write(maps.Clone(beside))
		var got []string
		for _, change := range Changes(before, inWorkingTree(t, app(t, "path: c"), repo)) {
			got = append(got, strings.TrimPrefix(change.Path, "c/"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s reads %q, want %q", template, got, want)
		}
	}
}

func TestASubmoduleCountsByItsCommit(t *testing.T) {
	inner, repo := gittest.New(t), gittest.New(t)
	inner.Commit(files{"c/Chart.yaml": "name: c", "v.yaml": "a: 1"})
	repo.Git("-c", "protocol.file.allow=always", "submodule", "add", inner.URL(), "sub")
	repo.Commit(files{"c/Chart.yaml": "name: c"})
	clone := &gittest.Repo{Dir: filepath.Join(t.TempDir(), "clone")}
	repo.Git("clone", repo.URL(), clone.Dir)
	apps := []*argo.Application{app(t, "path: sub/c"), app(t, "{path: c, helm: {valueFiles: [/sub/v.yaml]}}")}
	repo.Git("-C", "sub", "commit", "--allow-empty", "--message=moved")
	for i, app := range apps {
		opened := open(t, repo)
		head, _ := opened.Head()
		before := read(t, app, opened, head.Files).Digest
		if inWorkingTree(t, app, clone).Digest != before {
			t.Errorf("app %d: a clone without the submodule has another digest", i)
		}
		if inWorkingTree(t, app, repo).Digest == before {
			t.Errorf("app %d: the submodule's new commit does not count", i)
		}
	}
}
