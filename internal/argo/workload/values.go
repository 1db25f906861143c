package workload

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/helm"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

func (j *job) renderHelm(s openSource) ([]manifest.Resource, error) {
	release, err := j.release(s)
	if err != nil {
		return nil, err
	}
	output, err := j.session.charts.Render(j.chartAt(s), release)
	return output.Resources(), err
}

func (j *job) release(s openSource) (helm.Release, error) {
	options := s.Helm()
	argoCD := j.app.ArgoCD.Version
	if asked := options.Version().Str(); asked != "" && asked != "v3" && (asked != "v4" || !argoCD.HasHelm4()) {
		return helm.Release{}, fmt.Errorf("helm.version is %q, which Argo CD %s does not support", asked, argoCD)
	}
	values, err := j.values(s)
	if err != nil {
		return helm.Release{}, err
	}
	name := j.app.name()
	name = name[strings.IndexByte(name, '_')+1:] // the sidecar is told "namespace_name" outside Argo CD's namespace
	release := helm.Release{
		Name:                 cmp.Or(options.ReleaseName().Str(), name),
		Namespace:            cmp.Or(options.Namespace().Str(), j.app.namespace()),
		Values:               values,
		SkipCRDs:             options.SkipCrds().IsTrue(),
		SkipTests:            options.SkipTests().IsTrue(),
		SkipSchemaValidation: options.SkipSchemaValidation().IsTrue(),
	}
	release.KubeVersion, release.APIVersions = j.app.capabilities(options.KubeVersion(), options.APIVersions())
	return release, nil
}

func (j *job) chartAt(s openSource) helm.Location {
	at := helm.Location{Files: s.tree.FS, Dir: s.dir, ArgoCD: j.app.ArgoCD.Version}
	if j.inPlugin {
		at.Dependencies = helm.InRepo
	}
	return at
}

func (j *job) values(s openSource) (helm.Values, error) {
	var values helm.Values
	files, err := j.valueFiles(s)
	if err != nil {
		return values, err
	}
	for _, file := range files {
		data, err := j.read(file)
		if errors.Is(err, fs.ErrNotExist) && s.Helm().IgnoreMissingValueFiles().IsTrue() {
			continue
		} else if err != nil {
			return values, fmt.Errorf("values file: %w", err)
		}
		values.Files = append(values.Files, helm.File{Name: file.name, Data: data})
	}
	inline := helm.File{Name: "helm.values", Data: []byte(s.Helm().Values().Str())}
	if object := s.Helm().ValuesObject(); object != nil {
		inline.Name = "helm.valuesObject"
		if inline.Data, err = yaml.JSONToYAML(object.AppendJSON(nil)); err != nil {
			return values, fmt.Errorf("%s: %w", inline.Name, err)
		}
	}
	values.Files = append(values.Files, inline)
	for _, parameter := range s.Helm().Parameters().All() {
		value := jsondoc.NewString(j.expand(s, parameter.Value().Str()))
		values.Parameters = append(values.Parameters, parameter.WithValue(value))
	}
	values.FileParameters, err = j.fileParameters(s)
	return values, err
}

func (j *job) fileParameters(s openSource) ([]helm.File, error) {
	var parameters []helm.File
	for _, parameter := range s.Helm().FileParameters().All() {
		file, err := j.locate(s, parameter.Path().Str())
		if err != nil {
			return nil, err
		}
		data, err := j.read(file)
		if err != nil {
			return nil, fmt.Errorf("the Helm file parameter %s: %w", parameter.Name().Str(), err)
		}
		parameters = append(parameters, helm.File{Name: parameter.Name().Str(), Data: data})
	}
	return parameters, nil
}

// location is a file in a repo, or a URL if files is nil.
type location struct {
	files *repofs.FS
	name  string
}

func (l location) isGlob() bool { return l.files != nil && strings.ContainsAny(l.name, "*?[") }

func (j *job) read(file location) ([]byte, error) {
	switch scheme, _, _ := strings.Cut(file.name, ":"); {
	case file.files != nil:
		return file.files.ReadFile(file.name)
	case fetch.IsHTTP(file.name):
		return j.session.fetcher.File(file.name)
	default: // a Helm plugin in Argo CD, such as helm-secrets, may know it
		return nil, &manifest.Unsupported{What: "a chart with values from " + scheme + "://"}
	}
}

// valueFiles lists each file once, with globs expanded. One that is also named in full keeps that place.
func (j *job) valueFiles(s openSource) ([]location, error) {
	listed := s.Helm().ValueFiles().Strings()
	written := make([]location, len(listed))
	for i, name := range listed {
		var err error
		if written[i], err = j.locate(s, name); err != nil {
			return nil, err
		}
	}
	var files []location
	for _, entry := range written {
		matches := []string{entry.name}
		if entry.isGlob() {
			var err error
			if matches, err = doublestar.Glob(entry.files, entry.name); err != nil {
				return nil, fmt.Errorf("values files %s: %w", entry.name, err)
			}
			if len(matches) == 0 && !s.Helm().IgnoreMissingValueFiles().IsTrue() {
				return nil, fmt.Errorf("no values file matches %s", entry.name)
			}
		}
		for _, name := range matches {
			file := location{entry.files, name}
			if !slices.Contains(files, file) && (file == entry || !slices.Contains(written, file)) {
				files = append(files, file)
			}
		}
	}
	return files, nil
}

// locate resolves a path as written in valueFiles or fileParameters.
func (j *job) locate(s openSource, written string) (location, error) {
	tree := s.tree
	hasRefs := j.app.Spec().Sources().Len() > 0
	if hasRefs && strings.HasPrefix(written, "$") || j.inPlugin && strings.HasPrefix(written, "$values/") {
		ref, rest, _ := strings.Cut(written[1:], "/")
		var err error
		if tree, err = j.openRef(s, ref); err != nil {
			return location{}, err
		}
		written = "/" + rest
	}
	name := j.expand(s, written)
	switch scheme, _, found := strings.Cut(name, "://"); {
	case strings.HasPrefix(strings.ToLower(name), "file:"):
		return location{}, fmt.Errorf("%s %w", name, repofs.ErrOutside)
	case found && !strings.Contains(scheme, "/"):
		return location{name: name}, nil
	}
	name, err := repofs.Join(s.dir, name)
	return location{tree.FS, name}, err
}

func (j *job) openRef(s openSource, ref string) (*fetch.Tree, error) {
	i := slices.IndexFunc(j.sources, func(source *argo.Source) bool { return source.Ref().Str() == ref })
	if i < 0 || ref == "" {
		return nil, fmt.Errorf("a path starts with $%s, but no source has that ref", ref)
	}
	lender := j.sources[i]
	if lender.Chart().Str() != "" {
		return nil, fmt.Errorf("the source with the ref %s is a chart, which Argo CD does not allow", ref)
	}
	tree, err := j.open(lender)
	if err != nil {
		return nil, err
	}
	// To Argo CD, the SSH and HTTPS forms of a URL are two repos.
	own, lent := s.RepoURL().Str(), lender.RepoURL().Str()
	sameRepo := s.Chart().Str() == "" && repourl.Same(own, lent) && fetch.IsHTTP(own) == fetch.IsHTTP(lent)
	diverged := tree.FS != s.tree.FS && tree.Revision != s.tree.Revision && tree != unseen && s.tree != unseen
	if sameRepo && diverged && !j.inPlugin {
		return nil, fmt.Errorf("the chart is at %s and $%s at %s of one repo, which Argo CD refuses",
			revisionOf(s.Source), ref, revisionOf(lender))
	}
	return tree, nil
}
