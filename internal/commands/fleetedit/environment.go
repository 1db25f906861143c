package fleetedit

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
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
func (e Environment) indexIn(s *edit.Session, fleet *config.Fleet) (int, error) {
	if fleet.Broken {
		return -1, s.BrokenBefore()
	}
	index := -1
	var places []string
	for i, other := range fleet.Environments {
		if e.sharesTeamAndNamespace(other) && (e.Match == nil || edit.SameSelector(*e.Match, other.Match.Text.Text)) {
			index, places = i, append(places, other.Spec.At.String())
		}
	}
	if len(places) > 1 {
		return -1, edit.Refuse("team %s has %d such environments: %s", e.Team, len(places), strings.Join(places, ", ")).
			WithHint("pick one with --match and --namespace")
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
		return edit.Refuse("%q is not a label selector: %v", *e.Match, err)
	}
	for _, other := range fleet.Environments {
		i := slices.IndexFunc(fleet.Clusters, func(c *config.Cluster) bool {
			return c.Matches(asked) && other.Match.Has(c)
		})
		if i >= 0 && e.sharesTeamAndNamespace(other) {
			return edit.Refuse("team %s has its environment on %s through the match %q, at %s",
				e.Team, fleet.Clusters[i].Name, other.Match.Text.Text, other.Spec.At).
				WithHint("pass that as --match to remove all of it, or narrow it in the file")
		}
	}
	return nil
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

func (e AddEnvironment) Apply(s *edit.Session) error {
	fleet, document, err := s.EditFleet()
	if err != nil {
		return err
	}
	index, err := e.indexIn(s, fleet)
	if err != nil {
		return err
	}
	if fleet.Team(e.Team) == nil && (len(e.TeamPaths) == 0 || len(e.TeamProjects) == 0) {
		return edit.Refuse("the fleet has no team %q", e.Team).
			WithHint("pass --team-path and --team-project to add it; else, %s", diag.Suggest(e.Team, fleet.TeamNames()))
	}
	document.Set(jsonedit.Key("teams").Name(e.Team), jsonedit.OptionalObject(
		jsonedit.TextsField("paths", e.TeamPaths), jsonedit.ObjectField("allow",
			jsonedit.TextsField("projects", e.TeamProjects))))
	settings, unset := jsonedit.Object(e.settings()...), e.Unset
	if index < 0 {
		if e.Match == nil {
			return edit.Refuse("a new environment needs its clusters").
				WithHint("pass --match LABELS, or --cluster NAME")
		}
		identity := []jsonedit.Entry{jsonedit.TextField("team", e.Team),
			jsonedit.Field("match", jsonedit.Text(*e.Match)),
			jsonedit.TextField("namespace", e.Namespace)}
		document.Append(environments, jsonedit.Object(append(identity, e.settings()...)...))
		index = len(fleet.Environments)
	}
	if !e.VaultAuth.IsAbsent() {
		unset = append(slices.Clip(unset), "vault.auth")
	}
	s.Checks = append(s.Checks, checkTakesNothingAway)
	return edit.Upsert(document, environments.Item(index), keys.Environment, settings, unset)
}

func (e AddEnvironment) settings() []jsonedit.Entry {
	return []jsonedit.Entry{
		jsonedit.FlagField("optional", e.Optional),
		jsonedit.TextField("project", e.Project),
		jsonedit.Field("labels", jsonedit.TextMap(e.Labels)),
		jsonedit.Field("quota", jsonedit.TextMap(e.Quota)),
		jsonedit.ObjectField("roles", jsonedit.TextsField("readOnly", e.ReadOnly),
			jsonedit.TextsField("readWrite", e.ReadWrite)),
		jsonedit.ObjectField("vault", jsonedit.TextField("address", e.VaultAddress),
			jsonedit.Field("auth", e.VaultAuth),
			jsonedit.ObjectField("pullSecret", jsonedit.TextField("mount", e.PullSecret.Mount),
				jsonedit.TextField("path", e.PullSecret.Path))),
	}
}

// RemoveEnvironment takes away an environment whose projects no app uses. The team stays.
type RemoveEnvironment Environment

func (e RemoveEnvironment) Apply(s *edit.Session) error {
	fleet, document, err := s.EditFleet()
	if err != nil {
		return err
	}
	if s.Before.Failed() {
		return s.BrokenBefore()
	}
	switch index, err := Environment(e).indexIn(s, fleet); {
	case err != nil:
		return err
	case fleet.Team(e.Team) == nil:
		s.Note("the fleet has no team %q; %s", e.Team, diag.Suggest(e.Team, fleet.TeamNames()))
	case index < 0:
		if err := Environment(e).checkNoneCovers(fleet); err != nil {
			return err
		}
		s.Note("team %s has no such environment", e.Team)
	default:
		document.Delete(environments.Item(index))
		s.Checks = append(s.Checks, checkProjectsUnused)
	}
	return nil
}

// checkTakesNothingAway refuses an "add" that takes away a namespace, or a project that is in use.
func checkTakesNothingAway(after *expand.Result, effect *compare.Report) error {
	for _, change := range effect.Changes() {
		for _, e := range change.Effects {
			if e.Code == compare.NamespaceDeleted {
				return edit.Refuse("this would remove or move %s on %s: %s", change.App, change.Cluster, e.Message).
					WithHint(`if that is meant, remove the environment first; ` +
						`to keep the namespace, first merge "onRemove": "keep" in the fleet file`)
			}
		}
	}
	if uses := edit.UsesOfRemovedProjects(after, effect); len(uses) > 0 {
		return edit.StillUsed("a project that this would remove", uses).
			WithHint("disable each on the project's clusters first, or move it to another project")
	}
	return nil
}

func checkProjectsUnused(after *expand.Result, effect *compare.Report) error {
	if uses := edit.UsesOfRemovedProjects(after, effect); len(uses) > 0 {
		return edit.StillUsed("the environment", uses).
			WithHint("disable each on the environment's clusters first, or move it to another project")
	}
	return nil
}
