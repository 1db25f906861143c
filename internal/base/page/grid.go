package page

import (
	"maps"
	"slices"
)

// Cell is what a row shows on a cluster. There may be several, as when it loses one Application and gains another.
type Cell struct {
	Row, Cluster, Zone string
	Text, Title        string
	// Class gives the colour: added (green), changed (blue), renamed (amber), removed (red), danger, or none.
	Class string
	// Section is the id of the part of the page that says more.
	Section string
	// Quiet says that there is nothing to attend to. Rows of such cells can be hidden.
	Quiet bool
}

// Grid is the table of apps by cluster.
type Grid struct {
	Columns []column
	Rows    []*row
	// Quiet counts the quiet rows, and QuietNoun says what one is, such as "unchanged app".
	Quiet     int
	QuietNoun string
}

// Stages orders the clusters, and names the stage of each.
type Stages interface {
	CompareClusters(a, b string) int
	StageNameOf(cluster string) string
}

type column struct{ Name, Stage, Zone string }

type row struct {
	Name  string
	Quiet bool
	Cells [][]Cell // for each column
}

// NewGrid orders the rows as the cells first name them, and the columns by the fleet's stages, as list does.
func NewGrid(fleet Stages, cells []Cell, quietNoun string) *Grid {
	g := &Grid{Columns: columnsOf(fleet, cells), QuietNoun: quietNoun}
	rows, positions := map[string]*row{}, map[string]int{}
	for i, c := range g.Columns {
		positions[c.Name] = i
	}
	for _, cell := range cells {
		r, at := rows[cell.Row], positions[cell.Cluster]
		if r == nil {
			r = &row{Name: cell.Row, Quiet: true, Cells: make([][]Cell, len(g.Columns))}
			rows[cell.Row], g.Rows = r, append(g.Rows, r)
		}
		r.Cells[at], r.Quiet = append(r.Cells[at], cell), r.Quiet && cell.Quiet
	}
	for _, r := range g.Rows {
		if r.Quiet {
			g.Quiet++
		}
	}
	return g
}

func columnsOf(fleet Stages, cells []Cell) (columns []column) {
	zones := map[string]string{}
	for _, cell := range cells {
		zones[cell.Cluster] = cell.Zone
	}
	for _, name := range slices.SortedFunc(maps.Keys(zones), fleet.CompareClusters) {
		c := column{Name: name, Zone: zones[name]}
		if stage := fleet.StageNameOf(name); stage != name {
			c.Stage = stage
		}
		columns = append(columns, c)
	}
	return columns
}

// ShowsQuiet reports whether the quiet rows start out visible.
func (g *Grid) ShowsQuiet() bool { return g.Quiet == len(g.Rows) || len(g.Rows) <= 12 }
