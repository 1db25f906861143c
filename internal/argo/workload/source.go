package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/decoded"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/directory"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/kustomize"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// job is the rendering of one list of sources.
type job struct {
	*Renderer
	app     App
	sources []decoded.Source
	open    func(decoded.Source) (*fetch.Tree, error)
	// inPlugin is set for the sources in our plugin's parameter, which the sidecar renders.
	inPlugin bool
}

// openSource is a source with its files at hand and its override files applied.
type openSource struct {
	decoded.Source
	tree *fetch.Tree
	dir  string
}

func (r *Renderer) isConfigTree(source decoded.Source) bool {
	return source.Chart == "" && r.config.IsAt(source.TargetRevision) && repourl.Same(source.RepoURL, r.config.URL)
}

func (r *Renderer) open(source decoded.Source) (*fetch.Tree, error) {
	store := r.session.store
	switch {
	case source.IsOCI():
		return store.Artifact(source.RepoURL, source.TargetRevision)
	case source.Chart != "":
		return store.Chart(source.RepoURL, source.Chart, source.TargetRevision, source.Helm != nil && source.Helm.PassCredentials)
	case r.isConfigTree(source):
		return r.tree, nil
	}
	return store.Git(source.RepoURL, source.TargetRevision, source.TagPrefix)
}

func (j *job) render(source decoded.Source) ([]manifest.Resource, error) {
	if source.IsRefOnly() {
		_, err := j.open(source) // Argo CD fails on a missing revision even if no file uses it
		return nil, err
	}
	if source.Plugin != nil && source.Plugin.Name != names.Plugin {
		return nil, unsupportedPlugin(source.Plugin)
	}
	s, err := j.prepare(source)
	if err != nil {
		return nil, err
	}
	switch {
	case s.Helm != nil:
		return j.renderHelm(s)
	case s.Kustomize != nil:
		return kustomize.Render(j.session.store, s.tree.FS, s.dir, j.kustomizeOptions(s))
	case s.Plugin != nil:
		return j.renderPlugin(s)
	}
	return directory.Render(s.tree.FS, s.dir, *s.Directory)
}

// prepare fetches a source, and returns it with exactly one of Helm, Kustomize, Directory and Plugin set.
func (j *job) prepare(source decoded.Source) (openSource, error) {
	tree, err := j.open(source)
	if err != nil {
		return openSource{}, err
	}
	s := openSource{Source: source, tree: tree, dir: "."}
	if source.Chart == "" || source.IsOCI() {
		if s.dir, err = sourceDir(tree.FS, source); err != nil {
			return s, err
		}
	}
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + j.app.Metadata.Name + ".yaml"} {
		if err := s.override(path.Join(s.dir, name)); err != nil {
			return s, fmt.Errorf("%s: %w", path.Join(s.dir, name), err)
		}
	}
	return s, s.settleType()
}

func sourceDir(files *repofs.FS, source decoded.Source) (string, error) {
	if path.IsAbs(source.Path) {
		return "", fmt.Errorf("the source's path %s must not start with a slash", source.Path)
	}
	dir, err := repofs.Join(".", source.Path)
	if err != nil {
		return "", err
	}
	for above := dir; above != "."; above = path.Dir(above) {
		if files.IsAbsentSubmodule(above) {
			return "", &manifest.Unsupported{What: "the git submodule " + above}
		}
	}
	_, mode, err := files.RealPath(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !mode.IsDir() {
		return "", fmt.Errorf("%s has no folder %s at %s", source.RepoURL, dir, cmp.Or(source.TargetRevision, "HEAD"))
	}
	return dir, err
}

// override applies a file as a merge patch on the source's options.
func (s *openSource) override(name string) error {
	patch, err := s.tree.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if patch, err = yaml.YAMLToJSON(patch); err != nil || string(patch) == "null" {
		return err
	}
	data, err := json.Marshal(s.Source)
	if err != nil {
		return err
	}
	if data, err = jsonpatch.MergePatch(data, patch); err != nil {
		return err
	}
	// Argo CD decodes the result over the source, so a null in the patch removes nothing.
	var merged decoded.Source
	original, _ := json.Marshal(s.Source)
	if err := errors.Join(json.Unmarshal(original, &merged), json.Unmarshal(data, &merged)); err != nil {
		return err
	}
	s.Helm, s.Kustomize, s.Directory, s.Plugin = merged.Helm, merged.Kustomize, merged.Directory, merged.Plugin
	return nil
}

func (s *openSource) settleType() error {
	stated := slices.DeleteFunc([]bool{s.Helm != nil, s.Kustomize != nil, s.Directory != nil, s.Plugin != nil}, func(set bool) bool { return !set })
	if len(stated) > 1 {
		return errors.New("a source may have only one of helm, kustomize, directory and plugin")
	} else if len(stated) == 1 {
		return nil
	}
	entries, err := s.tree.ReadDir(s.dir)
	// Argo CD lets the last telling name win, so a kustomization.yaml wins over a Chart.yaml.
	for _, entry := range slices.Backward(entries) {
		switch {
		case entry.IsDir():
		case kustomize.IsKustomization(entry.Name()):
			s.Kustomize = &decoded.Kustomize{}
			return nil
		case strings.HasSuffix(entry.Name(), "Chart.yaml"):
			s.Helm = &decoded.Helm{}
			return nil
		}
	}
	s.Directory = &decoded.Directory{}
	return err
}

// expand replaces Argo CD's build variables in text. Any other variable is empty, and "$$" is "$".
func (j *job) expand(s openSource, text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	revision := s.tree.Revision
	variables := map[string]string{
		"$":                                 "$",
		"ARGOCD_APP_NAME":                   j.app.Metadata.Name,
		"ARGOCD_APP_NAMESPACE":              j.app.Spec.Destination.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           j.app.Spec.Project,
		"ARGOCD_APP_REVISION":               revision,
		"ARGOCD_APP_REVISION_SHORT":         revision[:min(7, len(revision))],
		"ARGOCD_APP_REVISION_SHORT_8":       revision[:min(8, len(revision))],
		"ARGOCD_APP_SOURCE_REPO_URL":        s.RepoURL,
		"ARGOCD_APP_SOURCE_PATH":            s.Path,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": s.TargetRevision,
	}
	return os.Expand(text, func(name string) string { return variables[name] })
}

func (j *job) kustomizeOptions(s openSource) decoded.Kustomize {
	expandValues := func(pairs map[string]string) map[string]string {
		expanded := make(map[string]string, len(pairs))
		for key, value := range pairs {
			expanded[key] = j.expand(s, value)
		}
		return expanded
	}
	options := *s.Kustomize
	options.Images = slices.Clone(options.Images)
	for i, image := range options.Images {
		options.Images[i] = j.expand(s, image)
	}
	options.CommonLabels = expandValues(options.CommonLabels)
	if options.CommonAnnotationsEnvsubst {
		options.CommonAnnotations = expandValues(options.CommonAnnotations)
	}
	return options
}
