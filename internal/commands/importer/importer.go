// Package importer turns existing Applications and ApplicationSets into app files, and proves each
// file by rendering it.
package importer

import (
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer/appfile"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Target is where the files will go.
type Target struct {
	// Repo is the config repo, from its root.
	Repo fs.FS
	// Root describes the root that will render the files. Its Dir is the folder to write to, which
	// need not exist. Its Zone, if set, is that of all the input.
	Root expand.Options
	// Overwrite lets an app file replace one that is there.
	Overwrite bool
}

type importer struct {
	Result
	Target
	zone    string
	secrets []appset.Cluster
	// fleet is the one in the repo. newFleet is the one to write, if any.
	fleet    *config.Fleet
	newFleet *File
}

// Import plans the files for all that was read.
func Import(in *Input, target Target) *Result {
	im := &importer{Target: target, zone: target.Root.Zone, secrets: secretClusters(in.clusters)}
	im.Root.Zone, im.Root.Strict = "", false
	if im.readFleet() {
		im.run(in)
	}
	im.Findings = slices.Concat(in.findings, im.Findings).Sorted()
	return &im.Result
}

func (im *importer) run(in *Input) {
	if len(in.applications)+len(in.sets) == 0 && !in.findings.HasErrors() {
		im.Findings.Add(diag.NotImported, diag.Pos{}, "the input holds no Application and no ApplicationSet").
			WithHint("check the paths; in a folder, only .yaml, .yml and .json files are read")
	}
	applications := im.collect(in)
	im.assignZones(applications)
	applications, clusters := im.assignClusters(im.distinct(applications))
	if len(applications) == 0 || !im.planFleet(clusters, applications) {
		return
	}
	im.chooseNamespace(applications)
	apps, taken := group(applications), nameClaims{}
	nameApps(apps, taken)
	var proven []*draft
	for _, d := range im.drafts(apps, taken) {
		if im.mayWrite(d) {
			proven = append(proven, d)
		}
	}
	proven = im.checkTogether(proven)
	if im.newFleet != nil && len(proven) > 0 {
		im.Files = append(im.Files, *im.newFleet)
	}
	for _, d := range proven {
		im.Files, im.Equal = append(im.Files, d.File), im.Equal+d.Applications
		im.warnOfPatches(d)
	}
}

// tree is the repo as if the folder to write to were there.
func (im *importer) tree() *repotree.Tree {
	return repotree.New(withFiles(im.Repo, im.Root.Dir, nil), ".")
}

func (im *importer) readFleet() bool {
	tree, named := im.tree(), im.Root.Fleet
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

// planFleet adds a fleet file when there is none, and the input has cluster Secrets or zones to record.
func (im *importer) planFleet(clusters []*cluster, applications []*application) bool {
	if im.fleet.HasInventory {
		return true
	}
	// An inventory would forbid the clusters that apps already in the folder name.
	occupied := len(config.FindApps(im.tree(), im.Root.Dir, "", func(string) bool { return true }, new(diag.List))) > 0
	zoned := applications[0].zone != ""
	switch {
	case zoned && occupied:
		im.Findings.Add(diag.NotImported, diag.AtPath(im.Root.Dir), "zones need a fleet file, and a new one would break the apps in this folder").
			WithHint("import into another folder, or first write a fleet file that lists every cluster")
		return false
	case im.fleet.File == "" && !occupied && (zoned || len(im.secrets) > 0):
		im.newFleet = &File{Path: path.Join(im.Root.Dir, names.FleetFile), Text: appfile.Fleet(inventory(clusters, applications))}
	default:
		for _, c := range clusters {
			c.labels = nil
		}
	}
	return true
}

// chooseNamespace takes the namespace of most Applications, since a root puts all of its own in one.
func (im *importer) chooseNamespace(applications []*application) {
	counts, example := map[string]int{}, map[string]*application{}
	for _, a := range applications {
		if namespace := a.authored.Metadata().Namespace().Str(); namespace != "" {
			counts[namespace]++
			example[namespace] = a
		}
	}
	if im.Root.Namespace != "" || len(counts) == 0 {
		return
	}
	byCount := func(a, b string) int { return counts[a] - counts[b] }
	im.Root.Namespace = slices.MaxFunc(slices.Sorted(maps.Keys(counts)), byCount)
	if namespace := im.Root.Namespace; namespace != names.ArgoNamespace {
		im.caveat(example[namespace].place, "the Applications lie in the namespace %q", namespace).
			WithHint("pass --namespace %s to bootstrap and render, or they will make copies in %q", namespace, names.ArgoNamespace)
	}
}

// refuse reports an Application that no file will hold.
func (im *importer) refuse(a *application, reason, hint string) *diag.Finding {
	return im.Findings.Add(diag.NotImported, a.place.At(), "the Application %q is not imported: %s", a.name, reason).
		WithHint("%s", hint)
}

func (im *importer) caveat(place Place, format string, args ...any) *diag.Finding {
	return im.Findings.Add(diag.ImportCaveat, place.At(), format, args...)
}

func (im *importer) warnOfPatches(d *draft) {
	for _, a := range d.enabled {
		if _, readdress := a.cluster.destination(a.authored.Spec().Destination()); readdress != nil {
			im.caveat(a.place, `the Application %q names its cluster in another way than the inventory; that is kept under "patch"`, a.name).
				WithHint("after the handover, remove it from %s: a file with a patch can have no team and no override", d.Path)
		}
		if field := unknownField(keys.Spec, a.authored.Spec().Node()); field != "" {
			im.caveat(a.place, `the Application %q has spec.%s, which this program does not know; it is kept under "patch"`, a.name, field).
				WithHint("if it is a typo, remove it from %s: a field that Argo CD does not know either keeps the root OutOfSync", d.Path)
		}
	}
}
