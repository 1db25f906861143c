// Package policy decides what an Application may use: under a team's or a root's allow lists, and under its AppProject.
package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Application is a finished Application, as far as a policy or a project cares.
type Application struct {
	Name *jsondoc.Node
	Spec *argo.Spec
	// Sources are all that will be read, those that this plugin renders for Argo CD included.
	Sources []*argo.Source
	// Inventoried is the cluster's name in the inventory, if the destination is the inventory's.
	Inventoried string
	// At is cited for a value that no file set.
	At diag.Pos
}

// Policy is one set of allow lists.
type Policy struct {
	// team is "" for a root's parameters.
	team                                         string
	at                                           diag.Pos
	argoNamespace                                string
	projects, clusters, namespaces, repos, names rule
}

// rule is one allow list. Without a list it does not restrict.
type rule struct {
	key      string
	list     *jsondoc.Node
	patterns patterns
}

// New compiles the "allow" of a team, or of the root's parameters if team is "".
func New(team string, allow *view.TeamAllow, argoNamespace string, findings *diag.List) *Policy {
	read := func(key string, list *jsondoc.Node, with func(*jsondoc.Node, *diag.List) pattern) rule {
		return rule{key, list, compileAll(list, with, findings)}
	}
	return &Policy{
		team: team, at: allow.Node().KeyPos(), argoNamespace: argoNamespace,
		projects:   read("projects", allow.Projects(), compile),
		clusters:   read("clusters", allow.Clusters(), compile),
		namespaces: read("namespaces", allow.Namespaces(), compile),
		repos:      read("repos", allow.Repos(), compileRepo),
		names:      read("names", allow.Names(), compile),
	}
}

// Check reports each value of the Application that the policy does not allow.
func (p *Policy) Check(app *Application, findings *diag.List) {
	c := check{p, app, findings}
	c.allow(p.names, "name", app.Name, app.Name.Text)
	project := app.Spec.Project()
	c.allowExactly(p.projects, "project", project, project.Str() == names.DefaultProject || project.Str() == "")
	c.cluster(app.Spec.Destination())
	c.namespace(app.Spec.Destination().Namespace())
	for _, source := range app.Sources {
		c.source(source)
	}
}

// CheckPatched refuses what a patch could use to pass Check unseen.
func (p *Policy) CheckPatched(app *Application, findings *diag.List) {
	// An ApplicationSet reads keys in any case, and the hydrator has repos of its own.
	hidden := keys.Spec.CaseTwin(app.Spec.Node())
	for key, value := range app.Spec.Node().All() {
		if strings.EqualFold(key, "sourceHydrator") {
			hidden = value
		}
	}
	if hidden != nil {
		p.Refuse(hidden.KeyPos(), "patch in a field that the policy cannot check", findings).
			WithHint("remove it from the patch")
	}
}

// Refuse reports something that no allow list can permit. It completes "team X may not …".
func (p *Policy) Refuse(at diag.Pos, what string, findings *diag.List) *diag.Finding {
	return findings.Add(diag.Refused, at, "%s may not %s", p.subject(), what).Citing(p.at, "the policy")
}

func (p *Policy) subject() string {
	if p.team == "" {
		return "an app under this root"
	}
	return fmt.Sprintf("team %q", p.team)
}

type check struct {
	*Policy
	app      *Application
	findings *diag.List
}

func (c check) allow(r rule, noun string, value *jsondoc.Node, spellings ...string) bool {
	if r.list == nil || r.patterns.allow(spellings...) {
		return true
	}
	if value == nil {
		c.refuseValue(r, noun, value).WithHint("it is not set; set a %s that the rule allows", noun)
		return false
	}
	hint := "use one that it allows, or ask the platform team to widen it"
	if r.key == c.repos.key {
		hint += r.patterns.slashAdvice(spellings[0])
	}
	c.refuseValue(r, noun, value).WithHint("%s", hint)
	return false
}

func (c check) refuseValue(r rule, noun string, value *jsondoc.Node) *diag.Finding {
	name, list := "allow."+r.key, "not set"
	if c.team == "" {
		name = "allow-" + r.key
	}
	if r.list != nil {
		list = r.list.JSON()
	}
	return c.findings.Add(diag.Refused, value.Pos().Or(c.app.At), "%s may not use the %s %q: %s is %s", c.subject(),
		noun, value.Str(), name, list).
		Citing(r.list.Pos().Or(c.at), "the rule")
}

// allowExactly keeps a wildcard from granting a value that would give away all of Argo CD.
func (c check) allowExactly(r rule, noun string, value *jsondoc.Node, privileged bool) {
	if !c.allow(r, noun, value, value.Str()) || !privileged {
		return
	}
	if !slices.ContainsFunc(r.patterns, func(p pattern) bool { return !p.deny && p.text == value.Str() }) {
		c.refuseValue(r, noun, value).
			WithHint("use another %s: this one is allowed only by its exact name, never by a glob", noun)
	}
}

func (c check) namespace(value *jsondoc.Node) {
	c.allowExactly(c.namespaces, "namespace", value, value.Str() == c.argoNamespace ||
		value.Str() == names.ArgoNamespace)
}

func (c check) cluster(destination *argo.Destination) {
	name, server := destination.Name(), destination.Server()
	if server != nil && c.app.Inventoried == "" {
		c.Refuse(server.At.Or(c.app.At), "give a bare server", c.findings).
			WithHint("name the cluster, so that the policy can tell which it is")
		return
	}
	real, r := name.Or(server), c.clusters
	switch {
	case c.team != "" && c.app.Inventoried != "":
		// The inventory and the team's rule stand in one file. A root's rule cannot trust that file.
		c.allow(r, "cluster", jsondoc.NewString(c.app.Inventoried), c.app.Inventoried, real.Str())
	case c.allow(r, "cluster", real, real.Str()) && server != nil && r.list != nil:
		// A rule that denies a cluster by name must not be passed by giving its URL.
		denies := slices.ContainsFunc(r.patterns, func(p pattern) bool { return p.deny })
		if denies && !slices.ContainsFunc(r.patterns,
			func(p pattern) bool { return !p.deny && p.text != "*" && p.hits(real.Str()) }) {
			c.refuseValue(r, "cluster", real).WithHint("beside a deny pattern, a server is allowed only by its URL")
		}
	}
}

func (c check) source(source *argo.Source) {
	c.repo(source.RepoURL())
	if plugin := source.Plugin().Name(); strings.HasPrefix(plugin.Str(), names.Plugin) {
		c.Refuse(plugin.At.Or(c.app.At), "use this plugin as a source", c.findings).
			WithHint("a root can make any Application; ask the platform team for one")
	}
	for _, namespace := range []*jsondoc.Node{source.Helm().Namespace(), source.Kustomize().Namespace()} {
		if namespace != nil {
			c.namespace(namespace)
		}
	}
	for _, file := range source.Helm().ValueFiles().All() {
		c.fileOrURL(file)
	}
	for _, parameter := range source.Helm().FileParameters().All() {
		c.fileOrURL(parameter.Path())
	}
	for _, component := range source.Kustomize().Components().All() {
		c.fileOrURL(component)
	}
}

func (c check) repo(url *jsondoc.Node) {
	if c.repos.list == nil {
		return
	}
	// A server may resolve "..", and so leave the prefix that a glob matched.
	if normal := normalRepo(url.Str()); strings.Contains(strings.ReplaceAll(normal, "%2e", ".")+"/", "/../") {
		c.refuseValue(c.repos, "repo", url).WithHint(`write the URL without ".."`)
	} else {
		c.allow(c.repos, "repo", url, normal)
	}
}

// AllowsRepo reports whether an Application could name this repo.
func (p *Policy) AllowsRepo(url string) bool {
	var refusals diag.List
	check{p, &Application{}, &refusals}.repo(jsondoc.NewString(url))
	return len(refusals) == 0
}

// fileOrURL checks a path that Argo CD would fetch if it is a URL, or became one as $VAR is expanded.
func (c check) fileOrURL(file *jsondoc.Node) {
	first, _, _ := strings.Cut(file.Str(), "/")
	switch {
	case c.repos.list == nil:
	case strings.Contains(first, ":"):
		c.repo(file)
	case strings.Contains(first, "$") && !c.isRef(first):
		c.refuseValue(c.repos, "path", file).WithHint(`a variable could make it a URL; start it with "./"`)
	}
}

func (c check) isRef(element string) bool {
	return slices.ContainsFunc(c.app.Sources, func(s *argo.Source) bool {
		return element == "$"+s.Ref().Str() && element != "$"
	})
}

// Reserves reports whether the list of names sets a name apart: by a glob that does not start with a wildcard.
func (p *Policy) Reserves(name string) bool {
	setsApart := func(g pattern) bool { return !g.deny && g.hits(name) && strings.IndexAny(g.text, "*?[") != 0 }
	return slices.ContainsFunc(p.names.patterns, setsApart) && p.names.patterns.allow(name)
}
