package expand

import (
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/policy"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// withOurFilesExcluded keeps Argo CD from reading our JSON files as manifests, which would break the source.
func (b *build) withOurFilesExcluded(source *argo.Source, folder argo.FolderKind) *argo.Source {
	directory := source.Directory()
	// A "directory" key makes Argo CD read the folder as plain, whatever it holds.
	plain := folder == argo.PlainFolder || folder != argo.UnseenFolder && directory != nil
	if !plain || source.Helm() != nil || source.Kustomize() != nil || source.Plugin() != nil {
		return source
	}
	include, exclude := directory.Include(), directory.Exclude()
	var globs []string
	for _, file := range b.ourFiles(coverage{path.Clean(source.Path().Text), directory.Recurse().IsTrue()}) {
		if include != nil && !globMatches(include.Text, file) || exclude != nil && globMatches(exclude.Text, file) {
			continue
		}
		// One glob for all subfolders, so that a new app does not change this Application.
		if strings.Contains(file, "/") {
			file = "*/" + path.Base(file)
		}
		globs = append(globs, file)
	}
	if len(globs) == 0 {
		return source
	}
	slices.Sort(globs)
	if globs = slices.Compact(globs); exclude != nil {
		globs = slices.Insert(globs, 0, exclude.Text)
	}
	glob := globs[0]
	if len(globs) > 1 {
		glob = "{" + strings.Join(globs, ",") + "}"
	}
	return source.WithDirectory(directory.WithExclude(exclude.Derive(jsondoc.String, glob)))
}

func globMatches(glob, name string) bool {
	compiled, err := policy.CompileGlob(glob)
	return err == nil && compiled.Match(name)
}

// coverage is the folder that a plain source reads.
type coverage struct {
	dir     string
	recurse bool
}

// ourFiles lists the app and fleet files that a plain source covers, from its folder.
func (a *appRun) ourFiles(c coverage) []string {
	r := a.run
	if a.released != nil { // its tree is its own
		r = &run{tree: a.tree, fleet: a.fleet}
	}
	files := r.ourFiles(c)
	for _, file := range files {
		a.noteLook(path.Join(c.dir, file), repotree.File)
	}
	return files
}

func (r *run) ourFiles(c coverage) []string {
	if files, known := r.coveredFiles.Load(c); known {
		return files.([]string)
	}
	var listings []repotree.Listing
	if c.recurse {
		listings = r.tree.Walk(c.dir)
	} else {
		entries, _ := r.tree.Entries(c.dir) // inspect has listed the folder already
		listings = []repotree.Listing{{Dir: c.dir, Entries: entries}}
	}
	var files []string
	for _, listing := range listings {
		for _, entry := range listing.Entries {
			if name := path.Join(listing.Dir, entry.Name); names.IsOwnFile(entry.Name) || name == r.fleet.File {
				files = append(files, repotree.Relative(name, c.dir))
			}
		}
	}
	r.coveredFiles.Store(c, files)
	return files
}
