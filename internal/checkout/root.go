package checkout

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

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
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
	source                  *argo.Source // of a root that was read from a file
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
		err = root.readParameters(c.Files)
	}
	if err != nil {
		return fmt.Errorf("--root %s: %w", file, err)
	}
	c.Options = root.Options(&c.Findings)
	return nil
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

// readParameters gives the root those of its source, as the override files in its path change them.
func (r *Root) readParameters(repo fs.FS) error {
	source := r.source
	for _, name := range argo.OverrideFiles(r.Name) {
		name = path.Join(r.Path, name)
		data, err := repofs.New(repo).ReadFile(name)
		if err == nil {
			source, err = source.Overridden(data)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return json.Unmarshal(source.Plugin().Parameters().Node().Or(jsondoc.NewArray()).AppendJSON(nil), &r.Parameters)
}

func readRoots(data []byte) ([]*Root, error) {
	text, err := jsondoc.Decode(data)
	if err != nil {
		return nil, err
	}
	var objects []manifest.Resource
	for document, err := range manifest.Stream(text) {
		if err != nil {
			return nil, err
		}
		object, _ := manifest.FromJSON(document) // what is no object is no root
		objects = append(objects, object)
	}
	objects, err = manifest.Flatten(objects)
	var roots []*Root
	for _, object := range objects {
		app := (*argo.Application)(object.Node())
		for _, s := range app.Spec().AllSources() {
			if object.Kind() == "Application" && s.Plugin().Name().Str() == names.Plugin {
				roots = append(roots, &Root{
					Name: object.Name(), Namespace: app.Spec().Destination().Namespace().Str(), source: s,
					RepoURL: s.RepoURL().Str(), Revision: s.TargetRevision().Str(), Path: s.Path().Str(),
				})
			}
		}
	}
	return roots, err
}
