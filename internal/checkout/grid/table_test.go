package grid

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

func fortyClusters(revision func(cluster int) string) *Grid {
	g := &Grid{Apps: []Row{{App: "web", Clusters: map[string]Cell{}}}}
	for i := range 40 {
		name := fmt.Sprintf("edge-%02d", i)
		g.Clusters = append(g.Clusters, Column{Name: name})
		g.Apps[0].Clusters[name] = Cell{Enabled: true, ChartRevision: revision(i), ValuesRevision: "main"}
	}
	return g
}

func TestFortyClustersStayReadable(t *testing.T) {
	for name, c := range map[string]struct {
		revision func(int) string
		tables   int
	}{
		"alike ones share a column": {func(i int) string { return fmt.Sprint("1.0.", i/20) }, 1},
		"different ones wrap":       {func(i int) string { return fmt.Sprint("1.0.", i+10) }, 8},
	} {
		shown := fortyClusters(c.revision).Text(80)
		for line := range strings.SplitSeq(shown, "\n") {
			if text.Width(line) > 80 {
				t.Errorf("%s: too wide: %s", name, line)
			}
		}
		for i := range 40 {
			if !strings.Contains(shown, fmt.Sprintf("edge-%02d", i)) {
				t.Errorf("%s: cluster %d is not shown", name, i)
			}
		}
		if got := strings.Count(shown, "APP"); got != c.tables {
			t.Errorf("%s: %d tables, want %d\n%s", name, got, c.tables, shown)
		}
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	got := fortyClusters(func(int) string { return "a|<b>@c" }).Markdown()
	if !strings.Contains(got, `| web | a\|\<b\>@&#8203;c / main |`) {
		t.Error(got)
	}
}
