// Package bootstrap makes the root Applications that start everything else.
package bootstrap

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
)

// Request says which roots to make for a run that passed.
type Request struct {
	Name, Project string
	// Per is "", "team" or "cluster".
	Per string
	// Plain is the folder of `render --out`, for roots that need no plugin.
	Plain string
	// Given are the options that the user stated. They win over those of that folder.
	Given expand.Options
	// UsualRevision is the one that a root follows unless it is told otherwise.
	UsualRevision string
	Options       expand.Options
	Result        *expand.Result
}

// root is one root Application, before it is written.
type root struct {
	name, path string
	opts       expand.Options
	// owns reports whether the root prints an Application.
	owns func(*expand.Placement) bool
	// include narrows a root over plain files.
	include string
}

// Roots returns the roots, sorted by name.
func Roots(r Request) ([]expand.Object, error) {
	if r.Options.Revision == "HEAD" {
		return nil, errors.New("a root must follow a named branch, since revisions are compared as text: pass --revision")
	}
	if r.Project == "" || names.Object(r.Project) != r.Project {
		return nil, fmt.Errorf("%q cannot be a project's name", r.Project)
	}
	r.Options.Fleet = r.Result.Fleet.File
	roots, err := r.plan()
	if err != nil {
		return nil, err
	}
	var objects []expand.Object
	for _, root := range roots {
		root.name = names.Object(root.name)
		taken := func(o expand.Object) bool { return o.Kind == "Application" && o.Name == root.name }
		if root.name == "" || len(root.name) > names.MaxLabelLength || slices.ContainsFunc(r.Result.Objects, taken) ||
			slices.ContainsFunc(objects, taken) {
			return nil, fmt.Errorf("a root cannot be named %q: it must be unique and have 1 to 63 characters; pass another --name", root.name)
		}
		object, err := r.application(root)
		if err != nil {
			return nil, err
		}
		objects = append(objects, expand.Object{Kind: "Application", Name: root.name, JSON: object.AppendJSON(nil)})
	}
	slices.SortFunc(objects, func(a, b expand.Object) int { return cmp.Compare(a.Name, b.Name) })
	return objects, nil
}

// safePath is the root's own path. Whoever can write there can replace the root's parameters,
// so it is the fleet file's folder, or else lies above a folder that a policy binds.
func (r *Request) safePath(team *config.Team) (string, error) {
	dir := r.Options.Dir
	switch {
	case r.Options.Fleet != "":
		dir = path.Dir(r.Options.Fleet)
	case r.Options.AllowProjects != nil:
		dir = path.Dir(dir)
	}
	for team != nil && team.Paths.Cover(path.Join(dir, ".argocd-source.yaml")) {
		if dir == "." {
			return "", fmt.Errorf("team %q owns the repo's top folder, so its root has no path out of its reach; narrow its paths", team.Name)
		}
		dir = path.Dir(dir)
	}
	return dir, nil
}

func (r *Request) application(root root) (*jsondoc.Node, error) {
	if root.opts.Dir == root.path {
		root.opts.Dir = ""
	}
	namespace := jsondoc.NewString(cmp.Or(root.opts.Namespace, names.ArgoNamespace))
	root.opts.Namespace = ""
	tool, err := root.plugin()
	if err != nil {
		return nil, err
	} else if r.Plain != "" {
		tool = root.directory()
	}
	// With ApplyOutOfSyncOnly, a sync would pass over a wave that is applied but not healthy, and start the next.
	options := []string{"FailOnSharedResource=true", "Delete=false"}
	// Validation makes a large root several times slower, and only a patch can print what our checks have not seen.
	if !slices.ContainsFunc(r.Result.Placements, func(p *expand.Placement) bool { return p.Patched && root.owns(p) }) {
		options = append(options, "Validate=false")
	}
	text, object, yes := jsondoc.T, jsondoc.O, jsondoc.NewBool(true)
	// Deleting a root leaves its children: it has no finalizer, and Delete=false is for a client that adds one.
	return jsondoc.NewObject(text("apiVersion", names.ArgoAPIVersion), text("kind", "Application"),
		object("metadata", text("name", root.name), jsondoc.M("namespace", namespace)),
		object("spec", text("project", r.Project),
			object("destination", text("server", names.InClusterServer), jsondoc.M("namespace", namespace)),
			object("source", text("repoURL", root.opts.RepoURL), text("targetRevision", root.opts.Revision),
				text("path", root.path), tool),
			jsondoc.M("ignoreDifferences", r.operatorDefaults(root)),
			object("syncPolicy", object("automated", jsondoc.M("prune", yes), jsondoc.M("selfHeal", yes)),
				jsondoc.M("syncOptions", jsondoc.NewStrings(options...))),
		)), nil
}

func (root root) plugin() (jsondoc.Member, error) {
	var parameters *jsondoc.Node
	values := params.Of(root.opts)
	encoded, err := json.Marshal(values)
	if err == nil && values != nil {
		parameters, err = jsondoc.FromJSON(encoded)
	}
	return jsondoc.O("plugin", jsondoc.T("name", names.Plugin), jsondoc.M("parameters", parameters)), err
}

// operatorDefaults ignores all that we do not set in the items of an ExternalSecret's dataFrom. Under server-side
// apply, Argo CD takes a default inside a list for a difference, and releases of the operator add more of them.
func (r *Request) operatorDefaults(root root) *jsondoc.Node {
	inZone := func(o expand.Object) bool { return o.Kind == "ExternalSecret" && o.Zone == root.opts.Zone }
	printsClusters := len(root.opts.Kinds) == 0 || slices.Contains(root.opts.Kinds, expand.KindClusters)
	if !printsClusters || !slices.ContainsFunc(r.Result.Objects, inZone) {
		return nil
	}
	return jsondoc.NewArray(jsondoc.NewObject(jsondoc.T("group", "external-secrets.io"),
		jsondoc.T("kind", "ExternalSecret"),
		jsondoc.M("jqPathExpressions", jsondoc.NewStrings(
			`.spec.dataFrom[]? | .[keys[] | select(. != "extract")]`,
			`.spec.dataFrom[]?.extract | objects | .[keys[] | select(. != "key")]`))))
}
