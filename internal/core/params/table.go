// Package params is the one table of plugin parameters. Flags, plugin.yaml, roots and the generator all use it.
package params

import (
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Parameter is one plugin parameter, which is also the flag of the same name. Exactly one accessor is set.
type Parameter struct {
	Name string
	// Metavar stands for the value in a flag's help.
	Metavar string
	Doc     string

	text   func(*options) *string
	list   func(*options) *[]string
	pairs  func(*options) *map[string]string
	toggle func(*options) *bool
}

type options = expand.Options

// Dir is the one parameter that is an argument, and no flag, on the command line.
const Dir = "dir"

// All lists the parameters.
var All = []Parameter{
	{Name: Dir, Metavar: "DIR", text: func(o *options) *string { return &o.Dir },
		Doc: "Folder to scan, from the repo's root. Default: the root Application's path."},
	{Name: "fleet", Metavar: "FILE", text: func(o *options) *string { return &o.Fleet },
		Doc: "Fleet file, from the repo's root. Default: the outermost one on the way to the scanned folder."},
	{Name: "fleet-repo", Metavar: "URL", text: func(o *options) *string { return &o.FleetRepo },
		Doc: "The repo of the fleet file, if that is another and lists this one. Not for the sidecar."},
	{Name: "fleet-revision", Metavar: "REVISION", text: func(o *options) *string { return &o.FleetRevision },
		Doc: "The revision of fleet-repo. Default: main, else master."},
	{Name: "app", Metavar: "GLOBS", list: func(o *options) *[]string { return &o.Apps },
		Doc: "Only apps whose name matches."},
	{Name: "cluster", Metavar: "GLOBS", list: func(o *options) *[]string { return &o.Clusters },
		Doc: "Only clusters whose name matches."},
	{Name: "selector", Metavar: "LABELS", text: func(o *options) *string { return &o.Selector },
		Doc: "Only clusters that match this label selector."},
	{Name: "team", Metavar: "NAME", text: func(o *options) *string { return &o.Team },
		Doc: "Only this team's files. Other teams' are not read, so they cannot stop it."},
	{Name: "zone", Metavar: "NAME", text: func(o *options) *string { return &o.Zone },
		Doc: "The zone to print. Default: the clusters that have none."},
	{Name: "kinds", Metavar: "KINDS", list: func(o *options) *[]string { return &o.Kinds },
		Doc: "What to print: applications, projects, environments, clusters, repos."},
	{Name: "namespace", Metavar: "NAME", text: func(o *options) *string { return &o.Namespace },
		Doc: "Where the objects go. Default: the root's destination namespace, else argocd."},
	{Name: "vars", Metavar: "KEY=VALUE", pairs: func(o *options) *map[string]string { return &o.Vars },
		Doc: "Vars that win over every file."},
	{Name: "allow-empty", toggle: func(o *options) *bool { return &o.AllowEmpty },
		Doc: "It is no error if there is no app file."},
	{Name: "strict", toggle: func(o *options) *bool { return &o.Strict },
		Doc: "Warnings fail too."},
	{Name: names.VersionParameter, Metavar: "VERSION", text: func(o *options) *string { return &o.ArgoCDVersion },
		Doc: "Argo CD's version, which picks the Helm. Default: the fleet file's, else 3.4."},
	{Name: "allow-projects", Metavar: "GLOBS", list: func(o *options) *[]string { return &o.AllowProjects },
		Doc: "Projects that apps may use. Any other allow list needs this one."},
	{Name: "allow-clusters", Metavar: "GLOBS", list: func(o *options) *[]string { return &o.AllowClusters },
		Doc: "Destinations that apps may use, by Argo CD's name or URL."},
	{Name: "allow-namespaces", Metavar: "GLOBS", list: func(o *options) *[]string { return &o.AllowNamespaces },
		Doc: "Namespaces that apps may use."},
	{Name: "allow-repos", Metavar: "GLOBS", list: func(o *options) *[]string { return &o.AllowRepos },
		Doc: "Repos that apps may use."},
	{Name: "allow-names", Metavar: "GLOBS", list: func(o *options) *[]string { return &o.AllowNames },
		Doc: "Names that Applications may have."},
}

// Shape is how Argo CD passes a parameter: "string", "array" or "map".
func (p *Parameter) Shape() string {
	switch {
	case p.list != nil:
		return "array"
	case p.pairs != nil:
		return "map"
	}
	return "string"
}

// IsToggle reports whether the parameter is true or false.
func (p *Parameter) IsToggle() bool { return p.toggle != nil }
