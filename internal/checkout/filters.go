package checkout

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// readTypedFilters lets --app take a folder and --cluster a stage, as the arguments APP and WHERE do.
func (c *Checkout) readTypedFilters() {
	o := &c.Options
	typed := func(name string) bool {
		return slices.ContainsFunc(c.request.Parameters, func(v params.Value) bool { return v.Name == name })
	}
	mayBeFolder := func(app string) bool {
		_, err := fs.Stat(c.Files, path.Join(o.Dir, app))
		return err == nil || strings.Contains(app, "/")
	}
	needsApps := typed("app") && slices.ContainsFunc(o.Apps, mayBeFolder)
	if !needsApps && !typed("cluster") {
		return
	}
	// No app is called ".", so each file is read and none is expanded.
	none := o.Unfiltered()
	none.Apps = []string{"."}
	scope := expand.Scope{AllZones: true, AllowUnmatched: true, Details: true, Files: []string{}}
	index := expand.Run(c.Files, none, scope)
	if needsApps || !index.Fleet.HasInventory && len(index.Fleet.Stages) > 0 {
		scope.Files = nil
		index = expand.Run(c.Files, none, scope)
	}
	selection.AsFilters(o, index)
}

// ExpandSound is Expand for a command that only shows apps, so that one broken file does not hide the others.
// If the filters name apps, errors in those fail the run, and errors in any other give one warning. If they name none,
// the result has the apps without errors, and the caller reports its SetAside.
func (c *Checkout) ExpandSound(ctx context.Context, scope expand.Scope) (*expand.Result, error) {
	if len(c.Options.Apps) > 0 {
		named := func(name, _ string) bool { return config.NameGlobs(c.Options.Apps).Take(name) }
		return c.ExpandFor(ctx, named, c.Options, scope)
	}
	scope.SetAside = expand.AnyApp
	return c.Expand(ctx, scope)
}

// ExpandFor expands the working tree for a command on some apps. Errors in the others' files give one warning.
func (c *Checkout) ExpandFor(
	ctx context.Context, apps expand.AppTest, opts expand.Options, scope expand.Scope,
) (*expand.Result, error) {
	scope.SetAside = selection.Others(apps)
	result, err := c.ExpandFiles(ctx, c.Files, opts, scope)
	if err != nil || len(result.SetAside) == 0 {
		return result, err
	}
	const mostNamed = 5
	var warning diag.List
	warning.Add(diag.BrokenElsewhere, diag.Pos{}, "there are errors in %s", text.Some(result.Broken, mostNamed)).
		WithHint("a root that also reads those applies no change until they are mended; " +
			"`argocd-fanout validate` shows them")
	result.SetAside = nil
	result.AddFindings(warning)
	return result, nil
}
