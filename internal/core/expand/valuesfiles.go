package expand

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// valuesFile is one of an app's values files.
type valuesFile struct {
	// path is from the repo's root.
	path string
	// written is nil for a default file.
	written  *jsondoc.Node
	presence repotree.Presence
}

func (f valuesFile) exists() bool   { return f.presence == repotree.File }
func (f valuesFile) isAbsent() bool { return f.presence == repotree.Absent }
func (f valuesFile) isUnseen() bool { return f.presence == repotree.Unseen }

func defaultValuesFiles(cluster string) []string {
	return []string{"values.yaml", "values." + cluster + ".yaml"}
}

// askedValues yields each name in the app's list of values files, with where it is written unless it is a default.
func (b *build) askedValues(yield func(name string, written *jsondoc.Node) bool) {
	values := b.layer.Values()
	if values.Files() == nil {
		for _, name := range defaultValuesFiles(b.filesName()) {
			if !yield(name, nil) {
				return
			}
		}
	}
	for _, list := range [...]*jsondoc.Node{values.Files(), values.MoreFiles()} {
		for _, written := range list.All() {
			if !yield(written.Text, written) {
				return
			}
		}
	}
}

// valuesFiles lists the files that the app asks for. Their presence is known only if visible.
func (b *build) valuesFiles(visible bool) []valuesFile {
	files := make([]valuesFile, 0, 2)
	for name, written := range b.askedValues {
		if located, valid := b.locateValues(name, written); valid {
			files = append(files, valuesFile{path: located, written: written})
		}
	}
	for i := 0; visible && i < len(files); i++ {
		file := &files[i]
		switch file.presence = b.look(file.path, b.findings); file.presence {
		case repotree.Folder, repotree.Special:
			b.findings.Add(diag.BadValues, file.written.Pos().Or(b.app.At),
				"the values file %q is not a regular file", file.path).
				WithHint("name a YAML file")
		case repotree.File:
			b.placement.ValuesFiles = append(b.placement.ValuesFiles, file.path)
		}
	}
	b.noteValuesFiles(files)
	return files
}

func (b *build) locateValues(name string, written *jsondoc.Node) (string, bool) {
	located, inside := repotree.Locate(b.app.Dir, name)
	switch at := written.Pos().Or(b.app.At); {
	case !inside || name == "" || strings.Contains(name, "://"):
		b.findings.Add(diag.BadValues, at, "the values file %q is not a path in the repo", name).
			WithHint(`write it from the app's folder, or with "/" from the repo's root; a URL belongs in source.helm.valueFiles`)
	case strings.ContainsAny(located, `$*?[\`):
		b.findings.Add(diag.BadValues, at, `Argo CD would misread the values path %q`, located).
			WithHint(`avoid $ * ? [ and \ in it`)
	default:
		return located, b.mayRead(located, written)
	}
	return "", false
}

// valuesListing is how an Application names its values files.
type valuesListing struct {
	files []valuesFile
	// ignoreMissing lets Argo CD skip those that do not exist.
	ignoreMissing bool
	// guard, if set, is the one that exists. Argo CD must be kept from skipping that too.
	guard *valuesFile
}

// chooseListing serves the next commit too, since a child reads a commit before its root has updated it.
// A file that is listed and gone stops the child, which is safe. One that is new and not listed deploys wrong values.
// So where only the first file exists, the likely next step is allowed for: that a later one appears.
func (b *build) chooseListing(files []valuesFile, helm *argo.Helm) valuesListing {
	if required := b.layer.Values().Required(); required.IsTrue() {
		b.reportAbsent(files, required)
		return valuesListing{files: files}
	}
	if slices.ContainsFunc(files, valuesFile.isUnseen) {
		return valuesListing{files: files, ignoreMissing: true}
	}
	existing := files
	if slices.ContainsFunc(files, valuesFile.isAbsent) {
		existing = slices.DeleteFunc(slices.Clone(files), valuesFile.isAbsent)
	}
	flagWouldHideOwnFiles := helm.ValueFiles().Len() > 0 && !helm.IgnoreMissingValueFiles().IsTrue()
	switch {
	case flagWouldHideOwnFiles || len(existing) == len(files) || slices.ContainsFunc(files[1:], valuesFile.exists):
		return valuesListing{files: existing}
	case len(existing) == 1:
		return valuesListing{files: files, ignoreMissing: true, guard: &existing[0]}
	}
	return valuesListing{files: files, ignoreMissing: true}
}

func (b *build) reportAbsent(files []valuesFile, required *jsondoc.Node) {
	for _, file := range files {
		if file.presence == repotree.Absent {
			b.findings.Add(diag.BadValues, file.written.Or(required).At,
				"the required values file %q does not exist", file.path).
				WithHint(`add the file, or remove "required"`)
		}
	}
}

// reportNoValues is for an app none of whose values files exists. Required ones are errors of their own.
func (b *build) reportNoValues(first valuesFile) {
	asked := own(b, (*view.Layer).Values).Node().Or(own(b, (*view.Layer).ValuesRevision))
	if asked != nil && !b.layer.Values().Required().IsTrue() {
		b.findings.Add(diag.NoValues, asked.KeyPos(),
			"no values file exists for the cluster %q, so it gets the chart's defaults", b.target.Cluster.Name).
			WithHint(`add %s, or set "values": false`, first.path)
	}
}
