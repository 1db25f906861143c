package importer

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer/appfile"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// draft is an app file, and the Applications that it must give.
type draft struct {
	File
	enabled []*application
}

// style is how freely a file is written. The best that renders right is taken.
type style int

const (
	// idiomatic also turns a $values source into "values".
	idiomatic style = iota
	// compact has placeholders, vars and nulls.
	compact
	// plain has only a shared base.
	plain
)

// drafts gives the files that have been rendered, each on its own, and found right.
func (im *importer) drafts(apps []*app, taken nameClaims) []*draft {
	var drafts []*draft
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
		if d := im.bestDraft(p.name, p.copies, nil); d != nil {
			drafts = append(drafts, d)
		} else if d := im.draftEqualCopies(p); d != nil {
			drafts = append(drafts, d)
		}
	}
	slices.SortFunc(drafts, func(a, b *draft) int { return cmp.Compare(path.Dir(a.Path), path.Dir(b.Path)) })
	return drafts
}

func (im *importer) bestDraft(name string, copies []*application, disabled map[*application]string) *draft {
	for _, s := range []style{idiomatic, compact, plain} {
		if d := im.draft(name, copies, disabled, s); im.check(d).passed() {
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
		v := im.check(im.draft(p.name, []*application{a}, nil, plain))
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
	d := im.bestDraft(p.name, kept, disabled)
	for _, a := range kept {
		if reason, off := disabled[a]; d == nil {
			im.refuse(a, cmp.Or(reason, "it cannot share a file with its copies on other clusters"),
				"import it in a run of its own, into another folder")
		} else if off {
			im.Findings.Add(diag.NotEqual, a.place.At(), "the Application %q does not come back equal: %s", a.name, reason).
				WithHint(`it has "enabled": false in %s; enable it if you accept the difference`, d.Path)
		}
	}
	return d
}

func (im *importer) draft(name string, copies []*application, disabled map[*application]string, s style) *draft {
	d := &draft{File: File{Path: im.pathOf(name), Disabled: len(disabled)}}
	file := appfile.App{Inherited: im.inherited(d.Path), Plain: s == plain}
	for _, a := range copies {
		c := appfile.Copy{Cluster: a.cluster.name, Labels: a.cluster.labels, Layer: im.layerOf(a, name, s)}
		if reason, off := disabled[a]; off {
			c.Disabled = "Not equal to the imported Application: " + reason
		} else {
			d.enabled = append(d.enabled, a)
		}
		file.Copies = append(file.Copies, c)
	}
	d.Text, d.Applications = file.Text(), len(d.enabled)
	return d
}

func (im *importer) pathOf(name string) string { return path.Join(im.Root.Dir, name, names.AppFile) }

func (im *importer) layerOf(a *application, name string, s style) *view.Layer {
	layer := a.layer().WithApplicationName(jsondoc.NewString(a.nameTemplate(name)))
	if s == idiomatic {
		return withValues(layer, path.Join(im.Root.Dir, name), a.cluster.name, im.Root.RepoURL)
	}
	return layer
}

// inherited is what lies under an app file. A file with no owner is reported when it is rendered.
func (im *importer) inherited(file string) *view.Layer {
	return im.fleet.Stack(&config.App{File: file}, new(diag.List)).Defaults
}

// draftEach writes the apps of one set as one file with "each", if they run on the same clusters
// and differ in one word only.
func (im *importer) draftEach(set string, apps []*app, taken nameClaims) *draft {
	if len(apps) < 2 {
		return nil
	}
	items := make([]string, len(apps))
	sameCluster := func(a, b *application) bool { return a.cluster == b.cluster }
	for i, p := range apps {
		if items[i] = p.stem; !slices.EqualFunc(p.copies, apps[0].copies, sameCluster) {
			return nil
		}
	}
	prefix, suffix := text.CommonEnds(items, func(c byte) bool { return c != '-' })
	for i, stem := range items {
		items[i] = stem[len(prefix) : len(stem)-len(suffix)]
	}
	name := maps.Clone(taken).claim(names.Object(set))
	d := &draft{File: File{Path: im.pathOf(name)}}
	file := appfile.App{Inherited: im.inherited(d.Path), Each: items}
	for at, first := range apps[0].copies {
		var layers []*jsondoc.Node
		for _, p := range apps {
			layers = append(layers, im.layerOf(p.copies[at], name, idiomatic).Node())
			d.enabled = append(d.enabled, p.copies[at])
		}
		folded := appfile.Fold(layers, items)
		if folded == nil {
			return nil
		}
		file.Copies = append(file.Copies, appfile.Copy{Cluster: first.cluster.name, Labels: first.cluster.labels, Layer: (*view.Layer)(folded)})
	}
	if d.Text, d.Applications = file.Text(), len(d.enabled); !im.check(d).passed() {
		return nil
	}
	taken[name] = true
	return d
}
