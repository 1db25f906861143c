package expand

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
)

const (
	defaultGenerator = "argocd-fanout-generator"
	// As often as Argo CD polls a repo. The controller's own default is half an hour.
	defaultRequeueSeconds = 180
)

// ApplicationSetName names a listed repo's set. A set owns its Applications, so the name must outlast a change
// of team or revision.
func ApplicationSetName(repo *config.ListedRepo) string {
	sum := sha256.Sum256([]byte(repo.ID()))
	hash := fmt.Sprintf("-%x", sum[:4])
	name := names.Object(strings.ReplaceAll(path.Join("repo", repourl.Name(repo.URL), repo.Dir), ".", "-"))
	return strings.TrimRight(name[:min(len(name), names.MaxLabelLength-len(hash))], "-") + hash
}

// addApplicationSets puts them in the apps' last wave. A root waits for the health of each wave but the last, and
// neither a repo with a fault nor a Degraded app may hold the other back.
func (r *run) addApplicationSets() {
	if r.fleet.Broken || !r.filter.kinds[KindRepos] {
		return
	}
	wave := slices.Max(slices.AppendSeq([]int{0}, maps.Keys(r.used.waves)))
	for _, repo := range r.coveredRepos() {
		for _, zone := range r.filter.zones {
			r.add(r.encode(r.applicationSet(repo, zone, wave), zone, repo.At), true)
		}
	}
}

// applicationSet calls serve for one listed repo, and makes the very Applications that it answers with.
func (r *run) applicationSet(repo *config.ListedRepo, zone string, wave int) *jsondoc.Node {
	text, object, member := jsondoc.T, jsondoc.O, jsondoc.M
	generator := r.fleet.Generator
	plugin := object("plugin",
		object("configMapRef",
			member("name", nonEmpty(generator.ConfigMapRef()).Or(jsondoc.NewString(defaultGenerator)))),
		member("requeueAfterSeconds", generator.RequeueAfterSeconds().Or(jsondoc.NewInt(defaultRequeueSeconds))),
		object("input", member("parameters", r.serveParameters(repo, zone))))
	spec := jsondoc.NewObject(
		member("generators", jsondoc.NewArray(jsondoc.NewObject(plugin))),
		// Without this, every Application would get a finalizer, whatever its onRemove says.
		object("syncPolicy", member("preserveResourcesOnDeletion", yes)),
		member("goTemplate", yes), member("goTemplateOptions", jsondoc.NewStrings("missingkey=error")),
		object("template",
			object("metadata", text("name", "{{ .applicationName }}")),
			object("spec", text("project", "{{ .project }}"), object("destination"))),
		text("templatePatch", "{{ toJson .application }}"))
	metadata := r.fleetMetadata(ApplicationSetName(repo), wave, true).
		With("labels", jsondoc.NewObject(text(names.TeamLabel, names.LabelValue(repo.Team.Name))))
	return manifest(names.ArgoAPIVersion, "ApplicationSet", metadata, spec)
}

// serveParameters say where repo and fleet lie, and pass on what the root's own parameters ask of every app.
func (r *run) serveParameters(repo *config.ListedRepo, zone string) *jsondoc.Node {
	text := func(name, value string) jsondoc.Member { return jsondoc.M(name, nonEmpty(jsondoc.NewString(value))) }
	o := &r.opts
	return jsondoc.NewObject(
		text("repo", repo.URL), text("revision", repo.Revision), text("dir", repo.Dir),
		text("fleet-repo", o.RepoURL), text("fleet-revision", o.Revision), text("fleet", r.fleet.File),
		text("namespace", o.Namespace), text("zone", zone), text("selector", o.Selector),
		optionalList("app", o.Apps), optionalList("cluster", o.Clusters), jsondoc.M("vars", r.rootVars.Vars()),
		optionalList("allow-projects", o.AllowProjects), optionalList("allow-clusters", o.AllowClusters),
		optionalList("allow-namespaces", o.AllowNamespaces), optionalList("allow-repos", o.AllowRepos),
		optionalList("allow-names", o.AllowNames))
}

// optionalList leaves a nil list out, and keeps an empty one.
func optionalList(key string, items []string) jsondoc.Member {
	if items == nil {
		return jsondoc.M(key, nil)
	}
	return jsondoc.M(key, jsondoc.NewStrings(items...))
}
