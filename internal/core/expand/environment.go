package expand

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/policy"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// environment is one team's environment on one cluster.
type environment struct {
	*run
	team    *config.Team
	cluster *config.Cluster
	// spec is the fleet's entry with its placeholders filled.
	spec               *view.Environment
	project, namespace string
}

func (r *run) expandEnvironments() {
	type place struct{ cluster, namespace string }
	claimed := map[place]diag.Pos{}
	for _, written := range r.fleet.Environments {
		for _, cluster := range r.fleet.Clusters {
			if r.ctx.Err() != nil || !written.Match.Has(cluster) || !r.filter.inZone(cluster) {
				continue
			}
			e := r.newEnvironment(written, cluster)
			if first, taken := claimed[place{cluster.Name, e.namespace}]; taken {
				r.findings.Add(diag.DuplicateName, e.spec.At, "two environments have the namespace %q on %q",
					e.namespace, cluster.Name).
					Citing(first, "the other one").WithHint(`give each its own "namespace", or narrow a "match"`)
				continue
			}
			claimed[place{cluster.Name, e.namespace}] = e.spec.At
			printed := r.filter.kinds[KindEnvironments] && r.filter.takesCluster(cluster) &&
				(r.filter.team == nil || r.filter.team == e.team)
			r.addProject(e.project, cluster.Zone, e.projectSpec(), e.spec.At, printed)
			r.add(e.application(), printed)
		}
	}
}

func (r *run) newEnvironment(written config.Environment, cluster *config.Cluster) *environment {
	values := resolver{
		fixed:   []binding{{"team", written.Team.Name}, {"cluster", cluster.Name}},
		cluster: cluster, vars: cluster.Layer.Vars(), findings: &r.findings,
	}
	resolve := func(name string, at *jsondoc.Node) string {
		known := []string{"team", "cluster", "labels", "vars"}
		if !slices.Contains(known, strings.Split(name, ".")[0]) {
			r.findings.Add(diag.Placeholder, at.At, "an environment has no placeholder {{%s}}", name).
				WithHint("%s", diag.Suggest(name, known))
		}
		return values.resolve(name, at)
	}
	filled := keys.Environment.FillEnvironment(written.Spec.Node(), resolve, &r.findings)
	spec := (*view.Environment)(keys.Environment.Clean(filled))
	e := &environment{run: r, team: written.Team, cluster: cluster, spec: spec}
	e.project = names.Object(spec.Project().Or(jsondoc.NewString(e.team.Name + "-" + cluster.Name)).Text)
	e.namespace = spec.Namespace().Or(jsondoc.NewString(e.team.Name)).Text
	at := spec.Namespace().Or(spec.Node()).At
	checkNamespace(e.namespace, at, &r.findings)
	if e.namespace == r.opts.Namespace || e.namespace == names.ArgoNamespace {
		r.findings.Add(diag.Refused, at, "an environment may not have Argo CD's own namespace").
			WithHint("whoever writes there controls every project; choose another")
	}
	if e.project == names.DefaultProject || e.project == r.fleet.EnvironmentProject.Text {
		r.findings.Add(diag.Refused, spec.Project().Or(spec.Node()).At,
			"an environment may not have the project %q", e.project).
			WithHint("roots and environments are delivered under it, and would be locked out; choose another")
	}
	return e
}

func (e *environment) destination() *argo.Destination {
	return e.cluster.Destination.WithNamespace(jsondoc.NewString(e.namespace))
}

// projectSpec confines the team to its namespace. With no clusterResourceWhitelist, nothing cluster-scoped is allowed.
func (e *environment) projectSpec() *view.Project {
	roles := e.spec.Roles()
	return (*view.Project)(keys.Project.Clean(jsondoc.NewObject(
		jsondoc.T("description", fmt.Sprintf("Team %s on %s", e.team.Name, e.cluster.Name)),
		jsondoc.M("sourceRepos", e.team.Allow.Repos().Or(jsondoc.NewStrings("*"))),
		jsondoc.M("destinations", jsondoc.NewArray(e.destination().Node())),
		jsondoc.M("namespaceResourceBlacklist",
			jsondoc.NewArray(jsondoc.NewObject(jsondoc.T("group", ""), jsondoc.T("kind", "ResourceQuota")))),
		jsondoc.M("roles", jsondoc.NewArray(
			e.role("read-only", roles.ReadOnly(), "get"), e.role("read-write", roles.ReadWrite(), "*"))),
	)))
}

func (e *environment) role(name string, groups *jsondoc.Node, action string) *jsondoc.Node {
	line := func(resource, action string) string {
		return fmt.Sprintf("p, proj:%s:%s, %s, %s, %s/*, allow", e.project, name, resource, action, e.project)
	}
	return jsondoc.NewObject(jsondoc.T("name", name), jsondoc.M("groups", groups),
		jsondoc.M("policies", jsondoc.NewStrings(line("applications", action), line("logs", "get"))))
}

// application delivers the manifests to the cluster. They travel inside it, and its path is the fleet file's
// folder, so that no file of the team's can change them.
func (e *environment) application() Object {
	name := e.project + "-environment"
	e.checkApplicationName(name, e.spec.At, &e.findings)
	var manifests []string
	for _, m := range e.manifests() {
		manifests = append(manifests, m.JSON())
	}
	source := jsondoc.NewObject(jsondoc.M("repoURL", e.configRepo), jsondoc.T("targetRevision", e.opts.Revision),
		jsondoc.T("path", path.Dir(e.fleet.File)),
		jsondoc.M("plugin",
			pluginWith(names.ManifestsParameter, jsondoc.M("array", jsondoc.NewStrings(manifests...))).Node()))
	spec := jsondoc.NewObject(jsondoc.M("project", e.fleet.EnvironmentProject),
		jsondoc.M("destination", e.destination().Node()), jsondoc.M("source", source),
		jsondoc.O("syncPolicy", jsondoc.O("automated", jsondoc.M("prune", yes), jsondoc.M("selfHeal", yes)),
			jsondoc.O("retry", jsondoc.M("limit", jsondoc.NewInt(5)))))
	if project := e.projects[zoned{e.cluster.Zone, e.fleet.EnvironmentProject.Text}]; project != nil {
		subject := &policy.Application{Name: jsondoc.NewString(name), Spec: (*argo.Spec)(spec), At: e.spec.At}
		subject.Sources = subject.Spec.AllSources()
		project.Check(subject, &e.findings)
		project.NoteWindows(subject, e.used.windows)
	}
	metadata := e.fleetMetadata(name, environmentWave, false).With("labels", jsondoc.NewObject(
		jsondoc.T(names.TeamLabel, names.LabelValue(e.team.Name)),
		jsondoc.T(names.ClusterLabel, names.LabelValue(e.cluster.Name))))
	placement := &Placement{
		App: e.team.Name + "-environment", File: e.fleet.File, Team: e.team.Name, Cluster: e.cluster.Name,
		Zone: e.cluster.Zone, At: e.spec.At,
		Enabled: true, ApplicationName: name, OnRemove: "keep", KubeVersion: e.cluster.KubeVersion,
		APIVersions: e.cluster.APIVersions,
		ArgoCD:      e.argoCD, IsEnvironment: true,
	}
	if e.fleet.DeleteOnRemove {
		placement.OnRemove = "delete"
	}
	spec = placement.under(e.fleet.FreezeOn(placement.Freezable(), e.cluster), (*argo.Spec)(spec)).Node()
	if placement.Cascades() {
		metadata = metadata.With("finalizers", cascadeFinalizers)
	}
	object := e.encode(manifest(names.ArgoAPIVersion, "Application", metadata, spec), e.cluster.Zone, e.spec.At)
	if object.Placement = placement; len(object.JSON) > MaxApplicationBytes {
		e.findings.Add(diag.Limit, e.spec.At, "the Application for this environment is larger than 96 KiB").
			WithHint("shorten its labels, quota or Vault settings")
	}
	return object
}

func (e *environment) manifests() []*jsondoc.Node {
	for label, value := range e.spec.Labels().All() {
		config.CheckLabel(label, value, &e.findings)
	}
	named := func(name string) *jsondoc.Node {
		return jsondoc.NewObject(jsondoc.T("name", name), jsondoc.T("namespace", e.namespace))
	}
	manifests := []*jsondoc.Node{manifest("v1", "Namespace",
		jsondoc.NewObject(jsondoc.T("name", e.namespace), jsondoc.M("labels", e.spec.Labels()),
			jsondoc.M("annotations", e.protected(nil))), nil)}
	if quota := e.spec.Quota(); quota != nil {
		manifests = append(manifests,
			manifest("v1", "ResourceQuota", named("environment"),
				jsondoc.NewObject(jsondoc.M("hard", quota.Map(e.quantity)))))
	}
	vault := e.spec.Vault()
	if vault == nil {
		return manifests
	}
	vaultName := jsondoc.NewString("vault")
	manifests = append(manifests,
		manifest(vaultAPIVersion, "VaultConnection", named(vaultName.Text),
			jsondoc.NewObject(jsondoc.M("address", vault.Address()),
				jsondoc.M("skipTLSVerify", jsondoc.NewBool(false)))),
		manifest(vaultAPIVersion, "VaultAuth", named(vaultName.Text),
			vault.Auth().With("vaultConnectionRef", vaultName)))
	if from := vault.PullSecret(); from != nil {
		const name = "registry-pull-secret"
		manifests = append(manifests,
			vaultSecret(named(name), from, vaultName,
				jsondoc.NewObject(jsondoc.T("name", name), jsondoc.T("type", "kubernetes.io/dockerconfigjson")), nil))
	}
	return manifests
}

// quantity writes an amount as the API server stores it, or the Application would differ from it for ever.
func (e *environment) quantity(_ string, amount *jsondoc.Node) *jsondoc.Node {
	const longest = 32 // the parser's time grows with the exponent
	parsed, err := resource.Quantity{}, resource.ErrFormatWrong
	_, exponent, _ := strings.Cut(strings.ToLower(amount.Text), "e")
	if len(amount.Text) <= longest && len(exponent) <= 3 {
		parsed, err = resource.ParseQuantity(amount.Text)
	}
	if err != nil {
		e.findings.Add(diag.BadValue, amount.At, "%q is not a Kubernetes quantity", amount.Text).
			WithHint(`write it like "10", "500m" or "16Gi"`)
	}
	return amount.Derive(jsondoc.String, parsed.String())
}
