package importer

import (
	"bytes"
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer/appfile"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// draft is an app file, and the Applications that it must give.
type draft struct {
	File
	recipe  recipe
	enabled []*application
	// base is what its copies share. listed are those whose cluster no selector enables.
	base   *view.Layer
	listed []*application
}

// recipe is what goes into a new file.
type recipe struct {
	name, dir string
	// apps has one app for each item of each, or just one.
	apps []*app
	each appfile.Each
	// disabled says how each copy differs that is written switched off.
	disabled map[*application]string
}

// style is how freely a file is written.
type style struct {
	// values turns a $values source into "values". marks takes placeholders from the set's template.
	values, marks, selectors bool
	// plain forgoes placeholders, vars and nulls, and has only a shared base.
	plain bool
}

// styles has the best first. The first that renders right is taken.
var styles = []style{
	{values: true, marks: true, selectors: true}, {marks: true, selectors: true},
	{values: true, selectors: true}, {selectors: true},
	{values: true}, {}, {plain: true},
}

// drafts gives new files that have been rendered, each on its own, and found right.
func (im *importer) drafts(applications []*application, taken nameClaims) []*draft {
	drafts, applications := im.draftFolders(applications, taken)
	apps := group(applications)
	nameApps(apps, taken)
	sets, folded := bySet(apps), map[*app]bool{}
	for _, set := range slices.Sorted(maps.Keys(sets)) {
		if d := im.draftEach(set, sets[set], taken); d != nil {
			drafts = append(drafts, d)
			for _, p := range sets[set] {
				folded[p] = true
			}
		}
	}
	for _, p := range apps {
		if folded[p] {
			continue
		}
		if d := im.bestDraft(im.recipeOf(p.name, p.copies, nil)); d != nil {
			drafts = append(drafts, d)
		} else if d := im.draftEqualCopies(p); d != nil {
			drafts = append(drafts, d)
		}
	}
	return drafts
}

func (im *importer) recipeOf(name string, copies []*application, disabled map[*application]string) recipe {
	return recipe{name: name, dir: path.Join(im.Root.Dir, name), apps: []*app{{copies: copies}}, disabled: disabled}
}

func (im *importer) bestDraft(r recipe) *draft {
	tried := map[string]bool{}
	for _, s := range styles {
		d := im.draft(r, s)
		if d == nil || tried[string(d.Text)] {
			continue
		}
		// A file that is there already is left to the check of all together, which lists their folder only once.
		old, _ := fs.ReadFile(im.Repo, d.Path)
		if tried[string(d.Text)] = true; bytes.Equal(old, d.Text) || im.check(d).passed() {
			return d
		}
	}
	return nil
}

// draftEqualCopies tries each copy alone. One that does not render is left out, since it would stop the whole
// root. One that renders differently is written switched off, for its owner to decide.
func (im *importer) draftEqualCopies(p *app) *draft {
	var kept []*application
	disabled := map[*application]string{}
	for _, a := range p.copies {
		v := im.check(im.draft(im.recipeOf(p.name, []*application{a}, nil), style{plain: true}))
		if len(v.errors) > 0 {
			im.refuse(a, v.errors[0].Message, v.errors[0].Hint)
			continue
		}
		if kept = append(kept, a); !v.passed() {
			disabled[a] = strings.Join(v.differences[a], "; ")
		}
	}
	if len(kept) == 0 {
		return nil
	}
	d := im.bestDraft(im.recipeOf(p.name, kept, disabled))
	for _, a := range kept {
		if reason, off := disabled[a]; d == nil {
			im.refuse(a, cmp.Or(reason, "it cannot share a file with its copies on other clusters"),
				"import it in a run of its own, into another folder")
		} else if off {
			im.Findings.Add(diag.NotEqual, a.place.At(),
				"the Application %q does not come back equal: %s", a.name, reason).
				WithHint(`it has "enabled": false in %s; enable it if you accept the difference`, d.Path)
		}
	}
	return d
}

// draft is nil if the recipe's apps do not fold into one.
func (im *importer) draft(r recipe, s style) *draft {
	d := &draft{File: File{Path: path.Join(r.dir, names.AppFile), Disabled: len(r.disabled)}, recipe: r}
	copies := r.apps[0].copies
	file := appfile.App{Each: r.each, Inherited: im.inherited(d.Path), Plain: s.plain}
	if path.Base(r.dir) != r.name {
		file.Name = r.name
	}
	for at, first := range copies {
		var layers []*view.Layer
		for _, p := range r.apps {
			if len(p.copies) != len(copies) || !p.copies[at].isPlacedLike(first) {
				return nil
			}
			layers = append(layers, im.layerOf(p.copies[at], r, s, file.Inherited))
			if _, off := r.disabled[p.copies[at]]; !off {
				d.enabled = append(d.enabled, p.copies[at])
			}
		}
		c := appfile.Copy{
			Cluster: first.cluster.name, Labels: first.cluster.labels, Vars: first.cluster.vars,
			Layer: r.each.Fold(layers), Overrides: len(first.overrides()),
		}
		if c.Layer == nil || at > 0 && first.cluster == copies[at-1].cluster {
			return nil
		}
		if reason, off := r.disabled[first]; off {
			c.Disabled = "Not equal to the imported Application: " + reason
		}
		file.Copies = append(file.Copies, c)
	}
	if s.selectors && im.fleet.HasInventory {
		file.Enabling = im.enabling(copies)
		file.Explanations = func(group []int) []*appfile.Selector { return im.explanations(copies, group) }
	}
	for at, a := range copies {
		if !file.Selects(at) {
			d.listed = append(d.listed, a)
		}
	}
	d.Text, d.base = file.Text()
	d.Applications = len(d.enabled)
	return d
}

// isPlacedLike reports whether two Applications run on one cluster, and for one reason.
func (a *application) isPlacedLike(other *application) bool {
	return a.cluster == other.cluster && a.origin.ByLabels == other.origin.ByLabels &&
		a.origin.Selector == other.origin.Selector
}

func (im *importer) layerOf(a *application, r recipe, s style, inherited *view.Layer) *view.Layer {
	layer, name := a.layer(a.authored), a.nameTemplate(r.name)
	if s.marks && a.marked != nil {
		var folderDir string
		if r.each.Directories != "" {
			folderDir = r.dir
		} else if r.each.Folders != nil {
			folderDir = "."
		}
		asIs := func(value string) string { return value }
		layer = layer.Of(replaceMarks(a.layer(a.marked).Node(), a.placeholders(folderDir, asIs)))
		marked := appset.ReplaceMarks(a.marked.Metadata().Name().Str(), a.placeholders(folderDir, names.Object))
		if marked != a.name {
			name = withAppPlaceholder(marked, r.name)
		}
	}
	layer = layer.WithApplicationName(jsondoc.NewString(name))
	if len(im.fleet.Stages) > 0 { // a later stage would be held, and an import must change nothing
		layer = layer.WithFollow(jsondoc.NewBool(true))
	}
	usual := inherited.Destination().Namespace()
	if usual.Str() == appPlaceholder && layer.Destination().Namespace().Str() == r.name {
		layer = layer.WithDestination(layer.Destination().WithNamespace(usual))
	}
	if s.values {
		return withValues(layer, r.dir, a.cluster.name, im.Root.RepoURL)
	}
	return layer
}

// inherited is what lies under an app file. A file with no owner is reported when it is rendered.
func (im *importer) inherited(file string) *view.Layer {
	return im.fleet.Stack(&config.App{File: file}, new(diag.List)).Defaults
}
