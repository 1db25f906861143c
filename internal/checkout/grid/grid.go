// Package grid lays the apps out by cluster, as list and status show them.
package grid

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Grid is the apps on the clusters. It is also the JSON of the command list.
type Grid struct {
	Clusters []Column `json:"clusters"`
	Apps     []Row    `json:"apps"`
	shows    subject
}

// subject is what a grid's text is about.
type subject int

const (
	releases subject = iota
	lags
	updates
)

// Column is a cluster.
type Column struct {
	Name  string `json:"name"`
	Stage string `json:"stage,omitempty"`
	Zone  string `json:"zone,omitempty"`
}

// Row is an app, or one item of its "each". Clusters that the file neither names nor selects have no cell.
type Row struct {
	App      string          `json:"app"`
	Item     string          `json:"item,omitempty"`
	File     string          `json:"file"`
	Team     string          `json:"team,omitempty"`
	Clusters map[string]Cell `json:"clusters"`
}

// Cell is an app on a cluster.
type Cell struct {
	Enabled        bool   `json:"enabled"`
	Paused         bool   `json:"paused"`
	Application    string `json:"application,omitempty"`
	ChartRevision  string `json:"chartRevision,omitempty"`
	ValuesRevision string `json:"valuesRevision,omitempty"`
	// Images gives each image's tag by its name.
	Images map[string]string `json:"images,omitempty"`
	// Frozen is the reason of the freeze that pauses it.
	Frozen string `json:"frozen,omitempty"`
	Standing
	// Behind is the highest chart version of the row, if this cell's is lower. ImagesBehind is the same for each tag.
	Behind       string            `json:"behind,omitempty"`
	ImagesBehind map[string]string `json:"imagesBehind,omitempty"`
	// Outdated is set by KeepOutdated.
	Outdated []Update `json:"outdated,omitempty"`
	// State is the live one, which the command status sets.
	State string `json:"-"`
}

// New lays a result out. Columns follow the fleet's stages, then names.
func New(result *expand.Result) *Grid {
	g := &Grid{Clusters: []Column{}, Apps: []Row{}}
	zones, byFile := map[string]string{}, map[string][]*expand.Placement{}
	for _, p := range result.Placements {
		zones[p.Cluster], byFile[p.File] = p.Zone, append(byFile[p.File], p)
	}
	fleet := result.Fleet
	for _, name := range slices.SortedFunc(maps.Keys(zones), fleet.CompareClusters) {
		g.Clusters = append(g.Clusters, Column{Name: name, Stage: fleet.StageNameOf(name), Zone: zones[name]})
	}
	for _, placements := range byFile {
		g.Apps = append(g.Apps, rowsOf(placements)...)
	}
	for _, row := range g.Apps {
		g.markBehind(row)
	}
	slices.SortFunc(g.Apps, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.App, b.App), cmp.Compare(a.File, b.File), cmp.Compare(a.Item, b.Item))
	})
	return g
}

// rowsOf makes the rows of one file. A disabled cluster is so for every item.
func rowsOf(placements []*expand.Placement) []Row {
	disabled, items := map[string]Cell{}, map[string]map[string]Cell{}
	for _, p := range placements {
		if !p.Enabled {
			disabled[p.Cluster] = Cell{}
			continue
		}
		if items[p.Item] == nil {
			items[p.Item] = map[string]Cell{}
		}
		items[p.Item][p.Cluster] = Cell{Enabled: true, Paused: p.Paused, Application: p.ApplicationName,
			ChartRevision: p.ChartRevision, ValuesRevision: p.ValuesRevision, Images: p.Images, Frozen: p.Frozen,
			Standing: StandingOf(p)}
	}
	if len(items) == 0 {
		items[""] = map[string]Cell{}
	}
	var rows []Row
	for item, cells := range items {
		maps.Copy(cells, disabled)
		rows = append(rows, Row{placements[0].App, item, placements[0].File, placements[0].Team, cells})
	}
	return rows
}

// keep drops the other cells, and then the rows and columns that are empty.
func (g *Grid) keep(shows subject, wanted func(Cell) bool) {
	g.shows = shows
	used := map[string]bool{}
	g.Apps = slices.DeleteFunc(g.Apps, func(row Row) bool {
		maps.DeleteFunc(row.Clusters, func(_ string, cell Cell) bool { return !wanted(cell) })
		for cluster := range row.Clusters {
			used[cluster] = true
		}
		return len(row.Clusters) == 0
	})
	g.Clusters = slices.DeleteFunc(g.Clusters, func(column Column) bool { return !used[column.Name] })
}
