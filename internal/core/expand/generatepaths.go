package expand

import (
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// inputPaths are the files and folders of the config repo that one Application reads.
type inputPaths struct {
	*build
	paths []string
}

// generatePaths is the value of the annotation manifest-generate-paths, or "" if it could hold a change back.
//
// Argo CD 3.4.3 takes a git source in a repo that nobody registered as never changed, but it always compares a source
// that lends values. So each other source must be a chart at a fixed version.
func (b *build) generatePaths(spec *argo.Spec) string {
	if !b.layer.GeneratePaths().IsTrue() {
		return ""
	}
	inputs, sources := &inputPaths{build: b}, spec.AllSources()
	for _, source := range sources {
		if !source.IsRefOnly() && !source.IsGuard() && !inputs.addSource(source, sources) {
			return ""
		}
	}
	slices.Sort(inputs.paths)
	var outermost []string
	for _, name := range slices.Compact(inputs.paths) {
		if !slices.ContainsFunc(inputs.paths,
			func(dir string) bool { return dir != name && repotree.Within(name, dir) }) {
			outermost = append(outermost, "/"+name)
		}
	}
	return strings.Join(outermost, ";")
}

// addSource reports whether all that the source reads is known. So does add.
func (p *inputPaths) addSource(source *argo.Source, sources []*argo.Source) bool {
	helm := source.Helm()
	files := helm.ValueFiles().Strings()
	for _, parameter := range helm.FileParameters().All() {
		files = append(files, parameter.Path().Str())
	}
	for _, written := range files {
		file, from, found := p.locateOwnFile(source, written, sources)
		inPackedChart := from == source && source.Chart() != nil && !strings.ContainsAny(written, "$:")
		if known := inPackedChart || found && p.isVisible(from) && p.add(file); !known {
			return false
		}
	}
	return source.Chart() != nil && !source.IsOCI() && versions.IsExact(source.TargetRevision().Str())
}

func (p *inputPaths) add(name string) bool {
	// git names a link or a submodule as changed, and not the paths that lead through it.
	target, err := p.tree.Target(name)
	inSubmodule := slices.ContainsFunc(p.tree.Submodules(), func(dir string) bool { return repotree.Within(name, dir) })
	if err != nil || target != name || name == "." || !p.tree.Sees(name) || inSubmodule {
		return false
	}
	p.paths = append(p.paths, name)
	return !strings.ContainsAny(name, `;*?[\`) && name == strings.TrimSpace(name)
}
