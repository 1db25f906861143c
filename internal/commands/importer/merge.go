package importer

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer/appfile"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

// readPresent renders the files that are there, for --merge. Their Applications help to name clusters and to
// tell which app an imported one is a copy of.
func (im *importer) readPresent() (present []*application, ok bool) {
	options := im.Root
	options.Dir, options.AllowEmpty = im.scanned(), true
	if !im.holdsApps(options.Dir) {
		return nil, true
	}
	result := expand.Run(im.withFiles(nil), options, expand.Scope{AllZones: true, Details: true})
	if result.Failed() {
		im.Findings = append(im.Findings, errorsOf(result)...)
		return nil, false
	}
	im.presentApps, im.present = result.Apps, applicationsOf(result)
	for _, object := range result.Objects {
		if p := object.Placement; p != nil && !p.IsEnvironment {
			a := newApplication(p.Detail.Application, "", provenance{zone: object.Zone})
			a.file, a.cluster = p.File, &cluster{name: p.Cluster}
			present = append(present, a)
		}
	}
	return present, true
}

// withoutPresent counts the Applications that a file gives already, and refuses those that it gives differently.
func (im *importer) withoutPresent(applications []*application) []*application {
	return slices.DeleteFunc(applications, func(a *application) bool {
		object, found := im.present[a.identity()]
		if !found {
			return false
		}
		if differing := a.differencesFrom(object); differing == nil {
			im.Equal++
		} else {
			im.refuse(a, "a file gives it already, and there "+strings.Join(differing, "; "),
				"--merge changes no Application; edit that file, or leave this one out").
				Citing(object.At, "the one that is there")
		}
		return true
	})
}

// merge adds to the app files that are there the Applications that are copies of theirs, and returns the others.
func (im *importer) merge(
	applications, present []*application, clusters []*cluster,
) (drafts []*draft, rest []*application) {
	copies := map[*config.App]map[*cluster][]*application{}
	for _, p := range group(slices.Concat(present, applications)) {
		target := im.presentAppOf(p)
		for _, a := range p.copies {
			switch {
			case a.file != "":
			case target == nil:
				rest = append(rest, a)
			default:
				if copies[target] == nil {
					copies[target] = map[*cluster][]*application{}
				}
				copies[target][a.cluster] = append(copies[target][a.cluster], a)
			}
		}
	}
	for _, target := range im.presentApps {
		old, err := fs.ReadFile(im.Repo, target.File)
		if err != nil {
			im.Findings.Add(diag.Unreadable, diag.AtPath(target.File), "%v", err).WithHint("check its permissions")
			continue
		}
		d := &draft{File: File{Path: target.File, Text: old, Old: old, Merged: true}}
		for _, c := range clusters {
			im.mergeCluster(d, target, c, copies[target][c])
		}
		if d.Applications = len(d.enabled); d.Applications > 0 || !bytes.Equal(d.Text, old) {
			d.Unchanged, drafts = bytes.Equal(d.Text, old), append(drafts, d)
		}
	}
	return drafts, rest
}

// presentAppOf finds the file of an app's other copies, or else the file with its name.
func (im *importer) presentAppOf(p *app) *config.App {
	isTarget := func(target *config.App) bool { return target.Name == p.name }
	if at := slices.IndexFunc(p.copies, func(a *application) bool { return a.file != "" }); at >= 0 {
		isTarget = func(target *config.App) bool { return target.File == p.copies[at].file }
	}
	if at := slices.IndexFunc(im.presentApps, isTarget); at >= 0 {
		return im.presentApps[at]
	}
	return nil
}

// mergeCluster makes a file give, on one cluster, these Applications and no new one besides.
func (im *importer) mergeCluster(d *draft, target *config.App, c *cluster, wanted []*application) {
	if len(wanted) == 0 && !c.isNew {
		return
	}
	stack := im.stackOn(target, c.name)
	if len(wanted) > 0 {
		m := im.newEntryMaker(d.Path, d.Text, wanted)
		text, v := m.best()
		if !v.passed() {
			if cleared := m.withWayCleared(); cleared != nil {
				text, v = im.newEntryMaker(d.Path, cleared, wanted).best()
			}
		}
		if v.passed() {
			d.Text, d.enabled = text, append(d.enabled, wanted...)
			return
		}
		for _, a := range wanted {
			im.refuse(a, "as a copy of the app in "+target.File+", "+v.reason(),
				"add it to that file by hand, or import it into another folder")
		}
	}
	if c.isNew && stack.Enabled().IsTrue() {
		// If this fails, the last check stops the merge.
		if text, err := withEntry(d.Text, c.name, jsondoc.NewBool(false), nil); err == nil {
			d.Text = text
		}
		im.Findings.Add(diag.ImportCaveat, stack.At(), `this selector takes the new cluster %q, `+
			`where the input has no such Application, so that cluster gets "enabled": false`, c.name).
			WithHint("import that Application with --merge, or enable the cluster")
	}
}

func (im *importer) stackOn(target *config.App, cluster string) config.ClusterStack {
	return im.fleet.Stack(target, new(diag.List)).On(im.fleet.ClusterNamed(cluster, diag.Pos{}))
}

// addToFleet adds to the file's maps the members of those in content.
func addToFleet(text []byte, content *jsondoc.Node) ([]byte, error) {
	document, err := jsonedit.Parse(text)
	if err != nil {
		return nil, err
	}
	for key, members := range content.All() {
		for name, value := range members.All() {
			members := jsonedit.Members(appfile.Ordered(value, keys.Fleet.Lookup(key).Type.Elem))
			document.Set(jsonedit.Key(key).Name(name), jsonedit.Object(members...))
		}
	}
	return document.Bytes()
}

// keepsPresent is the last word on a merge: every Application that was there must come out as it did.
func (im *importer) keepsPresent(drafts []*draft) bool {
	if len(im.present) == 0 {
		return true
	}
	result := im.render(im.scanned(), drafts...)
	after, kept := applicationsOf(result), !result.Failed()
	im.Findings = append(im.Findings, errorsOf(result)...)
	for id, before := range im.present {
		if !result.Failed() && !bytes.Equal(before.JSON, after[id].JSON) {
			im.Findings.Add(diag.NotImported, before.At, "nothing is written, since the Application %q would change",
				id.name).
				WithHint("import into another folder")
			kept = false
		}
		delete(after, id)
	}
	for _, d := range drafts {
		for _, a := range d.enabled {
			delete(after, a.identity())
		}
	}
	for id, object := range after {
		if object.Placement.IsEnvironment {
			im.Findings.Add(diag.ImportCaveat, object.At, "the new cluster also gets the environment %q", id.name).
				WithHint("narrow this match if it should not")
			continue
		}
		im.Findings.Add(diag.NotImported, object.At,
			"nothing is written, since this would also make the Application %q",
			id.name).WithHint("import into another folder")
		kept = false
	}
	return kept
}
