package compare

import (
	"fmt"
	"strings"
	"testing"
)

func changeWith(app string, resources ...Resource) *Change {
	return &Change{Action: Changed, Kind: "Application", Name: app + "-prod", App: app, Cluster: "prod", Workloads: &Workloads{Resources: resources}}
}

func configMap(name, diff string) Resource {
	return Resource{Action: Changed, Kind: "ConfigMap", Name: name, Diff: diff}
}

func TestMarkdownFitsAComment(t *testing.T) {
	small := changeWith("small", configMap("small", "+the line that matters\n"))
	deleting := &Change{Action: Removed, App: "zz", Cluster: "prod", Effects: []Effect{deletion("workloads-deleted", "GONE")}}
	many := func(count, resources int) (changes []*Change) {
		for i := range count {
			change := changeWith(fmt.Sprint("app", i))
			for j := range resources {
				change.Workloads.Resources = append(change.Workloads.Resources, configMap(fmt.Sprint("map", j), fmt.Sprint("-old\n+new", j, "\n")))
			}
			changes = append(changes, change)
		}
		return changes
	}
	for name, c := range map[string]struct {
		changes []*Change
		want    string
	}{
		"a long diff":  {[]*Change{changeWith("crds", configMap("big", strings.Repeat("+ünïcode\n", 50_000))), small}, "+the line that matters"},
		"a long line":  {[]*Change{changeWith("blob", configMap("big", "+"+strings.Repeat("é", 100_000)+"\n")), small}, "+the line that matters"},
		"many objects": {many(1, 10_000), "# ConfigMap map0: changed"},
		"many diffs":   {many(400, 5), "| app399 |"},
		"many apps":    {many(5000, 1), "more rows"},
	} {
		text := (&Report{listed: append(c.changes, deleting)}).Markdown()
		if len(text) > maxMarkdownBytes {
			t.Errorf("%s: %d bytes", name, len(text))
		}
		for _, want := range []string{c.want, "GONE", "Cut short"} {
			if !strings.Contains(text, want) {
				t.Errorf("%s: no %q", name, want)
			}
		}
		if strings.Count(text, "<details>") != strings.Count(text, "</details>") || strings.Count(text, "```")%2 != 0 {
			t.Errorf("%s: a block is left open", name)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	report := &Report{listed: []*Change{changeWith("a|<b>@team\n\x1b[2J", configMap("x", " ```\n+\x1b[2J\n"))}}
	markdown := report.Markdown()
	for _, want := range []string{`| a\|\<b\>@&#8203;team `, "<code>a|&lt;b&gt;@team ", "\n````diff\n", "\n````\n"} {
		if !strings.Contains(markdown, want) {
			t.Errorf("no %q in\n%s", want, markdown)
		}
	}
	if text := markdown + report.Text(false); strings.Contains(text, "\x1b") {
		t.Errorf("a control character gets through:\n%q", text)
	}
}
