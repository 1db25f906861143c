package importer

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
)

// assignZones notices input from more than one Argo CD. Each folder or file that is one's is then a zone.
func (im *importer) assignZones(in *Input) {
	var owners []*provenance
	for _, a := range in.applications {
		owners = append(owners, &a.provenance)
	}
	for _, set := range in.sets {
		owners = append(owners, &set.provenance)
	}
	all := slices.Clone(owners)
	for _, s := range in.secrets {
		all = append(all, &s.provenance)
	}
	for _, p := range in.projects {
		all = append(all, &p.provenance)
	}
	if im.zone != "" || slices.ContainsFunc(owners, func(p *provenance) bool { return p.zone != "" }) {
		for _, p := range all {
			p.zone = cmp.Or(p.zone, im.zone)
		}
		return
	}
	top := newEntries(owners)
	sign := top.split(in, owners, false)
	if sign == nil {
		return
	}
	zones := map[string]bool{}
	for _, p := range all {
		p.zone = top.zoneOf(p.place)
	}
	for _, p := range owners {
		zones[p.zone] = true
	}
	im.caveat(sign.at, "%s, so the input is taken to come from %d Argo CDs, the zones %s",
		sign.text, len(zones), strings.Join(slices.Sorted(maps.Keys(zones)), ", ")).
		Citing(sign.other.At(), "the other one").
		WithHint("give each its own root, with bootstrap --zone; if there is only one Argo CD, %s", sign.otherwise)
}

// signOfZones is what shows that two places belong to different Argo CDs.
type signOfZones struct {
	at, other       Place
	text, otherwise string
}

// entries are the files and folders, in the folder that holds all the input, that have an Application or a set.
type entries struct {
	// parent ends in a slash, or is empty.
	parent string
	names  map[string]bool
	// inner has the entries of each entry that holds several Argo CDs, as ENV does in ENV/CLUSTER.
	inner map[string]entries
}

func newEntries(owners []*provenance) entries {
	e := entries{names: map[string]bool{}, inner: map[string]entries{}}
	for i, p := range owners {
		if i == 0 {
			e.parent, _ = path.Split(p.place.File)
		}
		for !strings.HasPrefix(p.place.File, e.parent) {
			e.parent, _ = path.Split(strings.TrimSuffix(e.parent, "/"))
		}
	}
	for _, p := range owners {
		e.names[e.name(p.place)] = true
	}
	return e
}

func (e entries) name(place Place) string {
	name, _, inFolder := strings.Cut(strings.TrimPrefix(place.File, e.parent), "/")
	if !inFolder {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return names.Object(name)
}

// of names the entry that holds a place, or gives "".
func (e entries) of(place Place) string {
	if name := e.name(place); e.names[name] && strings.HasPrefix(place.File, e.parent) {
		return name
	}
	return ""
}

// split returns a sign that the entries, or those inside one of them, belong to different Argo CDs.
// Among several Argo CDs, even a copy of an Application is a sign of another.
func (e entries) split(in *Input, owners []*provenance, amongSeveral bool) *signOfZones {
	if len(e.names) < 2 {
		return nil
	}
	own := cmp.Or(e.clashOfNames(in, amongSeveral), e.ownSecrets(in))
	byEntry := map[string][]*provenance{}
	for _, p := range owners {
		byEntry[e.name(p.place)] = append(byEntry[e.name(p.place)], p)
	}
	sign := own
	for _, name := range slices.Sorted(maps.Keys(byEntry)) {
		inner := newEntries(byEntry[name])
		if inner.parent == e.parent || !inner.areFolders(byEntry[name]) {
			continue
		}
		if found := inner.split(in, byEntry[name], amongSeveral || own != nil); found != nil {
			e.inner[name], sign = inner, cmp.Or(sign, found)
		}
	}
	return sign
}

func (e entries) areFolders(owners []*provenance) bool {
	return !slices.ContainsFunc(owners, func(p *provenance) bool {
		return !strings.Contains(strings.TrimPrefix(p.place.File, e.parent), "/")
	})
}

// zoneOf names the zone of a place, or gives "" if it lies in none.
func (e entries) zoneOf(place Place) string {
	name := e.of(place)
	inner, isSplit := e.inner[name]
	if !isSplit {
		return name
	}
	if rest := inner.zoneOf(place); rest != "" {
		return name + "-" + rest
	}
	return ""
}

func (e entries) clashOfNames(in *Input, evenIfEqual bool) *signOfZones {
	first := map[string]*application{}
	for _, a := range in.applications {
		if e.of(a.place) == "" {
			continue
		}
		if other := first[a.name]; other == nil {
			first[a.name] = a
		} else if e.of(a.place) != e.of(other.place) &&
			(evenIfEqual || differences(other.authored, a.authored) != nil) {
			text := fmt.Sprintf("two Applications are named %q", a.name)
			return &signOfZones{a.place, other.place, text, "leave out the stale file"}
		}
	}
	return nil
}

// ownSecrets finds two entries with cluster Secrets of their own, which a set in one of them must not see both of.
func (e entries) ownSecrets(in *Input) *signOfZones {
	withSets := map[string]bool{}
	for _, set := range in.sets {
		withSets[e.of(set.place)] = true
	}
	entryOf := make([]string, len(in.secrets))
	for i, s := range in.secrets {
		if entryOf[i] = e.of(s.place); entryOf[i] == "" {
			continue
		}
		for j, other := range in.secrets[:i] {
			apart := entryOf[j] != "" && entryOf[j] != entryOf[i]
			clash := s.Name == other.Name && s.Server != other.Server
			if apart && (clash || withSets[entryOf[i]] || withSets[entryOf[j]]) {
				text := fmt.Sprintf("%s and %s have cluster Secrets of their own", entryOf[j], entryOf[i])
				return &signOfZones{s.place, other.place, text,
					"put its Secrets together, or pass all on standard input"}
			}
		}
	}
	return nil
}

// distinct drops an Application that was read twice, and refuses one that has no name or another's.
func (im *importer) distinct(applications []*application) []*application {
	im.Applications += len(applications)
	first := map[identity]*application{}
	return slices.DeleteFunc(applications, func(a *application) bool {
		other := first[a.identity()]
		switch {
		case a.name == "":
			im.refuse(a, "it has no metadata.name", "import the live Application, which has one")
		case other == nil:
			first[a.identity()] = a
			return false
		case differences(other.authored, a.authored) != nil:
			im.refuse(a, "another one has its name",
				"import each Argo CD, and each of its namespaces, in a run of its own").
				Citing(other.place.At(), "the other one")
		default:
			im.Applications--
		}
		return true
	})
}

// identity tells Applications apart.
type identity struct{ zone, name string }

func (a *application) identity() identity { return identity{a.zone, a.name} }
