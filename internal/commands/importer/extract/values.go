package extract

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// holder is a layer that gets a list of values files, with the inline values that those are to give.
type holder struct {
	*layer
	values *jsondoc.Node
	text   string
}

// readValues finds the holders, and what must stay inline.
func (a *app) readValues() error {
	const fewBytes = 300
	if err := a.readHolders(false); err != nil {
		return err
	}
	// Much text with {{cluster}} in it is better written out, where the file lists all of its clusters.
	isMuch := func(h holder) bool {
		return a.stays != nil && len(within(h.values, a.stays).Or(picked).JSON()) > fewBytes
	}
	if len(a.App.Selectors) == 0 && slices.ContainsFunc(a.holders, isMuch) {
		return a.readHolders(true)
	}
	return nil
}

func (a *app) readHolders(fillCluster bool) error {
	a.holders, a.stays = nil, nil
	for _, l := range a.layers {
		known := map[string]string{"app": a.App.Name}
		if fillCluster {
			known["cluster"] = l.cluster
		}
		if fillCluster && l.isBase() || !fillCluster && (!l.decidesValues() || l.isBase() && !a.usesBase()) {
			continue
		}
		values, text, err := a.tokens.inline(l.merged.Source().Helm(), a.version(), known)
		if err != nil {
			return err
		}
		a.holders, a.stays = append(a.holders, holder{l, values, text}), union(a.stays, templated(values))
	}
	a.holders = edit.Only(a.holders, a.needsOwnFiles)
	return nil
}

// needsOwnFiles is false for an entry that adds only what stays inline.
func (a *app) needsOwnFiles(h holder) bool {
	for _, earlier := range h.under {
		if i := slices.IndexFunc(a.holders, func(other holder) bool { return other.layer == earlier }); i >= 0 {
			return h.cluster == "" || h.own.Node().Raw("values") != nil ||
				!isSame(outside(h.values, a.stays), outside(a.holders[i].values, a.stays))
		}
	}
	return true
}

// usesBase reports whether a cluster gets the base layer's values, or one that joins later may.
func (a *app) usesBase() bool {
	helm := a.App.Base.Source().Helm()
	if len(a.App.Selectors) > 0 && helm.Values().Or(helm.ValuesObject()) != nil {
		return true
	}
	return slices.ContainsFunc(a.NamedClusters(), func(cluster string) bool {
		decides := func(l *layer) bool { return !l.isBase() && l.decidesValues() }
		own := edit.Only(a.layers, func(l *layer) bool { return l.cluster == cluster })
		return !slices.ContainsFunc(append(own, selectedBy(a.AppFile, a.layers, cluster)...), decides) &&
			(a.On(cluster).IsEnabled() || helm.Values().Or(helm.ValuesObject()) != nil)
	})
}

// moveValues writes the values files, but for what a mask picks, and lists them in place of the inline values.
func (a *app) moveValues(d *draft, named *jsondoc.Node) error {
	var all []*jsondoc.Node
	for _, h := range a.holders {
		all = append(all, outside(h.values, union(a.stays, named)))
	}
	if named == nil && !slices.ContainsFunc(all, func(values *jsondoc.Node) bool { return values != nil }) {
		return nil
	}
	if err := a.cutInline(d); err != nil {
		return err
	}
	files := a.newFileSet(d)
	choose := majority
	if a.holders[0].isBase() {
		choose = func(all []*jsondoc.Node) *jsondoc.Node { return all[0] }
	}
	shared := common(all, choose)
	sharedFiles, err := files.add("", shared, a.holders[0].text)
	lists := make([][]string, len(all))
	for i, h := range a.holders {
		own, ownErr := files.add(a.nameFor(i, all, shared), beyond(all[i], shared), h.text)
		lists[i], err = slices.Concat(sharedFiles, own), cmp.Or(err, ownErr)
	}
	a.listFiles(d, sharedFiles, lists)
	return err
}

// nameFor is the same for the entries that agree on much, so that they share a file.
func (a *app) nameFor(index int, all []*jsondoc.Node, shared *jsondoc.Node) string {
	const fewBytes = 200
	h, own := a.holders[index], beyond(all[index], shared)
	switch {
	case h.isBase():
		return "others"
	case h.isSelector():
		return h.name(a.NamedClusters())
	case own == nil || len(own.JSON()) <= fewBytes:
		return h.cluster
	}
	var agreeing []string
	for i, other := range a.holders {
		if other.cluster != "" && isSame(all[i], all[index]) {
			agreeing = append(agreeing, other.cluster)
		}
	}
	if len(agreeing) == 1 {
		return h.cluster
	}
	return agreeing[0] + ".shared"
}

// fileSet names the values files of one app.
type fileSet struct {
	*app
	draft  *draft
	stem   string
	byName map[string]*jsondoc.Node
}

// newFileSet keeps clear of the files that are there, and of the names that the app reads already.
func (a *app) newFileSet(d *draft) *fileSet {
	stem := "values"
	entries, _ := a.Tree.Entries(a.App.Dir) // the app file has been read from it
	hasStem := func(e repotree.Entry) bool { return strings.HasPrefix(e.Name, stem+".") }
	if a.readsFiles() || slices.ContainsFunc(entries, hasStem) {
		stem = "extracted"
	}
	return &fileSet{a, d, stem, map[string]*jsondoc.Node{}}
}

// add gives the file for some values as a list, which is empty for none.
func (f *fileSet) add(name string, values *jsondoc.Node, original string) ([]string, error) {
	if values == nil {
		return nil, nil
	}
	name = strings.Trim(f.stem+"."+name, ".") + ".yaml"
	if earlier := f.byName[name]; isSame(earlier, values) {
		return []string{name}, nil
	} else if presence, _ := f.Tree.Look(path.Join(f.App.Dir, name)); earlier != nil || presence != repotree.Absent {
		return nil, errors.New("the name " + name + " is taken")
	}
	text, err := asYAML(values, original)
	f.byName[name] = values
	f.draft.files = append(f.draft.files, edit.File{Path: path.Join(f.App.Dir, name), New: text, Created: true})
	return []string{name}, err
}

// readsFiles reports whether the app has values files already.
func (a *app) readsFiles() bool {
	return slices.ContainsFunc(a.AllApplications(a.before), func(p *expand.Placement) bool {
		return len(p.ValuesFiles) > 0 || p.Detail.Layer.Values().Files() != nil
	})
}

var valuesKey = jsonedit.Key("values")

// listFiles gives each holder its files. It names none where the default list has just those.
func (a *app) listFiles(d *draft, shared []string, lists [][]string) {
	defaults := func(cluster string) []string { return []string{"values.yaml", "values." + cluster + ".yaml"} }
	isDefault := func(list []string, cluster string) bool {
		return !slices.ContainsFunc(list, func(name string) bool { return !slices.Contains(defaults(cluster), name) })
	}
	if len(d.files) == 0 {
		return
	}
	holders := a.holders
	if !holders[0].isBase() {
		holders, lists = append([]holder{{layer: a.layers[0]}}, holders...), slices.Insert(lists, 0, shared)
	}
	readsFiles, addsFiles := a.readsFiles(), false
	inheritsDefault := strings.HasPrefix(path.Base(d.files[0].Path), "values.")
	for i, h := range holders {
		inheritsDefault = inheritsDefault && !h.isSelector() && (i > 0 || isDefault(lists[i], ""))
	}
	for i, h := range holders {
		at, earlier := h.path.Join(valuesKey), h.merged.Values()
		addsFiles = addsFiles || len(lists[i]) > 0
		switch {
		case readsFiles && !addsFiles:
			continue
		case readsFiles && !earlier.Node().IsFalse() && earlier.Files() == nil:
			lists[i] = slices.Concat(defaults("{{cluster}}"), lists[i])
		case readsFiles:
			lists[i] = slices.Concat(earlier.Files().Strings(), lists[i])
		case h.isBase(): // so that the Application keeps its one source, and its project needs no further repo
			d.Set(at.Key("inline"), jsonedit.Bool(true))
			a.followRoot(d)
		case !d.HasObject(at):
			d.Delete(at)
		}
		if !inheritsDefault || !isDefault(lists[i], h.cluster) {
			d.Set(at.Key("files"), jsonedit.Of(jsondoc.NewStrings(lists[i]...)))
		}
	}
}

// followRoot has the files read where the app file is. Without a revision of its own, the source would go along.
func (a *app) followRoot(d *draft) {
	if !slices.ContainsFunc(a.AllApplications(a.before), func(p *expand.Placement) bool {
		return edit.FollowsValues(p) || p.Detail.Layer.ValuesRevision() != nil
	}) {
		d.Set(jsonedit.Key("valuesRevision"), jsonedit.Text("{{revision}}"))
	}
}

// cutInline leaves in each layer only the inline values that stay.
func (a *app) cutInline(d *draft) error {
	hasObject, hasText, anyStays := false, false, false
	for _, l := range a.layers {
		helm, at := l.own.Source().Helm(), l.path.Key("source", "helm")
		hasObject, hasText = hasObject || helm.ValuesObject() != nil, hasText || helm.Values() != nil
		if !d.HasKey(at.Key("values")) && !d.HasKey(at.Key("valuesObject")) {
			continue
		}
		values, text, err := a.tokens.inline(helm, a.version(), map[string]string{"app": a.App.Name})
		if err != nil {
			return err
		}
		staying := within(values, a.stays)
		switch {
		case staying != nil && helm.ValuesObject() != nil:
			d.Replace(at.Key("valuesObject"), jsonedit.Of(within(helm.ValuesObject(), a.stays)))
		case staying != nil:
			kept, err := asYAML(staying, text)
			if err != nil {
				return err
			}
			d.Set(at.Key("values"), jsonedit.Text(a.tokens.restore(string(kept))))
		case anyStays && hasText:
			d.Set(at.Key("values"), jsonedit.Null()) // a text replaces that of an earlier layer
		default:
			d.remove(l, "source", "helm", "values")
			d.remove(l, "source", "helm", "valuesObject")
		}
		anyStays = anyStays || staying != nil
	}
	if hasObject && hasText && anyStays {
		return errors.New("it has placeholders in its values, and both values and valuesObject")
	}
	if hasObject && !a.readsFiles() { // so that the root takes it off an Application that it adopts
		d.Set(jsonedit.Key("source", "helm", "valuesObject"), jsonedit.Object())
	}
	return nil
}
