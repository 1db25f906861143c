package expand

import (
	"maps"
	"path"
	"slices"
	"unicode/utf8"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/policy"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

func badParameter(findings *diag.List, format string, args ...any) *diag.Finding {
	return findings.Add(diag.BadParameter, diag.Pos{}, format, args...)
}

func (r *run) checkOptions() {
	o := &r.opts
	switch {
	case o.RepoURL == "":
		badParameter(&r.findings, "the config repo's URL is not set").WithHint("pass --repo-url")
	case repourl.HasCredentials(o.RepoURL):
		r.findings.Add(diag.Credentials, diag.Pos{}, "the config repo's URL %s holds credentials", o.RepoURL).
			WithHint("remove them: the URL is printed into Applications")
	}
	keys.CheckRevision(jsondoc.NewString(o.Revision), &r.findings)
	if !names.IsNamespace(o.Namespace) {
		badParameter(&r.findings, "namespace: %q cannot be a namespace's name", o.Namespace).
			WithHint("give the namespace that Argo CD runs in")
	}
	if o.FleetRepo != "" {
		badParameter(&r.findings,
			"fleet-repo: only serve and the commands on a checkout read a fleet from another repo").
			WithHint("list this repo in that fleet; its root then makes an ApplicationSet for it")
		return
	} else if o.FleetRevision != "" {
		badParameter(&r.findings, "fleet-revision needs fleet-repo").WithHint("name the fleet's repo too, or remove it")
	}
	if o.Dir == "" {
		o.Dir = o.Subtree
	}
	o.Dir = r.existing("dir", o.Dir, repotree.Folder)
	if o.Fleet != "" {
		if folder, inside := repotree.Locate(".", o.Fleet); inside && look(r.tree, folder, &r.findings) == repotree.Folder {
			o.Fleet = path.Join(folder, names.FleetFile)
		}
		o.Fleet = r.existing("fleet", o.Fleet, repotree.File)
	}
	r.readVars()
	r.readRootPolicy()
	r.filter = newFilter(o, &r.findings)
}

// existing returns a parameter's path from the repo's root, and reports it if it is not what it should be.
func (r *run) existing(parameter, written string, wanted repotree.Presence) string {
	name, inside := repotree.Locate(".", written)
	if !inside {
		badParameter(&r.findings, "%s: %q is outside the repo", parameter, written).
			WithHint("give a path from the repo's root; only the flag --fleet may name a file that another checkout has")
		return name
	}
	switch presence, err := r.tree.Look(name); {
	case err != nil:
		config.ReportUnreadable(name, err, &r.findings)
	case presence == repotree.Unseen:
		badParameter(&r.findings, "%s: %q is outside %q, the only part of the repo that Argo CD sent", parameter,
			written, r.opts.Subtree).
			WithHint("add it to the root's annotation argocd.argoproj.io/manifest-generate-paths")
	case presence != wanted:
		noun := map[repotree.Presence]string{repotree.File: "file", repotree.Folder: "folder"}[wanted]
		badParameter(&r.findings, "%s: there is no %s %q in the repo", parameter, noun, written).
			WithHint("give a path from the repo's root")
	}
	return name
}

func (r *run) readVars() {
	var vars []jsondoc.Member
	for _, name := range slices.Sorted(maps.Keys(r.opts.Vars)) {
		if !utf8.ValidString(r.opts.Vars[name]) {
			badParameter(&r.findings, "vars: the value of %q is not UTF-8", name).WithHint("pass it as UTF-8")
		}
		vars = append(vars, jsondoc.M(name, jsondoc.NewString(r.opts.Vars[name])))
	}
	r.rootVars = config.VarsLayer(jsondoc.NewObject(vars...))
}

func (r *run) readRootPolicy() {
	o := &r.opts
	allow := jsondoc.NewObject(optionalList("projects", o.AllowProjects), optionalList("clusters", o.AllowClusters),
		optionalList("namespaces", o.AllowNamespaces), optionalList("repos", o.AllowRepos),
		optionalList("names", o.AllowNames))
	if allow.Len() == 0 {
		return
	}
	if o.AllowProjects == nil {
		badParameter(&r.findings, "a policy must name projects").
			WithHint("add allow-projects: what a chart creates is confined by its AppProject alone")
	}
	r.rootPolicy = policy.New("", (*view.TeamAllow)(allow), o.Namespace, &r.findings)
}
