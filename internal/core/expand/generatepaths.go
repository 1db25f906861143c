package expand

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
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
// that lends values. So each source must be a chart at a fixed version, or lie in the very commit that lends them.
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

// addSource reports whether all that the source reads is known. So do the methods below.
func (p *inputPaths) addSource(source *argo.Source, sources []*argo.Source) bool {
	helm, borrows := source.Helm(), false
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
		borrows = borrows || from != source
	}
	if source.Chart() != nil {
		return !source.IsOCI() && versions.IsExact(source.TargetRevision().Str())
	}
	usesCommit := func(parameter *argo.HelmParameter) bool { return strings.Contains(parameter.Value().Str(), "$") }
	return borrows && p.isVisible(source) && !slices.ContainsFunc(helm.Parameters().Items(), usesCommit) &&
		p.addChart(path.Clean(source.Path().Str()))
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

func (p *inputPaths) addChart(dir string) bool {
	if slices.Contains(p.paths, dir) {
		return true
	}
	dependencies, known := p.localDependencies(dir)
	return known && p.add(dir) && !slices.ContainsFunc(dependencies, func(other string) bool {
		return !p.addChart(other)
	})
}

// localDependencies lists the folders that a chart and the charts inside it name with file://.
func (r *run) localDependencies(chart string) (dirs []string, known bool) {
	if cached, found := r.chartDependencies.Load(chart); found {
		return cached.([]string), true
	}
	for _, listing := range r.tree.Walk(chart) {
		if listing.Err != nil {
			return nil, false
		}
		for _, entry := range listing.Entries {
			if entry.Type&fs.ModeSymlink != 0 {
				return nil, false
			}
			if entry.Name != "Chart.yaml" && entry.Name != "requirements.yaml" {
				continue
			}
			named, readable := r.fileDependencies(listing.Dir, entry.Name)
			if dirs = append(dirs, named...); !readable {
				return nil, false
			}
		}
	}
	r.chartDependencies.Store(chart, dirs)
	return dirs, true
}

func (r *run) fileDependencies(dir, file string) (dirs []string, readable bool) {
	var chart struct{ Dependencies []struct{ Repository string } }
	text, err := r.tree.Read(path.Join(dir, file), jsondoc.MaxBytes)
	if err != nil || yaml.Unmarshal(text, &chart) != nil {
		return nil, false
	}
	for _, dependency := range chart.Dependencies {
		if written, isLocal := strings.CutPrefix(dependency.Repository, "file://"); isLocal {
			located, inside := repotree.Locate(dir, written)
			if dirs = append(dirs, located); !inside || path.IsAbs(written) {
				return nil, false
			}
		}
	}
	return dirs, true
}
