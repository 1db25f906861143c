package appset

import (
	"cmp"
	"slices"
	"strings"
)

// Origin says why a set generates an Application, so that the reason can be kept along with the result.
type Origin struct {
	// Cluster is the one that a cluster generator gave. The template may deploy to another.
	Cluster *Cluster
	// ByLabels says that the cluster was picked by Selector alone. The label "name" in it is the cluster's name.
	ByLabels bool
	Selector string
	// NeedsSecret says that the selector passes over a cluster without a Secret, whatever it asks of labels.
	NeedsSecret bool
	// Overrides are the selectors by which a merge gave the cluster other parameters.
	Overrides []string
	// Folder is the one of Folders that it was made for, if a git generator listed it.
	Folder  string
	Folders *Folders
}

// Folders is what a git generator with "directories" asks for.
type Folders struct {
	RepoURL, Revision string
	// Globs and Excludes are as path.Match reads them.
	Globs, Excludes []string
	// IdleExclude says that one of Excludes leaves out nothing today.
	IdleExclude bool
	// Filtered says that a selector may leave out a folder that matches.
	Filtered bool
}

// crossed is the origin of a matrix's row.
func (o Origin) crossed(second Origin) Origin {
	if second.ByLabels {
		// With two cluster generators, neither decides alone.
		o.ByLabels, o.Selector, o.NeedsSecret = !o.ByLabels, second.Selector, second.NeedsSecret
	}
	o.Cluster = cmp.Or(o.Cluster, second.Cluster)
	if o.Folders == nil {
		o.Folder, o.Folders = second.Folder, second.Folders
	}
	o.Overrides = slices.Concat(o.Overrides, second.Overrides)
	return o
}

// narrowed takes in the selector that stands beside a generator, which matches on parameters.
func (e *expander) narrowed(o Origin, s selector) Origin {
	for _, r := range s {
		label, isLabel := strings.CutPrefix(r.key, "metadata.labels.")
		switch {
		case isLabel:
			r.key = label
		case r.key == "server":
			r.key, r.values = "name", e.namesOfServers(r.values)
		case r.key == "name" || r.key == "nameNormalized":
			r.key = "name"
		default:
			if o.Folders != nil {
				o.Folders = new(*o.Folders)
				o.Folders.Filtered = true
			}
			continue
		}
		if r.key != SecretTypeLabel && (r.key != "name" || len(r.values) > 0) {
			o.Selector = strings.TrimPrefix(o.Selector+","+Requirement(r.key, r.values, r.negated), ",")
		}
	}
	return o
}

func (e *expander) namesOfServers(servers []string) (names []string) {
	for _, c := range append(slices.Clip(e.Clusters), Local) {
		if slices.Contains(servers, c.Server) && !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}
