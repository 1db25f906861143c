package expand

import (
	"path"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// withinReach refuses a path that leads out of what the app's policies cover.
func (a *appRun) withinReach(name string, asked *jsondoc.Node) bool {
	if len(a.policies) == 0 {
		return true
	}
	target, err := a.tree.Target(name)
	if err != nil {
		config.ReportUnreadable(name, err, a.findings)
		return false
	}
	switch at := asked.Pos().Or(a.app.At); {
	case a.reaches(target):
		return true
	case a.team != nil:
		a.teamPolicies[a.team].Refuse(at, "reach "+strconv.Quote(target)+", outside its paths", a.findings).
			Citing(a.team.Paths.At, "the team's paths").
			WithHint("copy it into the team's folder, or ask the platform team to add it to the team's paths or defaults")
	default:
		a.rootPolicy.Refuse(at, "reach "+strconv.Quote(target)+", outside the root's folder", a.findings).
			WithHint("copy it into %s", a.opts.Dir)
	}
	return false
}

func (a *appRun) reaches(name string) bool {
	if a.team != nil {
		return path.Dir(name) == path.Dir(a.app.File) || a.team.Paths.Cover(name)
	}
	return repotree.Within(name, a.opts.Dir)
}

// mayRead is withinReach for a values file, which the fleet may place outside on purpose. What an app
// puts into the fleet's placeholders must not lead out of the folder that the fleet wrote.
func (b *build) mayRead(name string, asked *jsondoc.Node) bool {
	if len(b.policies) == 0 || asked == nil || b.owns(asked) || b.reaches(name) {
		return b.withinReach(name, asked)
	}
	for _, list := range []*jsondoc.Node{b.unfilled.Values().Files(), b.unfilled.Values().MoreFiles(),
		b.unfilled.Source().Helm().ValueFiles()} {
		for _, written := range list.All() {
			fixed, _, _ := strings.Cut(strings.Replace(written.Text, valuesRefPrefix, "/", 1), "{{")
			folder, _ := repotree.Locate(b.app.Dir, path.Dir(fixed+"x"))
			if written.At == asked.At && repotree.Within(name, folder) {
				return true
			}
		}
	}
	return b.withinReach(name, asked)
}
