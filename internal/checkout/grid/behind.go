package grid

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
)

// KeepBehind leaves only the cells that lag behind another of their row.
func (g *Grid) KeepBehind() {
	g.keep(lags, func(cell Cell) bool { return cell.Behind != "" || len(cell.ImagesBehind) > 0 })
}

// markBehind compares chart versions only: branches and commits have no order that the files can tell.
// Many image tags are no versions, and such a tag is behind the one that the first stage has.
func (g *Grid) markBehind(row Row) {
	var newestChart string
	newestTags := map[string]string{}
	for _, cluster := range slices.Sorted(maps.Keys(row.Clusters)) {
		cell := row.Clusters[cluster]
		newestChart = higher(newestChart, cell.ChartRevision)
		for name, tag := range cell.Images {
			newestTags[name] = higher(newestTags[name], tag)
		}
	}
	firstTags := g.tagsOfFirstStage(row)
	for cluster, cell := range row.Clusters {
		if versions.IsLower(cell.ChartRevision, newestChart) {
			cell.Behind = newestChart
		}
		for name, tag := range cell.Images {
			ahead := cmp.Or(firstTags[name], tag)
			if versions.OfTag(tag) != nil && (versions.OfTag(ahead) != nil || versions.IsLower(tag, newestTags[name])) {
				ahead = higher(tag, newestTags[name])
			}
			if ahead == tag {
				continue
			}
			if cell.ImagesBehind == nil {
				cell.ImagesBehind = map[string]string{}
			}
			cell.ImagesBehind[name] = ahead
		}
		row.Clusters[cluster] = cell
	}
}

// tagsOfFirstStage has the tags on which the first stage that runs the app agrees.
func (g *Grid) tagsOfFirstStage(row Row) (tags map[string]string) {
	stage := ""
	for _, column := range g.Clusters {
		switch cell := row.Clusters[column.Name]; {
		case !cell.Enabled || column.Stage == "":
		case stage == "":
			stage, tags = column.Stage, maps.Clone(cell.Images)
		case stage == column.Stage:
			maps.DeleteFunc(tags, func(name, tag string) bool { return cell.Images[name] != tag })
		default:
			return tags
		}
	}
	return tags
}

// higher is b if that is a higher version than a, or a is none.
func higher(a, b string) string {
	if a != b && (versions.OfTag(a) == nil || versions.IsLower(a, b)) {
		return b
	}
	return a
}
