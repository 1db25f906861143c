package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// verdict is what came of rendering drafts.
type verdict struct {
	errors      diag.List
	differences map[*application][]string
	// surplus names, by file, an Application that it would make and that is neither in the input nor there already.
	surplus map[string]string
}

func (v verdict) passed() bool { return len(v.errors)+len(v.differences)+len(v.surplus) == 0 }

// reason is one of the things that went wrong.
func (v verdict) reason() string {
	var reasons []string
	for _, f := range v.errors {
		reasons = append(reasons, f.Message)
	}
	for _, found := range v.differences {
		reasons = append(reasons, strings.Join(found, "; "))
	}
	for _, name := range v.surplus {
		reasons = append(reasons, fmt.Sprintf("the file would also make the Application %q", name))
	}
	return slices.Min(reasons)
}

func (im *importer) check(d *draft) verdict { return im.checkWith(im.optionsFor(path.Dir(d.Path)), d) }

// checkWith renders as the root will once the drafts are written, and compares with the input.
func (im *importer) checkWith(options expand.Options, drafts ...*draft) verdict {
	result := expand.Run(im.withFiles(drafts), options, expand.Scope{AllZones: true})
	if result.Failed() {
		return verdict{errors: errorsOf(result)}
	}
	rendered, files := applicationsOf(result), map[string]bool{}
	v := verdict{differences: map[*application][]string{}, surplus: map[string]string{}}
	for _, d := range drafts {
		for _, a := range d.enabled {
			if found := a.differencesFrom(rendered[a.identity()]); found != nil {
				v.differences[a] = found
			}
			delete(rendered, a.identity())
		}
		files[d.Path] = true
	}
	for _, object := range result.Objects {
		id := identity{object.Zone, object.Name}
		_, wasThere := im.present[id]
		if p := rendered[id].Placement; p != nil && files[p.File] && !wasThere {
			v.surplus[p.File] = id.name
		}
	}
	return v
}

func errorsOf(result *expand.Result) diag.List {
	isMild := func(f *diag.Finding) bool { return f.Code.Severity != diag.Error }
	return slices.DeleteFunc(slices.Clone(result.Findings), isMild)
}

func (im *importer) optionsFor(dir string) expand.Options {
	options := im.Root
	options.Dir = dir
	return options
}

func (im *importer) render(dir string, drafts ...*draft) *expand.Result {
	return expand.Run(im.withFiles(drafts), im.optionsFor(dir), expand.Scope{AllZones: true})
}

func applicationsOf(result *expand.Result) map[identity]expand.Object {
	applications := map[identity]expand.Object{}
	for _, object := range result.Objects {
		if object.Kind == "Application" {
			applications[identity{object.Zone, object.Name}] = object
		}
	}
	return applications
}

// scanned is the folder that holds every app of the fleet.
func (im *importer) scanned() string {
	if fleetDir := path.Dir(im.fleet.File); im.fleet.File != "" && repotree.Within(im.Root.Dir, fleetDir) {
		return fleetDir
	}
	return im.Root.Dir
}

// checkTogether renders all drafts beside the apps that are there already, and drops those that fail now,
// most often because an app file has the Application already.
func (im *importer) checkTogether(drafts []*draft) []*draft {
	for len(drafts) > 0 {
		v, before := im.checkWith(im.optionsFor(im.scanned()), drafts...), len(drafts)
		drafts = slices.DeleteFunc(drafts, func(d *draft) bool { return im.refuseIfFaulted(d, v) })
		if len(drafts) == before {
			// What is left is wrong with other files. It is said, since it hides clashes with them.
			im.Findings = append(im.Findings, v.errors...)
			break
		}
	}
	return drafts
}

func (im *importer) refuseIfFaulted(d *draft, v verdict) bool {
	reason, hint, other := "", "import it into another folder", diag.Pos{}
	if name := v.surplus[d.Path]; name != "" {
		reason = fmt.Sprintf("beside the other files, its file would also make the Application %q", name)
	}
	for _, a := range d.enabled {
		if found := v.differences[a]; found != nil {
			reason = "beside the other files, " + strings.Join(found, "; ")
		}
	}
	for _, f := range v.errors {
		if places := placesOf(f); slices.ContainsFunc(places, d.holds) {
			reason, hint = f.Message, f.Hint
			if others := slices.DeleteFunc(places, d.holds); len(others) > 0 {
				other = others[0]
			}
		}
	}
	if reason != "" {
		for _, a := range d.enabled {
			im.refuse(a, reason, hint).Citing(other, "see also")
		}
	}
	return reason != ""
}

func (d *draft) holds(at diag.Pos) bool { return at.Path() == d.Path }

func placesOf(f *diag.Finding) []diag.Pos {
	places := []diag.Pos{f.At}
	for _, related := range f.Related {
		places = append(places, related.At)
	}
	return places
}

// mayWrite looks at what is in a draft's place.
func (im *importer) mayWrite(d *draft) bool {
	old, err := fs.ReadFile(im.Repo, d.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return true
	case err != nil:
		im.Findings.Add(diag.Unreadable, diag.AtPath(d.Path), "cannot write here: %v", err).
			WithHint("import into another folder")
		return false
	case bytes.Equal(old, d.Text):
		d.Old, d.Unchanged = old, true
		return true
	case !im.Overwrite:
		im.Findings.Add(diag.NotImported, diag.AtPath(d.Path), "this file exists, so %s not imported",
			counted(d.Applications+d.Disabled)).
			WithHint("pass --merge to add to it or --force to replace it, or import into another folder")
		return false
	}
	d.Old = append([]byte{}, old...)
	im.warnOfRemovals(d)
	return true
}

func (im *importer) warnOfRemovals(d *draft) {
	before, after := im.render(path.Dir(d.Path)), im.render(path.Dir(d.Path), d)
	if before.Failed() || after.Failed() {
		return
	}
	for _, change := range compare.Compare(before, after, im.Root.Revision).Changes() {
		if change.Kind == "Application" && (change.Action == compare.Removed || change.Action == compare.Renamed) {
			im.Findings.Add(diag.ImportCaveat, diag.AtPath(d.Path),
				"the replaced file gave the Application %q, and the new one does not: %s",
				change.Before.Name, change.Effects[0].Message).WithHint("to keep it, add it to the input")
		}
	}
}

func counted(applications int) string {
	if applications == 1 {
		return "1 Application is"
	}
	return diag.Plural(applications, "Application") + " are"
}

// withFiles is the repo as it will be once the folder is made, and the fleet file and these drafts are written.
func (im *importer) withFiles(drafts []*draft) fs.FS {
	contents := map[string][]byte{}
	for _, d := range drafts {
		contents[d.Path] = d.Text
	}
	if im.fleetFile != nil {
		contents[im.fleetFile.Path] = im.fleetFile.Text
	}
	return treefs.Overlay(im.Repo, contents, im.Root.Dir)
}
