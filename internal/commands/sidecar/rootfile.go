package sidecar

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
)

type rootManifest struct {
	Kind     string
	Items    []rootManifest
	Metadata struct{ Name string }
	Spec     struct {
		Destination struct{ Namespace string }
		Source      rootSource
		Sources     []rootSource
	}
}

type rootSource struct {
	RepoURL, TargetRevision, Path string
	Plugin                        struct {
		Name       string
		Parameters []params.Value
	}
}

// ReadRoot finds the root Application in a YAML or JSON file. A name is needed if it holds several.
func ReadRoot(data []byte, name string) (*Root, error) {
	roots, err := readRoots(data)
	if err != nil {
		return nil, err
	}
	var all []string
	for _, root := range roots {
		all = append(all, root.Name)
	}
	switch i := slices.Index(all, name); {
	case len(roots) == 0:
		return nil, fmt.Errorf("it holds no Application whose source uses the plugin %s", names.Plugin)
	case i >= 0:
		return roots[i], nil
	case name == "" && len(roots) == 1:
		return roots[0], nil
	}
	return nil, fmt.Errorf("pick one of its roots with --root-name: %s", strings.Join(all, ", "))
}

// ApplyOverrides replaces the root's parameters as Argo CD does, from the .argocd-source files in the root's path.
func (r *Root) ApplyOverrides(repo fs.FS) error {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + r.Name + ".yaml"} {
		name = path.Join(r.Path, name)
		data, err := fs.ReadFile(repo, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var override rootSource
		if err == nil {
			err = sigsyaml.Unmarshal(data, &override)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if override.Plugin.Parameters != nil {
			r.Parameters = override.Plugin.Parameters
		}
	}
	return nil
}

func readRoots(data []byte) ([]*Root, error) {
	text, err := jsondoc.Decode(data)
	if err != nil {
		return nil, err
	}
	var roots []*Root
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
		var document rootManifest
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		for _, m := range append(document.Items, document) {
			for _, s := range append(m.Spec.Sources, m.Spec.Source) {
				if m.Kind == "Application" && s.Plugin.Name == names.Plugin {
					roots = append(roots, &Root{m.Metadata.Name, m.Spec.Destination.Namespace, s.RepoURL, s.TargetRevision, s.Path, s.Plugin.Parameters})
				}
			}
		}
	}
}
