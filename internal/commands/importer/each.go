package importer

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer/appfile"
)

// draftFolders writes the Applications that a git generator makes, one for each folder, as files with
// each.directories. It returns the Applications that are left.
func (im *importer) draftFolders(applications []*application, taken nameClaims) (drafts []*draft, rest []*application) {
	type generator struct {
		set  *applicationSet
		glob string
	}
	groups := map[generator][]*application{}
	var order []generator
	for _, a := range applications {
		g := generator{a.set, im.globOf(a.origin.Folders)}
		if groups[g] == nil {
			order = append(order, g)
		}
		groups[g] = append(groups[g], a)
	}
	for _, g := range order {
		if d := im.draftGlob(g.glob, groups[g], len(groups) == 1, taken); d != nil {
			drafts = append(drafts, d)
			delete(groups, g)
		}
	}
	return drafts, slices.DeleteFunc(applications, func(a *application) bool {
		return groups[generator{a.set, im.globOf(a.origin.Folders)}] == nil
	})
}

var manyStars = regexp.MustCompile(`\*+`)

// globOf is the value of each.directories that asks for the same folders, or "" if none can.
func (im *importer) globOf(f *appset.Folders) string {
	if f == nil || f.Filtered || !im.IsRendered(f.RepoURL, f.Revision) {
		return ""
	}
	globs := make([]string, len(f.Globs))
	for i, glob := range f.Globs {
		globs[i] = strings.NewReplacer("{", `\{`, "}", `\}`, ",", `\,`).Replace(manyStars.ReplaceAllString(glob, "*"))
	}
	if len(globs) == 1 {
		return "/" + globs[0]
	}
	return "/{" + strings.Join(globs, ",") + "}"
}

func (im *importer) draftGlob(glob string, applications []*application, alone bool, taken nameClaims) *draft {
	if glob == "" {
		return nil
	}
	byFolder := map[string]*app{}
	for _, a := range applications {
		byFolder[a.origin.Folder] = cmp.Or(byFolder[a.origin.Folder], &app{})
		byFolder[a.origin.Folder].copies = append(byFolder[a.origin.Folder].copies, a)
	}
	first := applications[0]
	r := recipe{each: appfile.Each{Directories: glob}}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		byFolder[folder].sortCopies()
		r.apps, r.each.Items = append(r.apps, byFolder[folder]), append(r.each.Items, path.Base(folder))
	}
	name := names.Object(first.setName)
	r.name = maps.Clone(taken).claim(name, names.Object(name+"-"+first.cluster.name))
	r.dir = path.Join(im.Root.Dir, r.name)
	d := im.bestDraft(r)
	if d == nil && alone {
		// The glob may take the file's own folder, as "apps/*" does. A file above the folders is out of its way.
		r.dir = im.Root.Dir
		d = im.bestDraft(r)
	}
	if d != nil {
		taken[r.name] = true
	}
	return d
}

// draftEach writes the apps of one set as one file with a list under "each", if they differ in one word only.
func (im *importer) draftEach(set string, apps []*app, taken nameClaims) *draft {
	if len(apps) < 2 {
		return nil
	}
	items := make([]string, len(apps))
	for i, p := range apps {
		items[i] = p.stem
	}
	prefix, suffix := text.CommonEnds(items, func(c byte) bool { return c != '-' })
	for i, stem := range items {
		items[i] = stem[len(prefix) : len(stem)-len(suffix)]
	}
	name := maps.Clone(taken).claim(names.Object(set))
	d := im.bestDraft(recipe{name: name, dir: path.Join(im.Root.Dir, name), apps: apps, each: appfile.Each{Items: items}})
	if d != nil {
		taken[name] = true
	}
	return d
}

// whyListed says why a git generator's folders did not become each.directories.
func (im *importer) whyListed(f *appset.Folders) string {
	switch {
	case !im.IsRendered(f.RepoURL, f.Revision):
		return "they lie in another repo or revision"
	case f.Filtered:
		return "it has an exclude or a selector"
	}
	return "its Applications differ in more than the folder, or the glob would take the new files' folders too"
}
