package expand

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

func TestDiscovery(t *testing.T) {
	good := object(chart, onProd)
	two := func() files {
		return app(chart, `"clusters": {"prod": {"enabled": true}, "dev": {"enabled": true}}`).with("a/b/c/api/.argocd.json", good)
	}
	scenarios := []scenario{
		{name: "at any depth, but not in .git", files: two().with(".git/x/.argocd.json", "{"), names: "api-prod web-dev web-prod"},
		{name: "dir", files: two(), opts: Options{Dir: "/apps/"}, names: "web-dev web-prod"},
		{name: "a missing dir", files: two(), opts: Options{Dir: "app", AllowEmpty: true}, findings: "bad-parameter"},
		{name: "a dir outside the repo", files: two(), opts: Options{Dir: "../x"}, findings: "bad-parameter"},
		{name: "a dir outside the subtree", files: two(), opts: Options{Subtree: "x", Dir: "y"}, findings: "bad-parameter", says: "manifest-generate-paths"},
		{name: "nothing", files: files{"x": ""}, findings: "no-apps"},
		{name: "allow-empty", files: files{"x": ""}, opts: Options{AllowEmpty: true}, names: "none"},
		{name: "filters", files: two(), opts: Options{Apps: []string{"w*"}, Clusters: []string{"{dev,qa}"}}, names: "web-dev"},
		{name: "each glob of a filter must match", files: two(), opts: Options{Apps: []string{"web", "apj"}}, findings: "no-match", says: `"api"`},
		{name: "an unknown cluster filter", files: two(), opts: Options{Clusters: []string{"qa"}}, findings: "no-match"},
		{name: "a selector without an inventory", files: two(), opts: Options{Selector: "name=dev"}, names: "web-dev"},
		{name: "strict", files: app(chart, `"Project": "x"`, onProd), opts: Options{Strict: true}, findings: "key-case", names: "none"},
		{name: "a backup beside the real file", files: two().with(appFile+".bak", "{"), names: "api-prod web-dev web-prod"},
		{name: "a dashboard is no near miss", files: two().with("dashboards/argocd.json", "{}"), names: "api-prod web-dev web-prod"},
		{name: "a linked file", files: files{"shared.json": good, appFile: "-> ../../shared.json"}, names: "web-prod"},
		{name: "a dangling link", files: files{appFile: "-> gone"}, findings: "unreadable"},
		{name: "a folder by that name", files: files{appFile + "/x": ""}, findings: "unreadable"},
		{name: "all files' findings at once", files: files{"b/.argocd.json": "", "a/.argocd.json": "[]"}, findings: "wrong-type syntax"},
	}
	for _, name := range []string{".argocd.jsonc", ".ArgoCD.json", ".argocd.json.txt", ".argocd.json ", ".argocd.yaml", ".argocd-fleet.jsonc"} {
		scenarios = append(scenarios, scenario{name: name, files: two().with("x/"+name, good), findings: "near-miss"})
	}
	runScenarios(t, scenarios)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = `{"source": {"repoURL": "r", "chart": "é", "targetRevision": "1.10"}, "syncWave": 1, "clusters": {"prod": {"enabled": true}}}`
	utf16 := "\xff\xfe"
	for _, r := range clean {
		utf16 += string([]byte{byte(r), byte(r >> 8)})
	}
	want := string(files{appFile: clean}.run(Options{}).Objects[0].JSON)
	for name, saved := range map[string]string{
		"byte-order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(clean, ", ", ",\r\n") + "\r\n",
		"comments":        "// top\n" + strings.ReplaceAll(clean, ", ", ", /* [[ \" */") + " // no newline",
		"trailing commas": strings.ReplaceAll(clean, "}", ",}"),
		"key case":        strings.NewReplacer("repoURL", "repoUrl", "clusters", "Clusters").Replace(clean),
		"quotes":          strings.NewReplacer("true", `"true"`, `"1.10"`, "1.10", ": 1,", `: "1",`).Replace(clean),
	} {
		result := files{appFile: saved}.run(Options{})
		if result.Failed() || string(result.Objects[0].JSON) != want {
			t.Errorf("%s gives another result\n%s", name, result.Findings.Text(false))
		}
	}
	runScenarios(t, []scenario{
		{name: "one key in two cases", files: app(chart, `"project": "a", "Project": "b"`, onProd), findings: "repeated-key key-case"},
		{name: "a space pasted with a name", files: app(chart, `"chartRevision": "2.0.0 ", "project": "\u00a0p"`, onProd), findings: "bad-value bad-value"},
		{name: "Latin-1", files: app(chart, "\"project\": \"\xe9\"", onProd), findings: "syntax", says: "UTF-8"},
		{name: "a merge conflict", files: files{appFile: "{\n<<<<<<< HEAD\n}"}, findings: "syntax", says: "merge conflict"},
		{name: "cut short", files: files{appFile: "{\"a\": [\n\n"}, findings: "syntax", says: ":1:8: "},
		{name: "only null", files: files{appFile: "null"}, findings: "wrong-type"},
	})
}

func repeated(format string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string {
		return `"patch": {"a": ` + strings.Repeat("[", depth-2) + strings.Repeat("]", depth-2) + "}"
	}
	runScenarios(t, []scenario{
		{name: "1 MiB", files: files{appFile: object(chart, onProd) + strings.Repeat(" ", 1<<20)}, findings: "limit"},
		{name: "64 levels", files: app(chart, nested(64), onProd), names: "web-prod"},
		{name: "65 levels", files: app(chart, nested(65), onProd), findings: "limit"},
		{name: "a million levels", files: files{appFile: strings.Repeat("[", 1<<20)}, findings: "limit"},
		{name: "too many Applications", findings: "limit", says: "200000",
			files: app(chart, `"each": [`+repeated(`{"i": "%d"}`, 1000)+`]`, `"clusters": {`+repeated(`"c%d": {"enabled": true}`, 201)+`}`)},
		{name: "placeholders that multiply", findings: "limit",
			files: app(chart, `"vars": {"v": "`+strings.Repeat("x", 400_000)+`"}, "project": "`+strings.Repeat("{{vars.v}}", 50_000)+`"`, onProd)},
	})
	if result := app(repeated(`"k%d": 1`, 50_000)).run(Options{}); len(result.Findings) != diag.MaxPerFile+1 {
		t.Errorf("a file of unknown keys gives %d findings", len(result.Findings))
	}
	many := app(chart, `"clusters": {`+repeated(`"c%d": {"enabled": true}`, 3000)+`}`)
	if result := Run(many.fs(), Options{RepoURL: configRepo}, Scope{MaxOutputBytes: 1 << 20}); !strings.Contains(result.Findings.Text(false), "larger than 1 MiB") || result.Objects != nil {
		t.Errorf("the limit on output does not hold: %d objects", len(result.Objects))
	}
}

// lockedFolder fails to list one folder, as a lack of permission does for anyone but root.
type lockedFolder struct {
	fstest.MapFS
	name string
}

func (l lockedFolder) ReadDir(name string) ([]fs.DirEntry, error) {
	if name == l.name {
		return nil, fs.ErrPermission
	}
	return l.MapFS.ReadDir(name)
}

func TestAnUnreadableFolderIsNotAnEmptyOne(t *testing.T) {
	fsys := lockedFolder{app(chart, onProd).with("apps/api/.argocd.json", object(chart, onProd)).fs(), "apps/api"}
	result := Run(fsys, Options{RepoURL: configRepo}, Scope{})
	if result.Objects != nil || !strings.Contains(result.Findings.Text(false), "cannot read apps/api: permission denied") {
		t.Errorf("%d objects, and findings:\n%s", len(result.Objects), result.Findings.Text(false))
	}
}
