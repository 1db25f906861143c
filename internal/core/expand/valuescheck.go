package expand

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// The checks in this file read or look for files that a render has no need of, so they run under Scope.Advice.

// checkValuesFile takes a file of the app's list.
// Only a name without placeholders is sure to be meant for this cluster.
func (b *build) checkValuesFile(file valuesFile, literal bool) {
	switch {
	case file.exists():
		b.checkValuesText(file.path)
	case file.presence != repotree.Absent || file.written == nil || b.layer.Values().Required().IsTrue():
	case literal && (b.owns(file.written) || !repotree.Within(file.path, b.app.Dir)):
		b.reportMissing(file.path, file.written, "so it is skipped")
	case b.mistypedFolder(file.path) != "":
		b.reportMissing(path.Dir(file.path), file.written, "so it is skipped")
	}
}

// checkOwnValueFiles takes the files that a source names itself. refs are the sources that it may read them from.
func (b *build) checkOwnValueFiles(source *argo.Source, refs ...*argo.Source) {
	helm := source.Helm()
	if dir := source.Path(); b.scope.Advice && dir != nil && b.isVisible(source) {
		b.use.chartDirs[path.Clean(dir.Text)] = true
	}
	for _, parameter := range helm.FileParameters().All() {
		if file, _, found := b.locateOwnFile(source, parameter.Path().Str(), refs); found {
			b.noteRead(file)
			b.noteNamed(file)
		}
	}
	for _, written := range helm.ValueFiles().All() {
		file, from, found := b.locateOwnFile(source, written.Text, refs)
		if !found {
			continue
		}
		b.noteRead(file)
		if b.noteNamed(file); !b.scope.Advice || !b.isVisible(from) {
			continue
		}
		if strings.ContainsAny(file, "*?[") {
			for _, match := range b.filesWhere(path.Dir(file),
				func(name string) bool { return doublestar.MatchUnvalidated(path.Base(file), name) }) {
				b.noteRead(match)
			}
		} else if presence, _ := b.tree.Look(file); presence == repotree.File {
			b.checkValuesText(file)
		} else if presence != repotree.Unseen && !helm.IgnoreMissingValueFiles().IsTrue() {
			b.reportMissing(file, written, "so Argo CD cannot render the Application")
		}
	}
}

// locateOwnFile finds a source's file in the config repo, and the source through which it is read.
func (b *build) locateOwnFile(source *argo.Source, written string, refs []*argo.Source) (string, *argo.Source, bool) {
	dir := source.Path().Str()
	for _, ref := range refs {
		if fromRoot, isRef := strings.CutPrefix(written, "$"+ref.Ref().Str()+"/"); isRef {
			source, dir, written = ref, ".", fromRoot
			break
		}
	}
	file, inside := repotree.Locate(dir, written)
	return file, source, inside && b.inConfigRepo(source) && !strings.Contains(written, "$") &&
		!strings.Contains(written, "://")
}

// isVisible reports whether a source's files are those being rendered.
func (b *build) isVisible(source *argo.Source) bool {
	return b.inConfigRepo(source) && !b.isAtOtherRevision(source)
}

func (b *build) reportMissing(name string, written *jsondoc.Node, result string) {
	finding := b.findings.Add(diag.MissingValues, written.At, "there is no %s, %s", name, result)
	if meant := cmp.Or(b.mistypedFolder(name), b.closestEntry(name)); meant != "" {
		finding.WithHint("did you mean %s?", meant)
	} else {
		finding.WithHint("add the file, or take it off the list")
	}
}

// mistypedFolder returns the folder that a missing one on the way to a file was probably meant to be, or "".
// A folder that only differs by a cluster's name is another cluster's.
func (b *build) mistypedFolder(file string) string {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if presence, _ := b.tree.Look(dir); presence != repotree.Absent {
			return ""
		}
		if meant := b.closestEntry(dir); meant != "" && b.isWrittenOut(path.Base(dir)) {
			return meant
		}
	}
	return ""
}

// isWrittenOut reports whether a part of a path stands in a list as it is, and did not come from a placeholder.
func (b *build) isWrittenOut(segment string) bool {
	values := b.unfilled.Values()
	return slices.ContainsFunc(slices.Concat(values.Files().Strings(), values.MoreFiles().Strings()),
		func(name string) bool {
			return slices.Contains(strings.Split(name, "/"), segment)
		})
}

func (r *run) closestEntry(name string) string {
	entries, _ := r.tree.Entries(path.Dir(name)) // a folder that is not there has none
	var siblings []string
	for _, entry := range entries {
		siblings = append(siblings, entry.Name)
	}
	if closest := diag.Closest(path.Base(name), siblings); closest != "" {
		return path.Join(path.Dir(name), closest)
	}
	return ""
}

// checkValuesText reads a file once in a run.
func (b *build) checkValuesText(name string) {
	if _, checked := b.valuesChecked.LoadOrStore(name, true); checked {
		return
	}
	var unread diag.List // Argo CD reads files that are too large for us
	file := b.readValuesText(name, &unread)
	if file == nil {
		return
	}
	b.parseValues(file.Text, func(line int) diag.Pos { return file.At(line, 1) }, diag.BrokenValues, b.findings)
	offset := 0
	for line := range strings.Lines(string(file.Text)) {
		reportPlaceholders(line, diag.Pos{File: file, Offset: offset}, b.findings)
		offset += len(line)
	}
}

func reportPlaceholders(line string, at diag.Pos, findings *diag.List) {
	// Grafana's legends are written {{cluster}} too.
	if line, _, _ = strings.Cut(" "+line, " #"); strings.Contains(strings.ToLower(line), "legend") {
		return
	}
	for part := range placeholder.Split(line) {
		if part.Braced && !part.Escaped && part.Ours() {
			at.Offset += strings.Index(line, part.Text) - 1
			findings.Add(diag.Ignored, at, "%s stays as text: placeholders are not filled in values files", part.Text).
				WithHint(`set this value under "source": {"helm": {"valuesObject": …}} in the app file, or in a file for each cluster`)
			return
		}
	}
}
