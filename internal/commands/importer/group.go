package importer

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
)

// app is the Applications that one file will hold, at most one per cluster, sorted by cluster.
type app struct {
	// name is the folder's. stem is what the Applications' names share, and is the less likely to be taken.
	name, stem string
	copies     []*application
}

// guess is one guess at which app an Application is a copy of.
type guess struct {
	// before and after are what stands round the part of the name that tells the cluster.
	before, after string
	// traits are what else the copies must share.
	traits string
}

// guesses lists the guesses, the safest first.
func (a *application) guesses() []guess {
	traits := "chart " + a.chart()
	var guesses []guess
	cut := func(word string) {
		before, after, found := text.CutWord(a.name, names.Object(word))
		if found && text.JoinWords(before, after) != "" {
			guesses = append(guesses, guess{before, after, traits})
		}
	}
	cut(a.cluster.name)
	guesses = append(guesses, guess{a.name, "", traits})
	// A name may hold a label of the cluster, or one word of its name.
	traits += " from " + a.source().RepoURL().Str()
	labelValues := slices.Sorted(maps.Values(a.cluster.labels))
	for _, word := range append(labelValues, strings.Split(names.Object(a.cluster.name), "-")...) {
		cut(word)
	}
	// With the same source and namespace, any last word will do.
	if last := strings.LastIndexByte(a.name, '-'); last > 0 {
		traits += " " + a.source().Path().Str() + " to " + a.authored.Spec().Destination().Namespace().Str()
		guesses = append(guesses, guess{a.name[:last+1], "", traits})
	}
	return guesses
}

// key makes "api", "api-" and "-api" one app: its own cluster's copy often has the bare name.
func (r guess) key() string { return text.JoinWords(r.before, r.after) + " " + r.traits }

// group puts each Application with the copies on the most other clusters.
func group(applications []*application) []*app {
	clusters := map[string]map[*cluster]bool{}
	for _, a := range applications {
		for _, r := range a.guesses() {
			if clusters[r.key()] == nil {
				clusters[r.key()] = map[*cluster]bool{}
			}
			clusters[r.key()][a.cluster] = true
		}
	}
	byKey := map[string]*app{}
	byClusters := func(x, y guess) int { return len(clusters[x.key()]) - len(clusters[y.key()]) }
	var apps []*app
	for _, a := range applications {
		best := slices.MaxFunc(a.guesses(), byClusters)
		found := byKey[best.key()]
		if found != nil && found.runsOn(a.cluster) {
			found, best = nil, guess{a.name, "", "alone"}
		}
		if found == nil {
			found = &app{name: best.appName(a), stem: names.Object(text.JoinWords(best.before, best.after))}
			byKey[best.key()], apps = found, append(apps, found)
		}
		found.copies = append(found.copies, a)
	}
	apps = joinSets(apps)
	for _, p := range apps {
		p.sortCopies()
	}
	return apps
}

func (p *app) sortCopies() {
	slices.SortFunc(p.copies, func(a, b *application) int { return cmp.Compare(a.cluster.name, b.cluster.name) })
}

func (p *app) runsOn(c *cluster) bool {
	return slices.ContainsFunc(p.copies, func(a *application) bool { return a.cluster == c })
}

// appName drops a constant such as "addon" in "addon-prod-velero", when the other part names the source or the set.
func (r guess) appName(a *application) string {
	sourceName := cmp.Or(a.chart(), path.Base(a.source().Path().Str()))
	part := names.Object(r.after)
	if r.before != "" && part != "" && (part == sourceName || strings.HasSuffix(a.setName, "-"+part)) {
		return part
	}
	return names.Object(text.JoinWords(r.before, r.after))
}

// bySet lists the apps that lie wholly in each ApplicationSet.
func bySet(apps []*app) map[string][]*app {
	sets := map[string][]*app{}
	for _, p := range apps {
		set := p.copies[0].setName
		if set != "" && !slices.ContainsFunc(p.copies, func(a *application) bool { return a.setName != set }) {
			sets[set] = append(sets[set], p)
		}
	}
	return sets
}

// joinSets makes one app of a set that puts one chart on each cluster once, whatever it calls the copies.
func joinSets(apps []*app) []*app {
	for set, members := range bySet(apps) {
		joined, fits := &app{name: names.Object(set), stem: names.Object(set)}, len(members) > 1
		for _, member := range members {
			for _, a := range member.copies {
				fits = fits && !joined.runsOn(a.cluster) && a.chart() == members[0].copies[0].chart()
				joined.copies = append(joined.copies, a)
			}
		}
		if fits {
			*members[0] = *joined
			apps = slices.DeleteFunc(apps, func(p *app) bool { return slices.Contains(members[1:], p) })
		}
	}
	return apps
}

// nameClaims hands out names, each once.
type nameClaims map[string]bool

// claim gives the first choice that is free, else the last with a number.
func (c nameClaims) claim(choices ...string) string {
	last := cmp.Or(choices[len(choices)-1], "app")
	for n := 2; ; n++ {
		for _, name := range choices {
			if name != "" && !c[name] {
				c[name] = true
				return name
			}
		}
		choices = []string{last, last + "-" + strconv.Itoa(n)}
	}
}

// nameApps gives each app a folder of its own. The app with more copies has first pick.
func nameApps(apps []*app, taken nameClaims) {
	slices.SortStableFunc(apps, func(a, b *app) int { return cmp.Compare(len(b.copies), len(a.copies)) })
	for _, p := range apps {
		first := p.copies[0]
		p.name = taken.claim(p.name, p.stem, names.Object(p.stem+"-"+cmp.Or(chartSuffix(first), first.cluster.name)))
	}
	slices.SortFunc(apps, func(a, b *app) int { return cmp.Compare(a.name, b.name) })
}

func chartSuffix(a *application) string {
	if a.chart() == "" {
		return ""
	}
	return "chart"
}

const appPlaceholder = "{{app}}"

func withAppPlaceholder(name, app string) string {
	return text.ReplaceWords(name, text.Swap{Word: app, With: appPlaceholder})
}

// nameTemplate is the Application's name with placeholders, where they give it back.
func (a *application) nameTemplate(app string) string {
	before, after, found := text.CutWord(a.name, names.Object(a.cluster.name))
	if !found || a.name == app {
		return withAppPlaceholder(a.name, app)
	}
	return withAppPlaceholder(before+"{{cluster}}"+after, app)
}
