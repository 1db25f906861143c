package checkout

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Root is the Application that the plugin renders.
type Root struct {
	Name, Namespace         string
	RepoURL, Revision, Path string
	Parameters              []params.Value
}

// Parameter returns a parameter by name, or nil.
func (r *Root) Parameter(name string) *params.Value {
	if i := slices.IndexFunc(r.Parameters, func(v params.Value) bool { return v.Name == name }); i >= 0 {
		return &r.Parameters[i]
	}
	return nil
}

// Options are those with which the root renders.
func (r *Root) Options(findings *diag.List) expand.Options {
	opts := expand.Options{
		RepoURL: r.RepoURL, Revision: cmp.Or(r.Revision, "HEAD"), Dir: path.Clean(r.Path), Namespace: r.Namespace,
		// An Application outside Argo CD's own namespace goes by NAMESPACE_NAME.
		RootName: r.Name[strings.LastIndex(r.Name, "_")+1:],
	}
	params.Apply(r.Parameters, &opts, findings)
	return opts
}

func (c *Checkout) readRoot(file, name string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("--root: %w", err)
	}
	root, err := pickRoot(data, name)
	if err == nil {
		err = root.applyOverrides(c.Files)
	}
	if err != nil {
		return fmt.Errorf("--root %s: %w", file, err)
	}
	c.Options = root.Options(&c.Findings)
	return nil
}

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

// pickRoot finds the root Application in a YAML or JSON file. A name is needed if it holds several.
func pickRoot(data []byte, name string) (*Root, error) {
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

// applyOverrides replaces the root's parameters as Argo CD does, from the .argocd-source files in the root's path.
func (r *Root) applyOverrides(repo fs.FS) error {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + r.Name + ".yaml"} {
		name = path.Join(r.Path, name)
		data, err := repofs.New(repo).ReadFile(name)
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
					roots = append(roots, &Root{Name: m.Metadata.Name, Namespace: m.Spec.Destination.Namespace,
						RepoURL: s.RepoURL, Revision: s.TargetRevision, Path: s.Path, Parameters: s.Plugin.Parameters})
				}
			}
		}
	}
}
