package policy

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Project foresees what Argo CD will say of an Application under an AppProject.
type Project struct {
	name         string
	at           diag.Pos
	spec         *view.Project
	repos        patterns
	destinations []destination
	windows      []*window
}

type destination struct{ name, server, namespace pattern }

type window struct {
	at                                 diag.Pos
	applications, clusters, namespaces patterns
	all                                bool
}

// NewProject compiles the spec of an AppProject that was written at a place.
func NewProject(name string, at diag.Pos, spec *view.Project, findings *diag.List) *Project {
	p := &Project{name: name, at: at, spec: spec, repos: compileAll(spec.SourceRepos(), compileRepo, findings)}
	for _, d := range spec.Destinations().All() {
		p.destinations = append(p.destinations,
			destination{compile(d.Name(), findings), compile(d.Server(), findings), compile(d.Namespace(), findings)})
	}
	// In a sync window "!" is an ordinary character.
	plain := func(n *jsondoc.Node, findings *diag.List) pattern { return compileText(n, n.Text, false, findings) }
	for _, w := range spec.SyncWindows().All() {
		p.windows = append(p.windows, &window{
			at: w.At, all: w.AndOperator().IsTrue(), applications: compileAll(w.Applications(), plain, findings),
			clusters:   compileAll(w.Clusters(), plain, findings),
			namespaces: compileAll(w.Namespaces(), plain, findings),
		})
	}
	return p
}

// Check warns if the project would refuse the Application.
func (p *Project) Check(app *Application, findings *diag.List) {
	refuse := func(value *jsondoc.Node, key, format string, args ...any) *diag.Finding {
		return findings.Add(diag.ProjectRefuses, value.Pos().Or(app.At), "project %q would refuse "+format,
			append([]any{p.name}, args...)...).
			Citing(p.spec.Node().Get(key).Pos().Or(p.at), "the project").
			WithHint("add it to the project's %q, or use another project", key)
	}
	for _, source := range app.Sources {
		if url := source.RepoURL(); !p.repos.pass(normalRepo(url.Str())) {
			refuse(url, "sourceRepos", "the repo %q", url.Str()).Hint += p.repos.slashAdvice(normalRepo(url.Str()))
		}
	}
	d := app.Spec.Destination()
	name, server, namespace := d.Name().Str(), d.Server().Str(), d.Namespace().Str()
	if !p.admits(name, server, namespace) {
		refuse(d.Namespace(), "destinations", "the namespace %q on %q", namespace, name+server)
	}
}

// NoteWindows adds the sync windows that match the Application to used, by their offsets in the fleet file.
func (p *Project) NoteWindows(app *Application, used map[int]bool) {
	d := app.Spec.Destination()
	for _, w := range p.windows {
		if !used[w.at.Offset] && w.matches(app.Name.Text, d.Name().Str()+d.Server().Str(), d.Namespace().Str()) {
			used[w.at.Offset] = true
		}
	}
}

// admits follows Argo CD, which looks up a cluster's other half: its URL from its name, or the reverse.
// We cannot, so a pattern for the unknown half gets the benefit of the doubt.
func (p *Project) admits(name, server, namespace string) bool {
	if name == names.InCluster || server == names.InClusterServer {
		name, server = names.InCluster, names.InClusterServer
	}
	passes := func(p pattern, value string) (surely, maybe bool) {
		if value == "" {
			return p.text == "*" && !p.deny, p.text != "" && (p.text != "*" || !p.deny)
		}
		return p.passes(value), p.passes(value)
	}
	admitted := false
	for _, d := range p.destinations {
		_, byName := passes(d.name, name)
		surelyByServer, byServer := passes(d.server, server)
		inNamespace := d.namespace.passes(namespace)
		switch {
		case (byName || byServer) && inNamespace:
			admitted = true
		case !byName && d.name.deny, !byServer && d.server.deny && inNamespace, !inNamespace && d.namespace.deny &&
			surelyByServer:
			return false
		}
	}
	return admitted
}

func (w *window) matches(application, cluster, namespace string) bool {
	var results []bool
	for i, list := range []patterns{w.applications, w.clusters, w.namespaces} {
		if len(list) > 0 {
			results = append(results, list.pass([]string{application, cluster, namespace}[i]))
		}
	}
	return slices.Contains(results, true) && (!w.all || !slices.Contains(results, false))
}

// ReportIdleWindows warns of each sync window that NoteWindows has not added to used.
func (p *Project) ReportIdleWindows(used map[int]bool, findings *diag.List) {
	for _, w := range p.windows {
		if !used[w.at.Offset] {
			findings.Add(diag.IdleWindow, w.at, "this sync window matches no Application").
				WithHint(`check its "applications", "namespaces" and "clusters"; a cluster is matched as the Application's destination gives it`)
		}
	}
}
