package importer

import (
	"cmp"
	"io/fs"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer/appfile"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// fleetPlan is what the import puts into the fleet file.
type fleetPlan struct {
	// path is "" if the import must leave the fleet file alone, or write none.
	path string
	// old is the text of a file that is there.
	old                                  []byte
	clusters, defaults, stages, projects *jsondoc.Node
}

func (p fleetPlan) isNew() bool { return p.path != "" && p.old == nil }

func (im *importer) readFleet() bool {
	tree, named := repotree.New(im.withFiles(nil), "."), im.Root.Fleet
	if named != "" {
		named, _ = repotree.Locate(".", named)
		if presence, _ := tree.Look(named); presence == repotree.Folder {
			named = path.Join(named, names.FleetFile)
		}
	}
	var findings diag.List
	im.fleet = config.ReadFleet(tree, config.FindFleet(tree, im.Root.Dir, named, &findings), &findings)
	if findings.HasErrors() {
		im.Findings = findings
	}
	return !findings.HasErrors()
}

// setFleet makes a plan the one that drafts are written for and checked against.
func (im *importer) setFleet(p fleetPlan) (err error) {
	content := jsondoc.NewObject(jsondoc.M("clusters", p.clusters), jsondoc.M("defaults", p.defaults),
		jsondoc.M("stages", p.stages), jsondoc.M("projects", p.projects))
	im.plan, im.fleetFile = p, nil
	file := ""
	switch {
	case p.path == "":
		return nil
	case content.Len() > 0 && p.isNew():
		im.fleetFile, file = &File{Path: p.path, Text: appfile.Fleet(content)}, p.path
	case content.Len() > 0:
		im.fleetFile, file = &File{Path: p.path, Old: p.old, Merged: true}, p.path
		im.fleetFile.Text, err = addToFleet(p.old, content)
	case !p.isNew():
		file = p.path
	}
	im.fleet = config.ReadFleet(repotree.New(im.withFiles(nil), "."), file, new(diag.List)) // every render reports its faults
	return err
}

// planInventory decides whether a fleet file is written, and with which clusters.
func (im *importer) planInventory(clusters []*cluster, applications []*application) bool {
	// An inventory would forbid the clusters that apps already in the folder name, and defaults would change those
	// apps.
	occupied := im.holdsApps(im.Root.Dir)
	zoned := slices.ContainsFunc(applications, func(a *application) bool { return a.zone != "" })
	var p fleetPlan
	var err error
	switch {
	case zoned && occupied && !im.fleet.HasInventory:
		im.Findings.Add(diag.NotImported, diag.AtPath(im.Root.Dir),
			"zones need a fleet file, and a new one would break the apps in this folder").
			WithHint("import into another folder, or first write a fleet file that lists every cluster")
		return false
	case im.fleet.File == "" && !occupied:
		p.path = path.Join(im.Root.Dir, names.FleetFile)
	case im.fleet.File != "" && im.Merge:
		p.path = im.fleet.File
		p.old, err = fs.ReadFile(im.Repo, p.path)
	}
	if im.fleet.HasInventory || p.isNew() && (zoned || len(im.secrets) > 0) {
		p.clusters = im.inventory(clusters, applications)
	} else {
		for _, c := range clusters {
			c.labels = nil
		}
	}
	if err = cmp.Or(err, im.setFleet(p)); err != nil {
		im.Findings.Add(diag.Unreadable, diag.AtPath(p.path), "cannot add to this file: %v", err).
			WithHint("add the clusters by hand")
	}
	return err == nil
}

func (im *importer) holdsApps(dir string) bool {
	everywhere := func(string) bool { return true }
	return len(config.FindApps(repotree.New(im.withFiles(nil), "."), dir, "", everywhere, new(diag.List))) > 0
}

// zoneLabels are the labels that can keep a selector to one zone. The first that no cluster has is used.
var zoneLabels = []string{"zone", "argocd-zone"}

// inventory lists the clusters that the fleet file lacks, each addressed as most of its Applications do.
func (im *importer) inventory(clusters []*cluster, applications []*application) (all *jsondoc.Node) {
	leadOfName, zoneLabel := map[*cluster]int{}, ""
	for _, a := range applications {
		if a.cluster.listed != nil {
			continue
		}
		a.noteVars()
		if leadOfName[a.cluster]--; a.address().key == "name" {
			leadOfName[a.cluster] += 2
		}
		if a.zone != "" && a.origin.ByLabels && zoneLabel == "" {
			zoneLabel = freeZoneLabel(clusters)
		}
	}
	for _, c := range clusters {
		if c.listed != nil {
			continue
		}
		c.listed, c.isNew = new(argo.Destination).WithServer(jsondoc.NewString(c.server)), true
		if leadOfName[c] > 0 {
			c.listed = new(argo.Destination).WithName(jsondoc.NewString(c.argoName))
		}
		var labels, destination, zone *jsondoc.Node
		for key, value := range c.labels {
			labels = labels.With(key, jsondoc.NewString(value))
		}
		if c.listed.Name().Str() != c.name {
			destination = c.listed.Node()
		}
		if c.zone != "" {
			zone = jsondoc.NewString(c.zone)
		}
		if zoneLabel != "" {
			labels = labels.With(zoneLabel, zone)
		}
		all = all.With(c.name, jsondoc.NewObject(
			jsondoc.M("labels", labels), jsondoc.M("vars", c.vars), jsondoc.M("destination", destination),
			jsondoc.M("zone", zone)))
	}
	return all
}

func freeZoneLabel(clusters []*cluster) string {
	for _, label := range zoneLabels {
		if !slices.ContainsFunc(clusters,
			func(c *cluster) bool { return c.labels[label] != "" && c.labels[label] != c.zone }) {
			return label
		}
	}
	return ""
}

// withDefaults moves what nearly all the drafts share into a new fleet file, if each can be written again for that.
func (im *importer) withDefaults(drafts []*draft) []*draft {
	bases := make([]*view.Layer, len(drafts))
	for i, d := range drafts {
		if bases[i] = d.base; d.base.Destination().Namespace().Str() == d.recipe.name {
			bases[i] = d.base.WithDestination(d.base.Destination().WithNamespace(jsondoc.NewString(appPlaceholder)))
		}
		d.base = nil // it has served, and a large fleet's take much memory
	}
	before, p := im.plan, im.plan
	if p.defaults = appfile.Defaults(bases); p.defaults == nil || !p.isNew() {
		return drafts
	}
	_ = im.setFleet(p) // only a file that is there can fail
	rewritten := make([]*draft, len(drafts))
	for i, d := range drafts {
		if rewritten[i] = im.bestDraft(d.recipe); rewritten[i] == nil {
			_ = im.setFleet(before)
			return drafts
		}
		rewritten[i].base = nil
	}
	return rewritten
}
