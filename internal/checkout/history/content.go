package history

import (
	"crypto/sha256"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/helm"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/kustomize"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Side is one of the two revisions of a release.
type Side int

// The sides.
const (
	Chart Side = iota
	Values
)

// Sides lists both.
var Sides = [...]Side{Chart, Values}

func (s Side) String() string { return [...]string{"chart revision", "values revision"}[s] }

// Of is the release's revision on this side.
func (s Side) Of(release config.Release) string { return *s.In(&release) }

// In is the release's field for this side.
func (s Side) In(release *config.Release) *string {
	if s == Chart {
		return &release.ChartRevision
	}
	return &release.ValuesRevision
}

// repoURL is the git repo from which the Application reads this side, or "". The placement needs its Detail.
func (s Side) repoURL(p *expand.Placement) string {
	switch {
	case s == Chart && p.Detail.Source.IsGit():
		return p.Detail.Source.RepoURL().Str()
	case s == Values && p.ValuesRevision != "":
		return p.Detail.ValuesRepo
	}
	return ""
}

// valuesFiles lists those that the Application asks for on this side, whether they exist or not.
func (s Side) valuesFiles(p *expand.Placement) []string {
	var files []string
	source := p.Detail.Source
	for _, written := range source.Helm().ValueFiles().All() {
		dir, name := source.Path().Str(), written.Text
		isRef := strings.HasPrefix(name, "$")
		if isRef {
			_, name, _ = strings.Cut(name, "/")
			dir = "."
		}
		if file, err := repofs.Join(dir, name); err == nil && isRef == (s == Values) && (isRef || source.IsGit()) {
			files = append(files, file)
		}
	}
	for _, file := range p.Detail.ValuesAskedFor {
		isChartsOwn := file == path.Join(source.Path().Str(), "values.yaml") &&
			repourl.Same(Chart.repoURL(p), p.Detail.ValuesRepo)
		if s == Values && !isChartsOwn {
			files = append(files, file)
		}
	}
	return files
}

// ValuesFiles are those of all an app's Applications. Each counts for those that ask for it, and not for its folder.
type ValuesFiles map[string]bool

// ValuesFilesOf takes all the app's Applications.
func ValuesFilesOf(app []*expand.Placement) ValuesFiles {
	files := ValuesFiles{}
	for _, p := range app {
		for _, file := range slices.Concat(Chart.valuesFiles(p), Values.valuesFiles(p)) {
			files[file] = true
		}
	}
	return files
}

// contents sums up the files that an app's Applications read of one revision.
type contents struct {
	files  *repofs.FS
	apart  ValuesFiles
	byPath map[string]folderSum
}

type folderSum struct {
	sum   string
	paths []string
}

func contentsOf(files *repofs.FS, app ValuesFiles) *contents {
	return &contents{files, app, map[string]folderSum{}}
}

// Sum is the same for two revisions if the Application reads the same there, even from a folder that has moved.
func (c *contents) Sum(p *expand.Placement, side Side) string {
	sum := sha256.New()
	if side == Chart {
		_, _ = io.WriteString(sum, c.folder(p).sum) // a hash takes every write
	}
	for _, file := range side.valuesFiles(p) {
		c.sumFile(sum, "", file)
	}
	return string(sum.Sum(nil))
}

// paths are the files and folders that go into Sum, with the targets of those that are symlinks.
func (c *contents) paths(p *expand.Placement, side Side) []string {
	paths := side.valuesFiles(p)
	if side == Chart {
		paths = append(paths, c.folder(p).paths...)
	}
	for _, name := range paths {
		if target, _, err := c.files.RealPath(name); err == nil && target != name {
			paths = append(paths, target)
		}
	}
	return paths
}

// folder sums up a source's folder, with the local charts and bases that it builds on.
func (c *contents) folder(p *expand.Placement) folderSum {
	source := p.Detail.Source
	dir, components := path.Clean(source.Path().Str()), source.Kustomize().Components().Strings()
	key := dir + "\x00" + strings.Join(components, "\x00")
	if known, found := c.byPath[key]; found {
		return known
	}
	folders := helm.Folders(c.files, dir)
	for _, base := range kustomize.Inputs(c.files, dir, source.Kustomize()) {
		if !slices.Contains(folders, base) {
			folders = append(folders, base)
		}
	}
	sum := sha256.New()
	for _, folder := range folders {
		if c.files.IsFile(folder) { // one that a kustomization reads from outside its own
			c.sumFile(sum, path.Base(folder), folder)
		}
		c.sumFolder(sum, folder, ".")
	}
	c.byPath[key] = folderSum{string(sum.Sum(nil)), folders}
	return c.byPath[key]
}

func (c *contents) sumFolder(sum io.Writer, top, below string) {
	entries, _ := c.files.Entries(path.Join(top, below)) // what cannot be read counts as absent
	for _, entry := range entries {
		name := path.Join(below, entry.Name)
		switch {
		case entry.Type.IsDir():
			c.sumFolder(sum, top, name)
		case name == "values.yaml" || !c.apart[path.Join(top, name)] && isDeployed(entry.Name):
			c.sumFile(sum, name, path.Join(top, name))
		}
	}
}

// isDeployed leaves out what lies beside a chart and is no part of it. The app file changes with every release.
func isDeployed(name string) bool {
	forOneCluster, _ := path.Match("values.*.yaml", name)
	return !forOneCluster && !names.IsOwnFile(name) && name != "README.md"
}

func (c *contents) sumFile(sum io.Writer, as, name string) {
	info, err := c.files.Stat(name)
	if err != nil {
		return
	}
	if object, inGit := info.(gitrepo.Object); inGit {
		fmt.Fprintf(sum, "%s\x00%s", as, object.ID())
	} else if data, err := c.files.ReadFile(name); err == nil {
		fmt.Fprintf(sum, "%s\x00%x", as, sha256.Sum256(data))
	}
}

// SameContent reports whether each of some Applications of an app would read the same at two revisions.
func SameContent(a, b Revision, side Side, app ValuesFiles, some ...*expand.Placement) bool {
	if a.Files == nil || b.Files == nil {
		return false
	}
	first, second := contentsOf(a.Files, app), contentsOf(b.Files, app)
	return a.Commit == b.Commit ||
		!slices.ContainsFunc(some, func(p *expand.Placement) bool { return first.Sum(p, side) != second.Sum(p, side) })
}
