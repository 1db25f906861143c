package importer

import (
	"cmp"
	"fmt"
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

// draftFolders writes the Applications that a git generator makes, one for each folder, as one file with "each".
// It returns the Applications that are left.
func (im *importer) draftFolders(applications []*application, taken nameClaims) (drafts []*draft, rest []*application) {
	type generator struct {
		set     *applicationSet
		folders string
	}
	of := func(a *application) generator { return generator{a.set, fmt.Sprint(a.origin.Folders)} }
	groups := map[generator][]*application{}
	var order []generator
	for _, a := range applications {
		if groups[of(a)] == nil {
			order = append(order, of(a))
		}
		groups[of(a)] = append(groups[of(a)], a)
	}
	for _, g := range order {
		if d := im.draftGenerator(groups[g], len(order) == 1, taken); d != nil {
			drafts = append(drafts, d)
			delete(groups, g)
		}
	}
	return drafts, slices.DeleteFunc(applications, func(a *application) bool { return groups[of(a)] == nil })
}

// draftGenerator asks for the folders by a glob where it can, and else lists them.
func (im *importer) draftGenerator(applications []*application, alone bool, taken nameClaims) *draft {
	first := applications[0]
	asked := first.origin.Folders
	if asked == nil {
		return nil
	}
	byFolder := map[string]*app{}
	for _, a := range applications {
		byFolder[a.origin.Folder] = cmp.Or(byFolder[a.origin.Folder], &app{})
		byFolder[a.origin.Folder].copies = append(byFolder[a.origin.Folder].copies, a)
	}
	name := names.Object(first.setName)
	name = maps.Clone(taken).claim(name, names.Object(name+"-"+first.cluster.name))
	listed := recipe{name: name, dir: path.Join(im.Root.Dir, name)}
	listed.each.Folders = slices.Sorted(maps.Keys(byFolder))
	for _, folder := range listed.each.Folders {
		byFolder[folder].sortCopies()
		listed.apps = append(listed.apps, byFolder[folder])
	}
	var recipes []recipe
	if globbed := listed; hasWildcard(asked) && !asked.Filtered && im.IsRendered(asked.RepoURL, asked.Revision) {
		globbed.each.Directories, globbed.each.Optional = "/"+oneGlob(asked.Globs...), asked.IdleExclude
		for _, exclude := range asked.Excludes {
			globbed.each.Exclude = append(globbed.each.Exclude, "/"+oneGlob(exclude))
		}
		if recipes = append(recipes, globbed); alone {
			// The glob may take the file's own folder, as "apps/*" does. A file above the folders is out of its way.
			globbed.dir = im.Root.Dir
			recipes = append(recipes, globbed)
		}
	}
	if len(listed.apps) > 1 {
		recipes = append(recipes, listed)
	}
	for _, r := range recipes {
		if d := im.bestDraft(r); d != nil {
			taken[name] = true
			return d
		}
	}
	return nil
}

func hasWildcard(f *appset.Folders) bool {
	return f != nil && slices.ContainsFunc(f.Globs, func(glob string) bool { return strings.ContainsAny(glob, "*?[") })
}

var manyStars = regexp.MustCompile(`\*+`)

// oneGlob says in the globs of an app file what any of a git generator's match.
func oneGlob(globs ...string) string {
	escaper, escaped := strings.NewReplacer("{", `\{`, "}", `\}`, ",", `\,`), make([]string, len(globs))
	for i, glob := range globs {
		escaped[i] = escaper.Replace(manyStars.ReplaceAllString(glob, "*"))
	}
	if len(escaped) == 1 {
		return escaped[0]
	}
	return "{" + strings.Join(escaped, ",") + "}"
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
	d := im.bestDraft(recipe{name: name, dir: path.Join(im.Root.Dir, name), apps: apps,
		each: appfile.Each{Items: items}})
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
		return "a selector picks among them"
	}
	return "its Applications differ in more than the folder, or the glob would take the new files' folders too"
}
