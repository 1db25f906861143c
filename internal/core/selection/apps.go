// Package selection finds the apps and clusters that a command line names.
// Its functions read a result's Fleet and Apps, so they need expand.Scope.Details, and work on a run that failed.
package selection

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Error says that an argument names nothing, or more than it may.
type Error struct{ Message, Hint string }

func (e *Error) Error() string { return e.Message + "; " + e.Hint }

// IsGlob reports whether an argument is a pattern, and no plain name.
func IsGlob(typed string) bool {
	return strings.ContainsAny(typed, "*?[{") && !strings.Contains(typed, "{{")
}

// Apps finds an app by its name or by its folder from dir, or all those whose names or folders match a glob.
func Apps(result *expand.Result, dir, typed string) ([]*config.App, error) {
	those := func(keep func(*config.App) bool) []*config.App {
		return slices.DeleteFunc(slices.Clone(result.Apps), func(app *config.App) bool { return !keep(app) })
	}
	named := those(func(app *config.App) bool { return app.Name == typed })
	if len(named) == 1 {
		return named, nil
	}
	folders := config.NameGlobs{path.Join(dir, typed), path.Clean(typed)}
	for _, folder := range folders {
		if found := those(func(app *config.App) bool { return app.Dir == folder }); len(found) > 0 && typed != "" {
			return found, nil
		}
	}
	if len(named) > 1 {
		var dirs []string
		for _, app := range named {
			dirs = append(dirs, app.Dir)
		}
		return nil, &Error{fmt.Sprintf("%d apps are named %q", len(named), typed),
			"name its folder: " + strings.Join(dirs, ", ")}
	}
	found := those(func(app *config.App) bool {
		return config.NameGlobs{typed}.Take(app.Name) || strings.Contains(typed, "/") && folders.Take(app.Dir)
	})
	if len(found) > 0 {
		return found, nil
	}
	hint := diag.Suggest(typed, AppNames(result))
	if len(result.Repos) < len(result.Fleet.Repos) {
		hint += "; for an app of a listed repo, run this in that repo's checkout, with --fleet-repo"
	}
	return nil, &Error{fmt.Sprintf("there is no app %q under %q", typed, cmp.Or(dir, ".")), hint}
}

// AppNames lists the apps.
func AppNames(result *expand.Result) []string {
	var names []string
	for _, app := range result.Apps {
		names = append(names, app.Name)
	}
	return names
}

// MayName takes at least the app files that Apps could find for an argument, before the others are known.
func MayName(dir, typed string) expand.AppTest {
	folders := config.NameGlobs{path.Join(dir, typed), path.Clean(typed)}
	return func(name, file string) bool {
		folder := path.Dir(file)
		return name == typed || config.NameGlobs{typed}.Take(name) || slices.Contains(folders, folder) ||
			strings.Contains(typed, "/") && folders.Take(folder)
	}
}

// Others takes the app files that a test does not.
func Others(test expand.AppTest) expand.AppTest {
	return func(name, file string) bool { return !test(name, file) }
}
