package commands

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

const releaseFleet = `{
	"clusters": {"dev": {}, "qa": {}, "prod-eu": {"labels": {"env": "prod"}}, "prod-us": {"labels": {"env": "prod"}}},
	"defaults": {"follow": true},
	"stages": [{"name": "1", "match": "name=dev"}, {"name": "2", "match": "name=qa"}, {"name": "3", "match": "env=prod"}]}`

func (d dice) releaseLayer(members ...string) string {
	tag := fmt.Sprintf(d.one(`"images": {"a": %q}`, `"images": {"a": {"tag": %q}}`), d.version())
	pins := d.some(tag, `"chartRevision": "`+d.one("v1", "v2")+`"`, `"valuesRevision": "`+d.one("main", "same", "other", "v1")+`"`)
	return d.object(append(members, pins...)...)
}

// releaseApp is a chart from a repository, or the chart or the kustomization in the app's folder.
func (d dice) releaseApp() string {
	var entries []string
	for _, cluster := range someClusters {
		entries = append(entries, fmt.Sprintf("%q: %s", cluster, d.releaseLayer(`"enabled": true`)))
	}
	selectors := d.some(d.releaseLayer(`"match": "stage=3"`), d.releaseLayer(`"match": "name!=prod-us"`))
	return d.object(
		`"source": `+d.one(`{"repoURL": "https://charts.example.com", "chart": "c", "targetRevision": "v1"}`,
			`{"path": "charts/helm"}`, `{"path": "charts/kustomize"}`),
		`"images": {"a": `+d.one(`"1.0.0"`, `{"repository": "r.io/a"}`, `{"repository": "r.io/a", "tag": "1.0.0"}`)+`}`,
		`"selectors": [`+strings.Join(selectors, ", ")+`]`, `"clusters": `+d.object(entries...))
}

// releaseRepo has an app for each seed, the tags v1 and v2, a branch with the same files and a branch with others.
func releaseRepo(t *testing.T, seeds uint64) *gittest.Repo {
	repo := gittest.New(t)
	shared := func(content string) map[string]string {
		files := map[string]string{"charts/kustomize/kustomization.yaml": "# " + content, "charts/helm/Chart.yaml": "# " + content}
		for seed := range seeds {
			files[fmt.Sprintf("app%d/values.yaml", seed)] = "from: " + content
		}
		return files
	}
	repo.Git("tag", "v1", repo.Commit(shared("v1")))
	repo.Git("branch", "other", repo.Commit(shared("other")))
	repo.Git("branch", "same", repo.Commit(shared("main")))
	repo.Git("tag", "v2")
	apps := map[string]string{".argocd-fleet.json": releaseFleet}
	for seed := range seeds {
		apps[fmt.Sprintf("app%d/.argocd.json", seed)] = dice{rand.New(rand.NewPCG(seed, 2))}.releaseApp()
	}
	repo.Commit(apps)
	return repo
}

// workingTree is one app's uncommitted edits over the repo.
type workingTree struct {
	t    *testing.T
	repo edit.Input
	app  string
}

// do reports whether the edit changed a file. It is false for a refusal that the user can foresee.
func (w *workingTree) do(e edit.Edit) bool {
	w.t.Helper()
	outcome, err := edit.Plan(w.repo, e)
	if refusal, is := errors.AsType[*edit.Refusal](err); is && (refusal.Cause == edit.Unmerged || strings.Contains(refusal.Message, "differ in their chart")) {
		return false
	} else if err != nil {
		w.t.Fatalf("%s: %+v: %v", w.app, e, err)
	}
	for _, file := range outcome.Files {
		edited := treefs.Overlay(w.repo.FS, map[string][]byte{file.Path: file.New})
		w.repo.FS, w.repo.Releases.WorkingTree = edited, func() (*repofs.FS, error) { return edited, nil }
	}
	return len(outcome.Files) > 0
}

func (w *workingTree) render() *expand.Result {
	return expand.Run(w.repo.FS, w.repo.Options, expand.Scope{})
}

func sameObjects(a, b *expand.Result) bool {
	return slices.EqualFunc(a.Objects, b.Objects, func(a, b expand.Object) bool { return string(a.JSON) == string(b.JSON) })
}

func TestReleaseProperties(t *testing.T) {
	const seeds = 40
	c, err := checkout.Open(t.Context(), checkout.Request{Dir: releaseRepo(t, seeds).Dir, RepoURL: testOptions.RepoURL})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	property := func(name string, try func(*workingTree, dice) (didSomething bool)) {
		t.Run(name, func(t *testing.T) {
			count := 0
			for seed := range uint64(seeds) {
				w := &workingTree{t, edit.Input{FS: c.Files, Options: c.Options, Releases: releases.NewReader(t.Context(), c)},
					fmt.Sprint("app", seed)}
				if w.repo.Options.Dir = w.app; try(w, dice{rand.New(rand.NewPCG(seed, 3))}) {
					count++
				}
			}
			if count < seeds/3 {
				t.Errorf("only %d of %d seeds changed a file", count, seeds)
			}
		})
	}

	property("promote is idempotent, and brings no new branch", func(w *workingTree, d dice) bool {
		promote := promotion.Promote{Subject: edit.Subject{App: w.app, Force: true}, From: "dev", To: []string{d.one("qa", "3", "prod-*")},
			Only: d.some(promotion.OnlyChart, promotion.OnlyValues, promotion.OnlyImages), Pin: d.IntN(2) == 0}
		before := w.render()
		changed := w.do(promote)
		for i, p := range w.render().Placements {
			for _, side := range []edit.Setting{edit.ChartRevision, edit.ValuesRevision} {
				if name := side.Of(p.Release()); name != "" && c.Revisions().IsBranch(name) && name != side.Of(before.Placements[i].Release()) {
					w.t.Errorf("%s: %+v makes %s follow %s", w.app, promote, p.Cluster, name)
				}
			}
		}
		if w.do(promote) {
			w.t.Errorf("%s: %+v changes a file again", w.app, promote)
		}
		return changed
	})

	property("tidy changes no Application, and leaves nothing empty", func(w *workingTree, d dice) bool {
		subject := edit.Subject{App: w.app, Force: true}
		w.do(promotion.Promote{Subject: subject, From: "dev", To: []string{"2", "3"}, Follow: true, Only: d.some(promotion.OnlyChart, promotion.OnlyImages)})
		before := w.render()
		changed := w.do(promotion.Promote{Subject: subject, Tidy: true})
		if !sameObjects(before, w.render()) || w.do(promotion.Promote{Subject: subject, Tidy: true}) {
			w.t.Errorf("%s: tidy changed an Application, or was not finished", w.app)
		}
		for _, selector := range expand.Run(w.repo.FS, w.repo.Options, expand.Scope{Details: true}).Apps[0].Selectors {
			if changed && selector.Layer.Node().Len() == 0 && !strings.Contains(string(selector.Match.Text.At.File.Text), "remark") {
				w.t.Errorf("%s: an empty selector is left at %s", w.app, selector.Match.Text.At)
			}
		}
		return changed
	})
}
