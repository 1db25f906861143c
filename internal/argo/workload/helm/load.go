// Package helm renders a chart as "helm template" does when Argo CD runs it. It uses Helm's loader and
// engine but not its actions, which would bring in kubectl and read the environment.
package helm

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/ignore"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// folder holds a chart's files.
type folder struct {
	files *repofs.FS
	dir   string
	// packed is set where Helm would be handed an archive, to which .helmignore does not apply.
	packed bool
	argoCD argo.Version
}

func (f folder) load() (*chart.Chart, error) {
	if !f.files.IsFile(path.Join(f.dir, "Chart.yaml")) {
		return nil, fmt.Errorf("%s holds no Chart.yaml", f.dir)
	}
	rules, err := f.ignoreRules()
	if err != nil {
		return nil, err
	}
	reader := chartReader{folder: f, rules: rules}
	if err := reader.read("", nil); err != nil {
		return nil, err
	}
	loaded, err := loader.LoadFiles(reader.found)
	if err == nil && f.argoCD.HasHelm4() {
		err = readDefaultsAgain(loaded, f.argoCD)
	}
	return loaded, err
}

func (f folder) ignoreRules() (*ignore.Rules, error) {
	if f.packed {
		return ignore.Empty(), nil
	}
	text, err := f.files.ReadFile(path.Join(f.dir, ignore.HelmIgnore))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	rules, err := ignore.Parse(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	rules.AddDefaults()
	return rules, nil
}

// chartReader collects a chart's files as Helm's directory loader does, through symlinks too.
type chartReader struct {
	folder
	rules *ignore.Rules
	found []*loader.BufferedFile
	size  int64
}

func (r *chartReader) read(below string, ancestors []string) error {
	resolved, _, err := r.files.RealPath(path.Join(r.dir, below))
	if err != nil {
		return err
	}
	if slices.Contains(ancestors, resolved) {
		return fmt.Errorf("the symlink %s leads to a folder above it", path.Join(r.dir, below))
	}
	entries, err := r.files.ReadDir(resolved)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name, source := path.Join(below, entry.Name()), path.Join(resolved, entry.Name())
		isDir := entry.IsDir() || !entry.Type().IsRegular() && r.files.IsDir(source)
		switch {
		case r.rules.Ignore(name, fileKind{isDir: isDir}):
		case isDir:
			err = r.read(name, append(ancestors, resolved))
		default:
			err = r.add(name, source)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *chartReader) add(name, source string) error {
	data, err := r.files.ReadFile(source)
	if err != nil {
		return err
	}
	if int64(len(data)) > loader.MaxDecompressedFileSize {
		return fmt.Errorf("%s is larger than Helm's limit of %d MiB", source, loader.MaxDecompressedFileSize>>20)
	}
	if r.size += int64(len(data)); r.size > loader.MaxDecompressedChartSize {
		return fmt.Errorf("the chart is larger than Helm's limit of %d MiB", loader.MaxDecompressedChartSize>>20)
	}
	r.found = append(r.found, &loader.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\ufeff"))})
	return nil
}

// fileKind is all that ignore rules ask of a file.
type fileKind struct {
	fs.FileInfo
	isDir bool
}

func (k fileKind) IsDir() bool { return k.isDir }

// clone copies the parts of a chart that Helm changes when it applies aliases, conditions and imports.
func clone(original *chart.Chart) *chart.Chart {
	copied, metadata := *original, *original.Metadata
	copied.Metadata = &metadata
	metadata.Dependencies = slices.Clone(metadata.Dependencies)
	for i, dependency := range metadata.Dependencies {
		metadata.Dependencies[i] = new(*dependency)
	}
	copied.SetDependencies()
	for _, subchart := range original.Dependencies() {
		copied.AddDependency(clone(subchart))
	}
	return &copied
}
