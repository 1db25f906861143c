package edit

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// editFleet opens the fleet file, and widens the view to every app that it is known to govern.
func (s *session) editFleet() (*config.Fleet, *jsonedit.Document, error) {
	if s.view.Platform != nil {
		return nil, nil, refuse("the fleet file lies in %s", s.repo.Options.FleetRepo).
			hint("make this edit in a checkout of that repo")
	}
	probe := s.view
	probe.Team, probe.Kinds = "", []string{expand.KindClusters} // which reads no app file
	if fleet := expand.Run(s.repo.FS, probe, expand.Scope{AllZones: true}).Fleet; fleet.File != "" {
		s.view = widened(s.view, fleet)
		s.view.Kinds = []string{expand.KindApplications, expand.KindProjects, expand.KindEnvironments,
			expand.KindClusters, expand.KindRepos}
	}
	s.load()
	fleet := s.before.Fleet
	switch {
	case fleet.File == "" && s.before.Failed():
		return nil, nil, s.brokenBefore()
	case fleet.File == "":
		return nil, nil, refuse("there is no fleet file at or above %q", path.Clean(s.view.Dir)).
			hint("`argocd-fanout init --fleet` writes one; --fleet FILE names one that lies elsewhere")
	}
	document, err := s.open(fleet.File)
	return fleet, document, err
}

// widened is a view of every app that the fleet is known to govern.
func widened(view expand.Options, fleet *config.Fleet) expand.Options {
	if view.Platform != nil {
		view.Team, view.Dir = "", "."
		return view
	}
	view.Team, view.Fleet, view.Dir = "", fleet.File, governed(fleet, path.Clean(view.Dir))
	return view
}

// governed is the folder that holds dir and all the teams' apps, and the fleet file if that lies above.
func governed(fleet *config.Fleet, dir string) string {
	dir, _ = repotree.Locate(".", dir)
	if folder := path.Dir(fleet.File); repotree.Within(dir, folder) {
		dir = folder
	}
	for _, team := range fleet.Teams {
		for len(team.Paths.Globs) > 0 && !repotree.Within(team.Paths.Folder(), dir) {
			dir = path.Dir(dir)
		}
	}
	return dir
}

// upsert merges settings into the object at a path. Each of unset is a dotted key, such as "labels.env",
// under which only what the settings give stays.
func upsert(
	document *jsonedit.Document, at jsonedit.Path, t *keys.Type, settings jsonedit.Value, unset []string,
) error {
	document.Set(at, settings)
	for _, dotted := range unset {
		below, err := pathIn(t, dotted)
		if err != nil {
			return err
		}
		if !document.Has(at.Join(below)) {
			continue
		}
		document.Replace(at.Join(below), settings.At(below))
		deleteEmptyAbove(document, at, below)
	}
	return nil
}

// pathIn reads a dotted key. A name in a map takes all the rest, since labels have dots.
func pathIn(t *keys.Type, dotted string) (jsonedit.Path, error) {
	var at jsonedit.Path
	for rest, more := dotted, true; more; {
		if t.Keys == nil && len(at) > 0 && t.Kind == keys.Layer.Kind {
			return at.Name(rest), nil
		}
		var name string
		name, rest, more = strings.Cut(rest, ".")
		key := t.Lookup(name)
		if key == nil {
			return nil, refuse("there is no key %q to unset", dotted).hint("%s", diag.Suggest(name, t.Names()))
		}
		at, t = at.Key(name), key.Type
	}
	return at, nil
}

func textMap(pairs map[string]string) jsonedit.Value {
	var entries []jsonedit.Entry
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		entries = append(entries, jsonedit.Named(name, jsonedit.Text(pairs[name])))
	}
	return jsonedit.OptionalObject(entries...)
}

// text is a field that is left out if it is "".
func text(key, value string) jsonedit.Entry {
	return jsonedit.Field(key, jsonedit.OptionalText(value))
}

// texts is a field that is left out if it is empty.
func texts(key string, values []string) jsonedit.Entry {
	return jsonedit.Field(key, jsonedit.OptionalTexts(values))
}

// object is a field that is left out if it is empty.
func object(key string, fields ...jsonedit.Entry) jsonedit.Entry {
	return jsonedit.Field(key, jsonedit.OptionalObject(fields...))
}

// flag is a field that is left out if it is false.
func flag(key string, on bool) jsonedit.Entry {
	if !on {
		return jsonedit.Field(key, jsonedit.Value{})
	}
	return jsonedit.Field(key, jsonedit.Bool(true))
}

func stillUsed(what string, uses []Use) *Refusal {
	described := make([]string, len(uses))
	for i, use := range uses {
		described[i] = fmt.Sprintf("%s (by %s, in %s)", use.App, use.By, use.File)
	}
	r := refuse("%s is still used by %s: %s", what, diag.Plural(len(uses), "app"), strings.Join(described, ", "))
	r.UsedBy = uses
	return r
}
