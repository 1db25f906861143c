package workload

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"path"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/directory"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/helm"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/kustomize"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// unseen stands for every tree but the config repo's while a fingerprint is taken.
var unseen = &fetch.Tree{FS: repofs.New(treefs.New(nil))}

// Input is a file or folder of the config repo that an Application can read. It need not exist.
type Input struct {
	Path string
	// Deep includes what lies in a folder's folders.
	Deep bool
	// IsChart marks a chart's folder, and IsValues a values file, and IsParameter a file parameter.
	IsChart, IsValues, IsParameter bool
	Digest                         string
}

// inputSum is a fingerprint in the making.
type inputSum struct {
	hash.Hash
	inputs []Input
}

func (s *inputSum) add(files *repofs.FS, input Input) {
	input.Digest = files.Digest(input.Path, input.Deep)
	fmt.Fprint(s, input.Digest)
	s.inputs = append(s.inputs, input)
}

// Inputs returns a fingerprint, with the files and folders that went into it.
// The fingerprint sums up what decides an Application's objects, without fetching or rendering: its name,
// sources and destination namespace, its cluster and Argo CD, and the config repo's files that it
// can read. Within a session, equal fingerprints from two renderers mean equal objects, apart from
// $ARGOCD_APP_REVISION and random output. A chart or kustomization counts with its whole folder.
func (r *Renderer) Inputs(app App) (string, []Input) {
	sum := &inputSum{Hash: sha256.New()}
	spec := app.Spec()
	fmt.Fprintf(sum, "%q %q %q %#v %t %s", app.name(), spec.Project().Str(), app.namespace(), app.Cluster,
		spec.Sources().Len() > 0, jsondoc.NewList(spec.AllSources()...).Node().JSON())
	r.localJob(app).sumInputs(sum)
	return fmt.Sprintf("%x", sum.Sum(nil)), sum.inputs
}

// localJob sees the config repo alone.
func (r *Renderer) localJob(app App) *job {
	open := func(source *argo.Source) (*fetch.Tree, error) {
		if r.isConfigTree(source) {
			return r.tree, nil
		}
		return unseen, nil
	}
	return &job{Renderer: r, app: app, sources: app.Spec().AllSources(), open: open}
}

func (j *job) sumInputs(sum *inputSum) {
	for _, source := range j.sources {
		if source.IsRefOnly() {
			continue
		}
		s := openSource{Source: source, tree: unseen, dir: source.Path().Str()}
		if j.isConfigTree(source) {
			var err error
			if s, err = j.prepare(source); err != nil {
				fmt.Fprint(sum, err)
				sum.add(j.tree.FS, Input{Path: path.Clean(source.Path().Str()), Deep: true})
				continue
			}
			j.sumFolders(sum, s)
		}
		if s.Helm() != nil {
			j.sumValues(sum, s)
		}
		if s.Plugin() != nil && !j.inPlugin {
			if inner, err := j.chartJob(s.Source); err == nil {
				inner.sumInputs(sum)
			}
		}
	}
}

func (j *job) sumFolders(sum *inputSum, s openSource) {
	fmt.Fprint(sum, s.Node().JSON()) // as overridden
	folders, deep := []string{s.dir}, true
	switch {
	case s.IsGuard():
		folders = nil // it only needs its folder to be there
	case s.Helm() != nil:
		folders = helm.Folders(s.tree.FS, s.dir)
	case s.Kustomize() != nil:
		folders = kustomize.Inputs(s.tree.FS, s.dir, s.Kustomize())
	case s.Directory() != nil:
		deep = s.Directory().Recurse().IsTrue()
		for _, name := range directory.Imports(s.tree.FS, s.dir, s.Directory()) {
			sum.add(s.tree.FS, Input{Path: name, Deep: true})
		}
	case s.Plugin().Name().Str() == names.Plugin:
		folders = nil // its parameters say what it reads
	}
	for _, folder := range folders {
		sum.add(s.tree.FS, Input{Path: folder, Deep: deep, IsChart: s.Helm() != nil})
	}
}

// localValueFiles is valueFiles for a local job, in which a glob in an unseen tree matches nothing.
func (j *job) localValueFiles(s openSource) ([]location, error) {
	s.Source = s.WithHelm(s.Helm().WithIgnoreMissingValueFiles(jsondoc.NewBool(true)))
	return j.valueFiles(s)
}

func (j *job) sumValues(sum *inputSum, s openSource) {
	files, err := j.localValueFiles(s)
	fmt.Fprint(sum, err)
	for _, file := range files {
		if file.files == j.tree.FS {
			sum.add(file.files, Input{Path: file.name, IsValues: true})
		}
	}
	for _, parameter := range s.Helm().FileParameters().All() {
		if file, err := j.locate(s, parameter.Path().Str()); err == nil && file.files == j.tree.FS {
			sum.add(file.files, Input{Path: file.name, IsParameter: true})
		}
	}
}
