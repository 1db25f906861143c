package workload

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/directory"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/kustomize"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// job is the rendering of one list of sources.
type job struct {
	*Renderer
	app     App
	sources []*argo.Source
	open    func(*argo.Source) (*fetch.Tree, error)
	// inPlugin is set for the sources in our plugin's parameter, which the sidecar renders.
	inPlugin bool
	warnings []Warning
}

// openSource is a source with its files at hand and its override files applied.
type openSource struct {
	*argo.Source
	tree *fetch.Tree
	dir  string
}

func (r *Renderer) isConfigTree(source *argo.Source) bool {
	isConfigRepo := source.IsGit() && repourl.Same(source.RepoURL().Str(), r.config.URL)
	return isConfigRepo && r.config.IsAt(source.TargetRevision().Str())
}

func revisionOf(source *argo.Source) string { return cmp.Or(source.TargetRevision().Str(), "HEAD") }

func (r *Renderer) open(source *argo.Source) (*fetch.Tree, error) {
	store, url, revision := r.session.fetcher, source.RepoURL().Str(), source.TargetRevision().Str()
	switch {
	case source.IsOCI():
		return store.Artifact(url, revision)
	case !source.IsGit():
		return store.Chart(url, source.Chart().Str(), revision, source.Helm().PassCredentials().IsTrue())
	case r.isConfigTree(source):
		return r.tree, nil
	}
	return store.Git(url, revision, source.TagPrefix().Str())
}

func (j *job) render(source *argo.Source) ([]manifest.Resource, error) {
	if source.IsRefOnly() {
		_, err := j.open(source) // Argo CD fails on a missing revision even if no file uses it
		return nil, err
	}
	if plugin := source.Plugin(); plugin != nil && plugin.Name().Str() != names.Plugin {
		return nil, unsupportedPlugin(plugin)
	}
	s, err := j.prepare(source)
	if err != nil {
		return nil, err
	}
	switch {
	case s.Helm() != nil:
		return j.renderHelm(s)
	case s.Kustomize() != nil:
		return j.renderKustomize(s)
	case s.Plugin() != nil:
		return j.renderPlugin(s)
	}
	return directory.Render(s.tree.FS, s.dir, j.directoryOptions(s))
}

// prepare fetches a source, and returns it with exactly one of Helm, Kustomize, Directory and Plugin set.
func (j *job) prepare(source *argo.Source) (openSource, error) {
	if err := source.CheckTypes(); err != nil {
		return openSource{}, err
	}
	tree, err := j.open(source)
	if err != nil {
		return openSource{}, err
	}
	s := openSource{Source: source, tree: tree, dir: "."}
	if source.IsGit() || source.IsOCI() {
		if s.dir, err = sourceDir(tree.FS, source); err != nil {
			return s, err
		}
	}
	for _, name := range argo.OverrideFiles(j.app.name()) {
		if err := s.override(path.Join(s.dir, name)); err != nil {
			return s, fmt.Errorf("%s: %w", path.Join(s.dir, name), err)
		}
	}
	return s, s.chooseTool()
}

func sourceDir(files *repofs.FS, source *argo.Source) (string, error) {
	written := source.Path().Str()
	if path.IsAbs(written) {
		return "", fmt.Errorf("the source's path %s must not start with a slash", written)
	}
	dir, err := repofs.Join(".", written)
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
		return "", fmt.Errorf("%s has no folder %s at %s", source.RepoURL().Str(), dir, revisionOf(source))
	}
	return dir, err
}

// override applies one of Argo CD's override files, if it is there.
func (s *openSource) override(name string) error {
	text, err := s.tree.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	s.Source, err = s.Overridden(text)
	return err
}

func (s *openSource) chooseTool() error {
	if stated := len(s.ToolOptions()); stated > 1 {
		return errors.New("a source may have only one of helm, kustomize, directory and plugin")
	} else if stated == 1 {
		return nil
	}
	entries, err := s.tree.ReadDir(s.dir)
	var files []string
	for _, entry := range slices.DeleteFunc(entries, fs.DirEntry.IsDir) {
		files = append(files, entry.Name())
	}
	switch defaults := jsondoc.NewObject(); argo.KindOfFolder(slices.Values(files)) {
	case argo.KustomizeFolder:
		s.Source = s.WithKustomize((*argo.Kustomize)(defaults))
	case argo.ChartFolder:
		s.Source = s.WithHelm((*argo.Helm)(defaults))
	default:
		s.Source = s.WithDirectory((*argo.Directory)(defaults))
	}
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
		"ARGOCD_APP_NAME":                   j.app.name(),
		"ARGOCD_APP_NAMESPACE":              j.app.namespace(),
		"ARGOCD_APP_PROJECT_NAME":           j.app.Spec().Project().Str(),
		"ARGOCD_APP_REVISION":               revision,
		"ARGOCD_APP_REVISION_SHORT":         revision[:min(7, len(revision))],
		"ARGOCD_APP_REVISION_SHORT_8":       revision[:min(8, len(revision))],
		"ARGOCD_APP_SOURCE_REPO_URL":        s.RepoURL().Str(),
		"ARGOCD_APP_SOURCE_PATH":            s.Path().Str(),
		"ARGOCD_APP_SOURCE_TARGET_REVISION": s.TargetRevision().Str(),
	}
	return os.Expand(text, func(name string) string { return variables[name] })
}

func (j *job) directoryOptions(s openSource) *argo.Directory {
	expand := func(variable *argo.JsonnetVar) *argo.JsonnetVar {
		return variable.WithValue(jsondoc.NewString(j.expand(s, variable.Value().Str())))
	}
	options := s.Directory().Jsonnet()
	return s.Directory().WithJsonnet(options.WithTlas(options.Tlas().Map(expand)).
		WithExtVars(options.ExtVars().Map(expand)))
}

func (j *job) renderKustomize(s openSource) ([]manifest.Resource, error) {
	env := kustomize.Environment{
		Fetcher: j.session.fetcher, ArgoCD: j.app.ArgoCD, AllowHelm: j.allowHelm, Charts: j.session.charts,
	}
	env.KubeVersion, env.APIVersions = j.app.capabilities(s.Kustomize().KubeVersion(), s.Kustomize().APIVersions())
	return kustomize.Render(env, s.tree.FS, s.dir, j.kustomizeOptions(s))
}

// allowHelm refuses helmCharts only where Argo CD is known to.
func (j *job) allowHelm() error {
	switch settings := j.app.ArgoCD; {
	case !settings.StatesKustomizeBuildOptions:
		j.warn(diag.BuildOption,
			`if it has that, put "argocd": {"kustomizeBuildOptions": "--enable-helm"} in the fleet file`,
			"Argo CD renders a kustomization's helmCharts only with --enable-helm")
	case !kustomize.BuildOptions(settings.KustomizeBuildOptions).EnableHelm():
		return errors.New("helmCharts needs --enable-helm, which the fleet's argocd.kustomizeBuildOptions lacks")
	}
	return nil
}

func (j *job) kustomizeOptions(s openSource) *argo.Kustomize {
	expand := func(_ string, text *jsondoc.Node) *jsondoc.Node { return jsondoc.NewString(j.expand(s, text.Str())) }
	k := s.Kustomize()
	if k.CommonAnnotationsEnvsubst().IsTrue() {
		k = k.WithCommonAnnotations(k.CommonAnnotations().Map(expand))
	}
	return k.WithImages(k.Images().Map(expand)).WithCommonLabels(k.CommonLabels().Map(expand))
}
