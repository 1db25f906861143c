package config

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/policy"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
)

// Freeze pauses apps on the clusters that match. It is no layer, so no file and no override can undo it.
type Freeze struct {
	Match  Match
	Reason *jsondoc.Node
	// Teams and Apps are empty if the freeze takes all.
	Teams  []string
	Apps   NameGlobs
	Except []FreezeException
}

// FreezeException lets an app through a freeze, or every app if Apps is empty.
type FreezeException struct {
	Match Match
	Apps  NameGlobs
}

// NameGlobs are names or globs of names.
type NameGlobs []string

// Take reports whether one of them matches, or there are none.
func (globs NameGlobs) Take(name string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(text string) bool {
		compiled, err := policy.CompileGlob(text)
		return text == name || err == nil && compiled.Match(name)
	})
}

// exceptionMatch is always optional: an exception that outlives its clusters lets nothing through.
type exceptionMatch struct{ *view.FreezeException }

func (exceptionMatch) Optional() *jsondoc.Node { return jsondoc.NewBool(true) }

func (f *Fleet) readFreezes(freezes *jsondoc.List[*view.Freeze], findings *diag.List) {
	for _, n := range freezes.All() {
		freeze := Freeze{Match: f.match(n, findings), Reason: n.Reason(), Teams: n.Teams().Strings(),
			Apps: n.Apps().Strings()}
		if reason := n.Reason(); reason != nil && reason.Text == "" {
			findings.Add(diag.BadValue, reason.At, "the reason is empty").WithHint("say why, and whom to ask")
		}
		for _, team := range n.Teams().All() {
			f.namedTeam(team, findings)
		}
		for _, except := range n.Except().All() {
			exception := FreezeException{Match: f.match(exceptionMatch{except}, findings)}
			if app := except.App(); app != nil {
				exception.Apps = NameGlobs{app.Text}
			}
			freeze.Except = append(freeze.Except, exception)
		}
		f.Freezes = append(f.Freezes, freeze)
	}
}

// Holds reports whether the freeze stops an app on a cluster. The team is "" in a fleet without teams.
func (z *Freeze) Holds(team, app string, cluster *Cluster) bool {
	lets := func(e FreezeException) bool { return e.Match.Has(cluster) && e.Apps.Take(app) }
	return z.Match.Has(cluster) && (len(z.Teams) == 0 || slices.Contains(z.Teams, team)) && z.Apps.Take(app) &&
		!slices.ContainsFunc(z.Except, lets)
}

// FreezeOn returns the first freeze that stops an app on a cluster, or nil.
func (f *Fleet) FreezeOn(team, app string, cluster *Cluster) *Freeze {
	for i := range f.Freezes {
		if freeze := &f.Freezes[i]; freeze.Holds(team, app, cluster) {
			return freeze
		}
	}
	return nil
}
