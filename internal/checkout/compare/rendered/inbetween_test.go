package rendered

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

type files map[string]string

// with changes files, and removes those that are "".
func (f files) with(changes files) files {
	changed := maps.Clone(f)
	maps.Copy(changed, changes)
	maps.DeleteFunc(changed, func(_, content string) bool { return content == "" })
	return changed
}

func (f files) expand(t *testing.T, url string) (fstest.MapFS, *expand.Result) {
	fsys := fstest.MapFS{}
	for name, content := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	result := expand.Run(fsys, expand.Options{RepoURL: url, AllowEmpty: true}, expand.Scope{})
	if result.Failed() {
		t.Fatal(result.Findings.Text(false))
	}
	return fsys, result
}

func TestInBetween(t *testing.T) {
	const (
		app, shared, prod, extra = "web/.argocd.json", "web/values.yaml", "web/values.prod.yaml", "web/extra.yaml"
		template                 = "chart/templates/a.yaml"
		onProd                   = `"clusters": {"prod": {"enabled": true}}`
		inline                   = `"values": {"inline": true}`
	)
	remote := func(version string, keys ...string) string {
		source := `"source": {"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": "` + version + `"}`
		return "{" + strings.Join(append(keys, source, onProd), ", ") + "}"
	}
	local := func(helm string) string {
		return `{"source": {"path": "chart", "helm": {` + helm + `}}, ` + onProd + `}`
	}
	one := files{app: remote("1.0.0"), shared: "{tag: a, size: 1}"}
	two := one.with(files{prod: "tag: b"})
	own := files{app: local(""), shared: "tag: a", "chart/Chart.yaml": "{}", template: "#"}
	tagParameter := local(`"parameters": [{"name": "tag", "value": "a"}]`)
	// want is a part of the message, or "" for no such effect.
	for name, c := range map[string]struct {
		base, change files
		want         string
	}{
		"values alone":             {two, files{shared: "size: 2"}, ""},
		"the chart alone":          {two, files{app: remote("2.0.0")}, ""},
		"the chart and a comment":  {two, files{app: remote("2.0.0"), prod: "tag: b # note"}, ""},
		"the chart and hidden key": {two, files{app: remote("2.0.0"), shared: "{tag: c, size: 1}"}, ""},
		"the chart and values":     {two, files{app: remote("2.0.0"), prod: "tag: c"}, "(wrong in it: the chart); split the change into two commits, or first set values.inline"},
		"both, with inline values": {two.with(files{app: remote("1.0.0", inline)}), files{app: remote("2.0.0", inline), prod: "tag: c"}, ""},
		"both, while paused":       {two.with(files{app: remote("1.0.0", `"paused": true`)}), files{app: remote("2.0.0"), prod: "tag: c"}, ""},
		"values and inline":        {two, files{app: remote("1.0.0", inline), prod: "tag: c"}, ""},
		"values and a label":       {two, files{app: remote("1.0.0", `"labels": {"a": "b"}`), prod: "tag: c"}, ""},
		"a split for the cluster":  {one, files{shared: "size: 1", prod: "tag: a"}, ""},
		"the reverse stops":        {two, files{shared: "{tag: b, size: 1}", prod: ""}, ""},
		"a split into a new name": {two, files{app: remote("1.0.0", `"values": {"moreFiles": ["extra.yaml"]}`), shared: "tag: a", extra: "size: 1"},
			"(wrong in it: size)"},
		"values pinned as they change":  {two, files{app: remote("1.0.0", `"valuesRevision": "v1"`), prod: "tag: c"}, "the values files"},
		"a key becomes a parameter":     {own, files{app: tagParameter, shared: "{}"}, "(wrong in it: tag)"},
		"a parameter becomes a key":     {own.with(files{app: tagParameter, shared: "{}"}), files{app: local(""), shared: "tag: a"}, ""},
		"a local chart and its values":  {own, files{template: "##", shared: "tag: b"}, ""},
		"a local chart and a parameter": {own, files{template: "##", app: local(`"valuesObject": {"new": 1}`)}, "(wrong in it: new); split the change into two commits\n"},
		"a deleted app stops":           {one, files{app: "", shared: ""}, ""},
		"a moved folder stops":          {one, files{app: "", shared: "", "new/" + app: one[app], "new/" + shared: one[shared]}, ""},
		"removed as its values change":  {two, files{app: "", prod: "tag: c"}, "the removal first"},
	} {
		t.Run(name, func(t *testing.T) {
			config := workload.ConfigRepo{URL: "https://git.example.com/config.git", Revision: "main"}
			baseFiles, base := c.base.expand(t, config.URL)
			headFiles, head := c.base.with(c.change).expand(t, config.URL)
			config.Files = headFiles
			report := compare.Compare(base, head, config.Revision)
			New(report, newSession(t), baseFiles, config, everyObject).AddFiles(slices.Sorted(maps.Keys(c.change)))
			got := ""
			for _, change := range report.Changes() {
				for _, effect := range change.Effects {
					if effect.Code == "in-between" {
						got += effect.Message + "\n"
					}
				}
			}
			if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %s", got, cmp.Or(c.want, "none"))
			}
		})
	}
}

func everyObject(*expand.Object) bool { return true }
