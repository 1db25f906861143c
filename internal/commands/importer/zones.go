package importer

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
)

// assignZones notices input from more than one Argo CD, which shows as different Applications of one
// name in different folders or files. Each entry of the folder that holds them all is then a zone.
func (im *importer) assignZones(applications []*application) {
	parent := commonFolder(applications)
	entry := func(a *application) string {
		name, _, inFolder := strings.Cut(strings.TrimPrefix(a.place.File, parent), "/")
		if !inFolder {
			name = strings.TrimSuffix(name, path.Ext(name))
		}
		return names.Object(name)
	}
	first := map[string]*application{}
	var clash *application
	for _, a := range applications {
		// Sets were all expanded over one Argo CD's clusters, so a clash between them proves nothing.
		if a.zone = im.zone; a.generated {
			continue
		}
		if other := first[a.name]; other == nil {
			first[a.name] = a
		} else if clash == nil && entry(a) != entry(other) && differences(other.authored, a.authored) != nil {
			clash = a
		}
	}
	if clash == nil || im.zone != "" {
		return
	}
	zones := map[string]bool{}
	for _, a := range applications {
		a.zone = entry(a)
		zones[a.zone] = true
	}
	im.caveat(clash.place, "two Applications are named %q, so the input is taken to come from %d Argo CDs, the zones %s",
		clash.name, len(zones), strings.Join(slices.Sorted(maps.Keys(zones)), ", ")).
		Citing(first[clash.name].place.At(), "the other one").
		WithHint("give each its own root, with bootstrap --zone; if there is only one Argo CD, leave out the stale file")
}

// commonFolder ends in a slash, or is empty.
func commonFolder(applications []*application) string {
	var folder string
	for i, a := range applications {
		if i == 0 {
			folder, _ = path.Split(a.place.File)
		}
		for !strings.HasPrefix(a.place.File, folder) {
			folder, _ = path.Split(strings.TrimSuffix(folder, "/"))
		}
	}
	return folder
}

// distinct drops an Application that was read twice, and refuses one that has no name or another's.
func (im *importer) distinct(applications []*application) []*application {
	im.Applications = len(applications)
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
			im.refuse(a, "another one has its name", "import each Argo CD, and each of its namespaces, in a run of its own").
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
