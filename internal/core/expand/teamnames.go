package expand

import (
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

// A team's root does not see the other teams' Applications, so it would not notice that it has the name of one.
// Argo CD gives that name to whichever root comes first, and stops the other.

// checkTeamNames is for the teams that no allow.names confines.
func (r *run) checkTeamNames() {
	if len(r.fleet.Teams) < 2 || r.findings.HasErrors() {
		return
	}
	owners := &nameOwners{run: r, given: map[string]map[zoned]bool{}}
	for _, object := range r.result.Objects {
		p := object.Placement
		if p == nil || p.IsEnvironment {
			continue
		}
		if team := r.fleet.Team(p.Team); team != nil && team.Allow.Names() == nil {
			if other, at := owners.of(p); other != nil {
				r.teamPolicies[team].Refuse(p.At, "name an Application "+object.Name+": that is team "+other.Name+"'s",
					r.findingsAbout(object, object)).
					Citing(at, "the owner").
					WithHint(`set another "name" or "applicationName", or ask the platform team for allow.names`)
			}
		}
	}
}

// nameOwners reads another team's file only if its folder or team is part of a name, and reports nothing of it.
type nameOwners struct {
	*run
	// byWord has the app files by their folder's name and their team's. given has the names that each gives.
	byWord map[string][]string
	given  map[string]map[zoned]bool
}

// of finds another team whose allow.names reserves the name. Else a name belongs to the app whose folder or team
// it is made from, unless it is made from this one's too.
func (o *nameOwners) of(p *Placement) (*config.Team, diag.Pos) {
	for _, other := range o.fleet.Teams {
		if other.Name != p.Team && o.teamPolicies[other].Reserves(p.ApplicationName) {
			return other, other.Allow.Names().At
		}
	}
	folder := folderWord(p.File)
	if hasWord(p.ApplicationName, folder) || hasWord(p.ApplicationName, names.Object(p.Team)) ||
		hasWord(p.ApplicationName, names.Object(p.App)) && hasWord(folder, names.Object(p.App)) {
		return nil, diag.Pos{}
	}
	words := strings.Split(p.ApplicationName, "-")
	for start := range words {
		for end := start + 1; end <= len(words); end++ {
			for _, file := range o.filesCalled(strings.Join(words[start:end], "-")) {
				if other := o.teamOf(file); other.Name != p.Team && o.gives(file, p) {
					return other, diag.AtPath(file)
				}
			}
		}
	}
	return nil, diag.Pos{}
}

func folderWord(file string) string { return names.Object(path.Base(path.Dir(file))) }

func hasWord(name, word string) bool { return strings.Contains("-"+name+"-", "-"+word+"-") }

func (o *nameOwners) teamOf(file string) *config.Team {
	return o.fleet.Owner(&config.App{File: file}, new(diag.List))
}

func (o *nameOwners) filesCalled(word string) []string {
	if o.byWord != nil {
		return o.byWord[word]
	}
	o.byWord = map[string][]string{}
	for _, team := range o.fleet.Teams {
		if len(team.Paths.Globs) == 0 {
			continue
		}
		owns := func(dir string) bool { return team.Paths.Cover(path.Join(dir, names.AppFile)) }
		for _, file := range config.FindApps(o.tree, team.Paths.Folder(), o.fleet.File, owns, new(diag.List)) {
			for _, word := range []string{folderWord(file), names.Object(team.Name)} {
				if o.teamOf(file) == team {
					o.byWord[word] = append(o.byWord[word], file)
				}
			}
		}
	}
	return o.byWord[word]
}

// gives also counts the clusters that the file does not run on yet, or a name could be taken before it does.
func (o *nameOwners) gives(file string, p *Placement) bool {
	key := file
	if !o.fleet.HasInventory {
		key += " " + p.Cluster
	}
	if o.given[key] == nil {
		o.given[key] = o.namesIn(file, o.fleet.ClusterNamed(p.Cluster, p.At))
	}
	return o.given[key][zoned{p.Zone, p.ApplicationName}]
}

func (o *nameOwners) namesIn(file string, also *config.Cluster) map[zoned]bool {
	var unheard diag.List
	app := config.ReadApp(o.tree, file, o.opts.RepoURL, o.fleet, &unheard)
	if app == nil { // its Applications run on while it is broken
		app = &config.App{Name: path.Base(path.Dir(file)), File: file, Dir: path.Dir(file)}
	}
	outcome, _ := o.newOutcome(file)
	a, given := o.newAppRun(app, o.tree, outcome, &unheard), map[zoned]bool{}
	items := a.items()
	for _, cluster := range append(slices.Clip(a.knownClusters()), also) {
		for _, it := range items {
			b := &build{appRun: a, target: target{ClusterStack: a.stack.On(cluster)}}
			merged := b.target.Merged(it.layer, nil)
			b.fill(merged.Of(jsondoc.NewObject(jsondoc.M("applicationName", merged.ApplicationName()))), merged.Vars())
			given[zoned{cluster.Zone, b.applicationName().Text}] = true
		}
	}
	return given
}
