package edit

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/diff"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

// Environment picks an item of the fleet's environments. Match and Namespace are needed only to tell a team's apart.
type Environment struct {
	Team string
	// Match is nil if it is not given; "" is every cluster.
	Match     *string
	Namespace string
}

var environments = jsonedit.Key("environments")

// indexIn is the environment's place in the fleet's list, or -1.
func (e Environment) indexIn(s *session, fleet *config.Fleet) (int, error) {
	if fleet.Broken {
		return -1, s.brokenBefore()
	}
	index := -1
	var places []string
	for i, other := range fleet.Environments {
		if e.sharesTeamAndNamespace(other) && (e.Match == nil || sameSelector(*e.Match, other.Match.Text.Text)) {
			index, places = i, append(places, other.Spec.At.String())
		}
	}
	if len(places) > 1 {
		return -1, refuse("team %s has %d such environments: %s", e.Team, len(places), strings.Join(places, ", ")).
			hint("pick one with --match and --namespace")
	}
	return index, nil
}

func (e Environment) sharesTeamAndNamespace(other config.Environment) bool {
	namespace := func(written string) string { return strings.ReplaceAll(cmp.Or(written, e.Team), "{{team}}", e.Team) }
	return other.Team.Name == e.Team &&
		(e.Namespace == "" || namespace(e.Namespace) == namespace(other.Spec.Namespace().Str()))
}

// checkNoneCovers keeps a caller from concluding that the team has left clusters which another selector still gives it.
func (e Environment) checkNoneCovers(fleet *config.Fleet) error {
	if e.Match == nil {
		return nil
	}
	asked, err := labels.Parse(*e.Match)
	if err != nil {
		return refuse("%q is not a label selector: %v", *e.Match, err)
	}
	for _, other := range fleet.Environments {
		i := slices.IndexFunc(fleet.Clusters, func(c *config.Cluster) bool {
			return c.Matches(asked) && other.Match.Has(c)
		})
		if i >= 0 && e.sharesTeamAndNamespace(other) {
			return refuse("team %s has its environment on %s through the match %q, at %s",
				e.Team, fleet.Clusters[i].Name, other.Match.Text.Text, other.Spec.At).
				hint("pass that as --match to remove all of it, or narrow it in the file")
		}
	}
	return nil
}

func sameSelector(a, b string) bool {
	first, errA := labels.Parse(a)
	second, errB := labels.Parse(b)
	return errA == nil && errB == nil && first.String() == second.String()
}

// AddEnvironment gives a team an environment, or updates it. A setting that is empty stays as it is.
type AddEnvironment struct {
	Environment
	Optional            bool
	Project             string
	Labels, Quota       map[string]string
	ReadOnly, ReadWrite []string
	VaultAddress        string
	// VaultAuth is the spec of a VaultAuth. It replaces the one that is there.
	VaultAuth  jsonedit.Value
	PullSecret struct{ Mount, Path string }
	// TeamPaths and TeamProjects are the team's "paths" and "allow.projects". They make a team that the fleet lacks.
	TeamPaths, TeamProjects []string
	// Unset holds dotted keys to remove, such as "quota.requests.cpu".
	Unset []string
}

func (e AddEnvironment) apply(s *session) error {
	fleet, document, err := s.editFleet()
	if err != nil {
		return err
	}
	index, err := e.indexIn(s, fleet)
	if err != nil {
		return err
	}
	if fleet.Team(e.Team) == nil && (len(e.TeamPaths) == 0 || len(e.TeamProjects) == 0) {
		return refuse("the fleet has no team %q", e.Team).
			hint("pass --team-path and --team-project to add it; else, %s", diag.Suggest(e.Team, fleet.TeamNames()))
	}
	document.Set(jsonedit.Key("teams").Name(e.Team), jsonedit.OptionalObject(
		texts("paths", e.TeamPaths), object("allow", texts("projects", e.TeamProjects))))
	settings, unset := jsonedit.Object(e.settings()...), e.Unset
	if index < 0 {
		if e.Match == nil {
			return refuse("a new environment needs its clusters").hint("pass --match LABELS, or --cluster NAME")
		}
		identity := []jsonedit.Entry{text("team", e.Team), jsonedit.Field("match", jsonedit.Text(*e.Match)),
			text("namespace", e.Namespace)}
		document.Append(environments, jsonedit.Object(append(identity, e.settings()...)...))
		index = len(fleet.Environments)
	}
	if !e.VaultAuth.IsAbsent() {
		unset = append(slices.Clip(unset), "vault.auth")
	}
	s.checks = append(s.checks, checkAdditionSpares)
	return upsert(document, environments.Item(index), keys.Environment, settings, unset)
}

func (e AddEnvironment) settings() []jsonedit.Entry {
	return []jsonedit.Entry{
		flag("optional", e.Optional),
		text("project", e.Project),
		jsonedit.Field("labels", textMap(e.Labels)),
		jsonedit.Field("quota", textMap(e.Quota)),
		object("roles", texts("readOnly", e.ReadOnly), texts("readWrite", e.ReadWrite)),
		object("vault", text("address", e.VaultAddress), jsonedit.Field("auth", e.VaultAuth),
			object("pullSecret", text("mount", e.PullSecret.Mount), text("path", e.PullSecret.Path))),
	}
}

// RemoveEnvironment takes away an environment whose projects no app uses. The team stays.
type RemoveEnvironment Environment

func (e RemoveEnvironment) apply(s *session) error {
	fleet, document, err := s.editFleet()
	if err != nil {
		return err
	}
	if s.before.Failed() {
		return s.brokenBefore()
	}
	switch index, err := Environment(e).indexIn(s, fleet); {
	case err != nil:
		return err
	case fleet.Team(e.Team) == nil:
		s.note("the fleet has no team %q; %s", e.Team, diag.Suggest(e.Team, fleet.TeamNames()))
	case index < 0:
		if err := Environment(e).checkNoneCovers(fleet); err != nil {
			return err
		}
		s.note("team %s has no such environment", e.Team)
	default:
		document.Delete(environments.Item(index))
		s.checks = append(s.checks, checkProjectsUnused)
	}
	return nil
}

// checkAdditionSpares refuses an "add" that takes away a namespace, or a project that is in use.
func checkAdditionSpares(after *expand.Result, effect *diff.Report) error {
	for _, change := range effect.Changes() {
		for _, e := range change.Effects {
			if e.Code == diff.NamespaceDeleted {
				return refuse("this would remove or move %s on %s: %s", change.App, change.Cluster, e.Message).
					hint(`if that is meant, remove the environment first; to keep the namespace, first merge "onRemove": "keep" in the fleet file`)
			}
		}
	}
	if uses := usesOfRemovedProjects(after, effect); len(uses) > 0 {
		return stillUsed("a project that this would remove", uses).
			hint("disable each on the project's clusters first, or move it to another project")
	}
	return nil
}

func checkProjectsUnused(after *expand.Result, effect *diff.Report) error {
	if uses := usesOfRemovedProjects(after, effect); len(uses) > 0 {
		return stillUsed("the environment", uses).
			hint("disable each on the environment's clusters first, or move it to another project")
	}
	return nil
}

// usesOfRemovedProjects lists the apps that would lose their project, and could then neither sync nor be deleted.
func usesOfRemovedProjects(after *expand.Result, effect *diff.Report) []Use {
	type project struct{ zone, name string }
	removed := map[project]bool{}
	for _, change := range effect.Changes() {
		if change.Kind == "AppProject" && change.Action == diff.Removed {
			removed[project{change.Zone, change.Name}] = true
		}
	}
	var uses []Use
	for _, p := range after.Placements {
		if p.Enabled && removed[project{p.Zone, p.Detail.Application.Spec().Project().Str()}] {
			uses = append(uses, Use{App: p.App, File: p.File, By: "project"})
		}
	}
	return slices.Compact(uses)
}
