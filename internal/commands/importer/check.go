package importer

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// verdict is what came of rendering drafts.
type verdict struct {
	errors      diag.List
	differences map[*application][]string
}

func (v verdict) passed() bool { return len(v.errors)+len(v.differences) == 0 }

func (im *importer) check(d *draft) verdict { return im.checkIn(path.Dir(d.Path), d) }

// checkIn renders a folder as the root will once the drafts are written, and compares with the input.
func (im *importer) checkIn(dir string, drafts ...*draft) verdict {
	result := im.render(dir, drafts...)
	if result.Failed() {
		isMild := func(f *diag.Finding) bool { return f.Code.Severity != diag.Error }
		return verdict{errors: slices.DeleteFunc(result.Findings, isMild)}
	}
	rendered := applicationsOf(result)
	v := verdict{differences: map[*application][]string{}}
	for _, d := range drafts {
		for _, a := range d.enabled {
			got, err := argo.Parse(rendered[a.identity()])
			if err != nil {
				v.differences[a] = []string{"no Application of this name would be made"}
			} else if found := differences(a.authored, authoredFields(got)); found != nil {
				v.differences[a] = found
			}
		}
	}
	return v
}

func (im *importer) render(dir string, drafts ...*draft) *expand.Result {
	var files []File
	for _, d := range drafts {
		files = append(files, d.File)
	}
	if im.newFleet != nil {
		files = append(files, *im.newFleet)
	}
	options := im.Root
	options.Dir = dir
	return expand.Run(withFiles(im.Repo, im.Root.Dir, files), options, expand.Scope{AllZones: true})
}

func applicationsOf(result *expand.Result) map[identity][]byte {
	applications := map[identity][]byte{}
	for _, object := range result.Objects {
		if object.Kind == "Application" {
			applications[identity{object.Zone, object.Name}] = object.JSON
		}
	}
	return applications
}

// checkTogether renders all drafts beside the apps that are there already, and drops those that fail now,
// most often because an app file has the Application already.
func (im *importer) checkTogether(drafts []*draft) []*draft {
	dir := im.Root.Dir
	if fleetDir := path.Dir(im.fleet.File); im.fleet.File != "" && repotree.Within(dir, fleetDir) {
		dir = fleetDir
	}
	for len(drafts) > 0 {
		v, before := im.checkIn(dir, drafts...), len(drafts)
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
		d.Unchanged = true
		return true
	case !im.Overwrite:
		im.Findings.Add(diag.NotImported, diag.AtPath(d.Path), "this file exists, so %s not imported",
			counted(d.Applications+d.Disabled)).
			WithHint("pass --force to replace it, or import into another folder")
		return false
	}
	d.Replaces = true
	im.warnOfRemovals(d)
	return true
}

func (im *importer) warnOfRemovals(d *draft) {
	before, after := im.render(path.Dir(d.Path)), im.render(path.Dir(d.Path), d)
	if before.Failed() || after.Failed() {
		return
	}
	for _, change := range diff.Compare(before, after, im.Root.Revision).Changes() {
		if change.Kind == "Application" && (change.Action == diff.Removed || change.Action == diff.Renamed) {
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

// withFiles is the repo as it will be once the folder is made and the files are written.
func withFiles(repo fs.FS, dir string, files []File) fs.FS {
	contents := map[string][]byte{}
	for _, file := range files {
		contents[file.Path] = file.Text
	}
	return treefs.Overlay(repo, contents, dir)
}
