package workload

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/directory"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/helm"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/kustomize"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// unseen stands for a tree that is not looked into.
var unseen = &fetch.Tree{FS: repofs.New(treefs.New(nil))}

// Role says how rendering reads a Place.
type Role int

// The roles.
const (
	// Whole is a file as it is, or all the files in and below a folder.
	Whole Role = iota
	// Chart is the folder of a chart or of one of its local dependencies.
	Chart
	// Kustomization is a folder or a file that a build reaches.
	Kustomization
	// Manifests is a plain folder, of which the source's options select some files.
	Manifests
	// Values is a values file.
	Values
	// Searched is a folder in which a glob looks for values files. Its matches are places of their own.
	Searched
)

// Place is a file or folder that rendering an Application looks at. It need not exist.
type Place struct {
	Files *repofs.FS
	Path  string
	Role  Role
	// Optional says that rendering goes on if nothing is there.
	Optional bool
	// Directory has the options of Manifests.
	Directory *argo.Directory
	// Charts has, for a Chart, the folders of all the charts that are rendered with it.
	Charts []string
}

// Finder lists places by the code that renders. It parses each folder of a tree once, and is safe for parallel use.
type Finder struct {
	folders once.Map[folderKey, []Place]
}

type folderKey struct {
	files              *repofs.FS
	dir, tool, options string
}

// Places lists what an Application reads, in an order that follows from its sources and from the files' content.
// It fetches and renders nothing: open gives a source's files, or nil to pass over them.
func (f *Finder) Places(app *argo.Application, open func(*argo.Source) *repofs.FS) []Place {
	j := &job{Renderer: &Renderer{}, app: App{Application: app}, sources: app.Spec().AllSources()}
	j.open = func(source *argo.Source) (*fetch.Tree, error) {
		if files := open(source); files != nil {
			return &fetch.Tree{FS: files}, nil
		}
		return unseen, nil
	}
	return slices.DeleteFunc(f.ofJob(j), func(place Place) bool { return place.Files == unseen.FS })
}

func (f *Finder) ofJob(j *job) (places []Place) {
	for _, source := range j.sources {
		if source.IsRefOnly() {
			continue
		}
		tree, _ := j.open(source) // it cannot fail here
		s := openSource{Source: source, tree: tree, dir: path.Clean(source.Path().Str())}
		if tree != unseen {
			if prepared, err := j.prepare(source); err != nil { // any change there may mend it
				places = append(places, Place{Files: tree.FS, Path: s.dir})
			} else if s = prepared; !s.IsGuard() {
				places = append(places, f.ofFolder(s)...)
				for _, name := range argo.OverrideFiles(j.app.name()) {
					places = append(places, Place{Files: tree.FS, Path: path.Join(s.dir, name), Optional: true})
				}
			}
		}
		places = append(places, j.valuesPlaces(s)...)
		if s.Plugin() != nil && !j.inPlugin {
			if inner, err := j.chartJob(s.Source); err == nil {
				places = append(places, f.ofJob(inner)...)
			}
		}
	}
	return places
}

func (f *Finder) ofFolder(s openSource) []Place {
	files, dir := s.tree.FS, s.dir
	key, find := folderKey{files: files, dir: dir}, func() []Place { return nil }
	switch {
	case s.Helm() != nil:
		key.tool, find = "helm", func() []Place {
			charts := helm.Folders(files, dir)
			return placesOf(Place{Files: files, Role: Chart, Charts: charts}, charts)
		}
	case s.Kustomize() != nil:
		options := new(argo.Kustomize).WithComponents(s.Kustomize().Components()).WithPatches(s.Kustomize().Patches())
		key.tool, key.options, find = "kustomize", options.Node().JSON(), func() []Place {
			return placesOf(Place{Files: files, Role: Kustomization}, kustomize.Inputs(files, dir, options))
		}
	case s.Directory() != nil:
		key.tool, key.options, find = "directory", s.Directory().Node().JSON(), func() []Place {
			return append([]Place{{Files: files, Path: dir, Role: Manifests, Directory: s.Directory()}},
				placesOf(Place{Files: files}, directory.Imports(files, dir, s.Directory()))...)
		}
	case s.Plugin().Name().Str() != names.Plugin: // our own plugin's parameters say what it reads
		key.tool, key.options, find = "plugin", s.Plugin().Node().JSON(), func() []Place {
			return placesOf(Place{Files: files}, pluginInputs(files, dir, s.Plugin()))
		}
	}
	places, _ := f.folders.Do(key, func() ([]Place, error) { return find(), nil })
	return places
}

func placesOf(like Place, paths []string) []Place {
	places := make([]Place, len(paths))
	for i, name := range paths {
		like.Path = name
		places[i] = like
	}
	return places
}

// pluginInputs lists what a plugin that we cannot run may read: its folder, all that a kustomization or a chart there
// names, and the files outside that its settings name.
func pluginInputs(files *repofs.FS, dir string, plugin *argo.Plugin) []string {
	inputs := append(kustomize.Inputs(files, dir, nil), helm.Folders(files, dir)[1:]...)
	var settings []string
	for _, variable := range plugin.Env().All() {
		settings = append(settings, variable.Value().Str())
	}
	for _, parameter := range plugin.Parameters().All() {
		settings = append(append(settings, parameter.String().Str()), parameter.Array().Strings()...)
		for _, value := range parameter.Map().All() {
			settings = append(settings, value.Str())
		}
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n,;=\"'", r) }
	for word := range strings.FieldsFuncSeq(strings.Join(settings, " "), isSeparator) {
		name, err := repofs.Join(dir, word)
		if err == nil && (strings.Contains(word, "../") || path.IsAbs(word) && files.IsFile(name)) {
			inputs = append(inputs, name)
		}
	}
	return inputs
}

func (j *job) valuesPlaces(s openSource) (places []Place) {
	if s.Helm() == nil {
		return nil
	}
	add := func(file location, role Role, optional bool) {
		if file.files == nil && !fetch.IsHTTP(file.name) {
			// A Helm plugin reads it, as in secrets://FILE or secrets+age-import://KEY?FILE.
			_, written, _ := strings.Cut(file.name, "://")
			_, afterKey, _ := strings.Cut(written, "?")
			file, _ = j.locate(s, cmp.Or(afterKey, written))
			role = Whole
		}
		if file.files != nil {
			places = append(places, Place{Files: file.files, Path: file.name, Role: role, Optional: optional})
		}
	}
	files, _ := j.localValueFiles(s) // with a path that is refused, no file decides anything
	for _, file := range files {
		add(file, Values, s.Helm().IgnoreMissingValueFiles().IsTrue())
	}
	for _, written := range s.Helm().ValueFiles().Strings() {
		if !strings.ContainsAny(written, "*?[") {
			continue
		}
		if glob, err := j.locate(s, written); err == nil && glob.isGlob() {
			glob.name, _ = doublestar.SplitPattern(glob.name)
			add(glob, Searched, true)
		}
	}
	for _, parameter := range s.Helm().FileParameters().All() {
		if file, err := j.locate(s, parameter.Path().Str()); err == nil {
			add(file, Whole, false)
		}
	}
	return places
}

// localValueFiles is valueFiles for a local job, in which a glob in an unseen tree matches nothing.
func (j *job) localValueFiles(s openSource) ([]location, error) {
	s.Source = s.WithHelm(s.Helm().WithIgnoreMissingValueFiles(jsondoc.NewBool(true)))
	return j.valueFiles(s)
}
