// Package importer turns existing Applications and ApplicationSets into app files, and proves each
// file by rendering it.
package importer

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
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
	// Merge adds clusters to the app files and the fleet file that are there.
	Merge bool
	// OpenRepo gives the files that a git generator reads. IsRendered reports whether they are those of Repo.
	OpenRepo   func(url, revision string) (fs.FS, error)
	IsRendered func(url, revision string) bool
}

type importer struct {
	Result
	Target
	zone    string
	secrets []*secret
	// fleet is the fleet as it is planned so far. fleetFile is nil if the plan adds nothing to it.
	fleet     *config.Fleet
	plan      fleetPlan
	fleetFile *File
	// present and presentApps are what the files give before a merge.
	present     map[identity]expand.Object
	presentApps []*config.App
}

// Import plans the files for all that was read.
func Import(in *Input, target Target) *Result {
	im := &importer{Target: target, zone: target.Root.Zone}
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
	im.assignZones(in)
	im.secrets = distinctSecrets(in.secrets)
	applications := im.distinct(im.collect(in))
	im.chooseNamespace(applications)
	im.warnOfPasswords(applications)
	var present []*application
	if im.Merge {
		var readable bool
		if present, readable = im.readPresent(); !readable {
			return
		}
	}
	applications, clusters := im.assignClusters(im.withoutPresent(applications), present)
	if len(applications) == 0 || !im.planInventory(clusters, applications) {
		return
	}
	im.planStages(in.sets, applications)
	drafts := im.checkTogether(im.draftAll(applications, present, clusters))
	if !slices.ContainsFunc(drafts, func(d *draft) bool { return d.Applications+d.Disabled > 0 }) {
		return
	}
	if im.planProjects(in.projects, drafts); im.keepsPresent(drafts) {
		im.accept(drafts, in.sets)
	}
}

// draftAll gives the files to merge into, and the new ones that may be written.
func (im *importer) draftAll(applications, present []*application, clusters []*cluster) []*draft {
	var drafts []*draft
	taken := nameClaims{}
	if len(im.presentApps) > 0 {
		drafts, applications = im.merge(applications, present, clusters)
		for _, app := range im.presentApps {
			taken[app.Name], taken[path.Base(app.Dir)] = true, true
		}
	}
	for _, d := range im.withDefaults(im.drafts(applications, taken)) {
		if im.mayWrite(d) {
			drafts = append(drafts, d)
		}
	}
	slices.SortFunc(drafts, func(a, b *draft) int { return cmp.Compare(path.Dir(a.Path), path.Dir(b.Path)) })
	return drafts
}

// accept makes the drafts the result, and says what they do not carry over.
func (im *importer) accept(drafts []*draft, sets []*applicationSet) {
	if im.fleetFile != nil {
		im.Files = append(im.Files, *im.fleetFile)
	}
	listsFolders := map[*applicationSet]bool{}
	for _, d := range drafts {
		im.Files, im.Equal = append(im.Files, d.File), im.Equal+d.Applications
		im.warnOfPatches(d)
		if at := slices.IndexFunc(d.listed, func(a *application) bool { return a.origin.ByLabels }); at >= 0 {
			im.caveat(d.listed[at].place, "%s lists its clusters, so one that joins later does not get the app",
				d.Path).
				WithHint("a selector needs a fleet file in which the labels pick just the clusters that the generator does")
		}
		for _, a := range d.enabled {
			if hasWildcard(a.origin.Folders) && !d.Merged && d.recipe.each.Directories == "" && !listsFolders[a.set] {
				listsFolders[a.set] = true
				im.caveat(a.place, "a new folder will not become an app, as it does under the ApplicationSet %q: %s",
					a.setName, im.whyListed(a.origin.Folders)).
					WithHint("today's folders are written out; add a new one in the same way")
			}
		}
	}
	for _, set := range sets {
		im.warnOfNewFolders(set)
	}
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
			WithHint("pass --namespace %s to bootstrap and render, or they will make copies in %q",
				namespace, names.ArgoNamespace)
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
			im.caveat(a.place, `the Application %q names its cluster in another way than the inventory; `+
				`that is kept under "patch"`, a.name).
				WithHint("after the handover, remove it from %s: a file with a patch can have no team and no override",
					d.Path)
		}
		if field := unknownField(keys.Spec, a.authored.Spec().Node()); field != "" {
			im.caveat(a.place, `the Application %q has spec.%s, which this program does not know; `+
				`it is kept under "patch"`, a.name, field).
				WithHint("if it is a typo, remove it from %s: "+
					"a field that Argo CD does not know either keeps the root OutOfSync", d.Path)
		}
	}
}
