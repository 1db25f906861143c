// Package extract moves an app file's inline Helm values into values files, and names its images under "images".
// It keeps only a change that is shown to render the same workloads.
package extract

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare/rendered"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Result is what became of the apps that have something to extract.
type Result struct {
	// Lines has one for each app that is changed.
	Lines []string
	// Left has a finding for each app that stays as it is.
	Left diag.List
}

// Summary is the outcome in a line.
func (r *Result) Summary() string {
	if len(r.Lines)+len(r.Left) == 0 {
		return "nothing to extract"
	}
	return fmt.Sprintf("%d of %s extracted, with equal workloads", len(r.Lines),
		diag.Plural(len(r.Lines)+len(r.Left), "app"))
}

// Run extracts from the app files in and below the checkout's starting folder, and writes the result.
func Run(ctx context.Context, repo *checkout.Checkout) (*Result, error) {
	session, err := repo.Session(ctx, repo.Fetching())
	if err != nil {
		return nil, err
	}
	defer session.Close()
	e := &extraction{ctx: ctx, dir: repo.Start, session: session, config: repo.ConfigRepo(ctx)}
	e.renderer = session.Renderer(e.config)
	_, err = edit.Run(ctx, repo, e, false)
	return &e.Result, err
}

// extraction is the edit.
type extraction struct {
	Result
	ctx      context.Context
	dir      string
	session  *workload.Session
	config   workload.ConfigRepo
	renderer *workload.Renderer
}

// app is the extraction from one file.
type app struct {
	*extraction
	*edit.AppFile
	before  *expand.Result
	layers  []*layer
	tokens  tokens
	holders []holder
	// stays picks the values that must stay inline.
	stays *jsondoc.Node
}

// draft is an app file as it would be, with its new values files.
type draft struct {
	*jsonedit.Document
	files []edit.File
}

// remove deletes a key of a layer, with the objects that held nothing else.
func (d *draft) remove(l *layer, keys ...string) {
	d.Delete(l.path.Key(keys...))
	for n := len(keys) - 1; n > 0 && !l.isBase(); n-- { // in the base layer, an empty one may name the tool
		d.DeleteIfEmpty(l.path.Key(keys[:n]...))
	}
}

func (e *extraction) Apply(s *edit.Session) error {
	e.Result = Result{}
	return s.EachApp(edit.Subject{App: "*"}, func(file *edit.AppFile) error {
		a := &app{extraction: e, AppFile: file, layers: layersOf(file)}
		if !repotree.Within(file.App.Dir, e.dir) || !slices.ContainsFunc(a.layers, (*layer).hasSettings) {
			return nil
		}
		if err := a.extract(); e.ctx.Err() != nil {
			return e.ctx.Err()
		} else if err != nil {
			e.Left.Add(diag.NotExtracted, file.App.At, "%s is left as it is: %s", file.App.Name, diag.OneLine(err)).
				WithHint("mend that and run it again, or move the values by hand and check with diff --workloads")
		}
		return nil
	})
}

// hasSettings reports whether the layer holds anything that may be extracted.
func (l *layer) hasSettings() bool {
	return slices.ContainsFunc(append(l.own.Sources().Items(), l.own.Source()), func(source *argo.Source) bool {
		helm := source.Helm()
		isImage := func(p *argo.HelmParameter) bool {
			name := strings.ToLower(p.Name().Str())
			return strings.HasSuffix(name, "tag") || strings.Contains(name, "image")
		}
		return helm.Values().Str() != "" || helm.ValuesObject().Len()+source.Kustomize().Images().Len() > 0 ||
			slices.ContainsFunc(helm.Parameters().Items(), isImage)
	})
}

func (a *app) version() argo.Version { return a.AllApplications(a.before)[0].ArgoCD.Version }

func (a *app) extract() error {
	if err := a.read(); err != nil {
		return err
	}
	named := a.findImages(a.ctx)
	err := a.try(named)
	if err != nil && len(named) > 0 { // the values may move all the same
		lines := len(a.Lines)
		if again := a.try(nil); again != nil || len(a.Lines) > lines {
			return again
		}
	}
	return err
}

func (a *app) read() error {
	a.before = a.expand(a.Repo.FS, true)
	isShared := func(other *config.App) bool {
		target, _ := a.Tree.Target(other.File) // it has been read
		return (other.File == a.App.File) != (target == a.App.File)
	}
	switch {
	case len(a.AllApplications(a.before)) == 0:
		return errors.New("it runs nowhere, so there is nothing to compare")
	case slices.ContainsFunc(a.Before.Apps, isShared):
		return errors.New("its file is shared through a symlink")
	case slices.ContainsFunc(a.layers, func(l *layer) bool { return l.own.Sources() != nil }):
		return errors.New(`it has "sources", which take no values files from its folder`)
	}
	if err := checkSelectors(a.layers); err != nil {
		return err
	}
	return a.readValues()
}

// try makes the change with some images, if it is proven.
func (a *app) try(named []*image) error {
	original, err := a.ReadFile(a.App.File)
	if err != nil {
		return err
	}
	d := &draft{}
	if d.Document, err = jsonedit.Parse(original); err != nil {
		return err
	}
	var inValues *jsondoc.Node
	var made []string
	for _, i := range named {
		inValues, made = union(inValues, i.inValues), append(made, "images."+i.name)
	}
	if err := a.moveValues(d, inValues); err != nil {
		return err
	}
	a.nameImages(d, named)
	content, err := d.Bytes()
	if err != nil || slices.Equal(content, original) {
		return err
	}
	if err := a.prove(append(d.files, edit.File{Path: a.App.File, New: content})); err != nil {
		return err
	}
	for _, file := range d.files {
		if made = append(made, path.Base(file.Path)); err == nil {
			err = a.WriteFile(file.Path, file.New)
		}
	}
	*a.Document = *d.Document
	a.Lines = append(a.Lines, fmt.Sprintf("extracted from %s: %s", a.App.File, text.Some(made, maxNamed)))
	return err
}

const maxNamed = 6

// expand gives the app's Applications. A locked cluster reads today's files only if unlocked.
func (a *app) expand(files fs.FS, unlocked bool) *expand.Result {
	scope := expand.Scope{AllZones: true, Details: true, Files: []string{a.App.File}, Unlocked: unlocked}
	return expand.Run(files, a.View, scope)
}

// prove renders each Application with and without the files: as it is now, and as it will be once promoted.
func (a *app) prove(files []edit.File) error {
	head := a.config
	head.Files = a.With(files)
	if err := a.proveEqual(a.before, a.expand(head.Files, true), head); err != nil {
		return err
	}
	before := a.expand(a.Repo.FS, false)
	if !slices.ContainsFunc(before.Placements, func(p *expand.Placement) bool { return p.Locked != nil }) {
		return nil
	}
	after := a.expand(head.Files, false)
	hotfixes := func(result *expand.Result) int {
		return len(edit.Only(result.Placements, func(p *expand.Placement) bool { return p.Hotfix }))
	}
	if hotfixes(after) > hotfixes(before) {
		return errors.New("a tag in the entry of a locked cluster would be a hotfix")
	}
	return a.proveEqual(before, after, head)
}

func (a *app) proveEqual(before, after *expand.Result, head workload.ConfigRepo) error {
	if after.Failed() {
		return firstError(after.Findings)
	}
	report := compare.Compare(before, after, a.View.Revision)
	comparison := rendered.New(report, a.session, a.Repo.FS, head, func(*expand.Object) bool { return true })
	if err := comparison.AddWorkloads(a.ctx, runtime.GOMAXPROCS(0), func(int, int) {}); err != nil {
		return err
	}
	for _, change := range report.Changes() {
		switch w := change.Workloads; {
		case change.Action != compare.Changed:
			return fmt.Errorf("%s would be %s", change.Name, change.Action)
		case w != nil && w.BaseError != "":
			return fmt.Errorf("%s cannot be rendered: %s", change.Name, w.BaseError)
		case len(w.Problems()) > 0:
			return fmt.Errorf("%s: %s", change.Name, w.Problems()[0])
		case w != nil && len(w.Resources) > 0:
			return fmt.Errorf("%s of %s would differ", w.Resources[0].Title(), change.Name)
		}
	}
	return firstError(comparison.Findings())
}

func firstError(findings diag.List) error {
	for _, f := range findings {
		if f.Code.Severity == diag.Error {
			return errors.New(f.Message)
		}
	}
	return nil
}
