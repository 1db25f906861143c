// Package plain keeps a folder of manifests from which any Argo CD reads the fleet, with no plugin.
// A missing file is a deletion, so a file goes only if the run has seen that nothing gives it any more.
package plain

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Request says what a folder is to hold.
type Request struct {
	Folder Folder
	// Files are those of the config repo.
	Files fs.FS
	// Options win over those that the folder was written with, where they are set.
	Options expand.Options
	// First stand in for the latter while the folder is new.
	First expand.Options
	// ListedRepos reads the repos that the fleet lists. Without it, their files stay.
	ListedRepos bool
	// KeepBroken passes over the apps that cannot be rendered, whose files then stay. An incident cannot wait.
	KeepBroken bool
}

// Plan is what it takes to bring a folder up to date.
type Plan struct {
	// Changes are sorted by path. There are none if the plan failed.
	Changes []Change
	// Unchanged counts the other files.
	Unchanged int
	// Failed says that Findings stop the run. Faults do not: each concerns apps whose files stay as they are.
	Failed           bool
	Findings, Faults diag.List
	Notes            []string
	// Skipped are the Applications whose values could not be inlined.
	Skipped []expand.Object
	// Rendered is the folder that the fleet file names, or "".
	Rendered string

	folder Folder
}

// Change is one file's content before and after, with its path from the folder. Either may be nil.
type Change struct {
	Path     string
	Old, New []byte
}

// renewal is the making of one plan.
type renewal struct {
	Request
	plan   *Plan
	result *expand.Result
	// present and wanted are the folder's files, by path.
	present, wanted map[string]*file
	reach           reach
}

// Make compares a folder with what the files give, and writes nothing.
func Make(ctx context.Context, c *checkout.Checkout, request Request) (*Plan, error) {
	r := &renewal{Request: request, plan: &Plan{folder: request.Folder}, wanted: map[string]*file{}}
	var err error
	if r.present, err = r.Folder.read(); err != nil {
		return nil, err
	}
	settings, err := r.settle(c)
	if err != nil {
		return nil, err
	}
	if err := r.expand(ctx, c); err != nil {
		return nil, err
	}
	if r.plan.Failed {
		return r.plan, nil
	}
	objects, err := r.withoutPlugin(ctx, c)
	if err != nil || r.plan.Failed {
		return r.plan, err
	}
	if err := r.want(objects); err != nil {
		return nil, err
	}
	if err := r.keepOthers(); err != nil {
		return nil, err
	}
	r.wanted[settings.path] = settings
	r.compare()
	return r.plan, ctx.Err()
}

func (r *renewal) expand(ctx context.Context, c *checkout.Checkout) (err error) {
	// Under a filter, an app that is disabled everywhere is the evidence that its files may go.
	scope := expand.Scope{AllZones: true, OnlyEnabled: !r.reach.filtered}
	if r.ListedRepos {
		scope.ReadRepos = c.ListedRepos(ctx)
	}
	options := r.Options
	options.AllowEmpty = options.AllowEmpty || r.KeepBroken && !r.holdsOwnApps()
	if r.result, err = expand.RunContext(ctx, r.Files, options, scope); err != nil {
		return err
	}
	if r.KeepBroken && r.result.Failed() {
		scope.OnlyEnabled, scope.SetAside = false, expand.AnyApp
		if r.result, err = expand.RunContext(ctx, r.Files, options, scope); err != nil {
			return err
		}
		r.plan.Faults, r.reach.partial = r.result.SetAside, true
	}
	r.result.AddFindings(slices.DeleteFunc(slices.Clone(c.Findings), func(f *diag.Finding) bool {
		return f.Code == diag.NoOrigin // the folder knows the URL
	}))
	r.plan.Findings, r.plan.Failed, r.plan.Rendered = r.result.Findings, r.result.Failed(), r.result.Fleet.Rendered
	r.plan.Faults = append(r.plan.Faults, r.result.RepoFaults...)
	r.reach.note(r.result, r.Options)
	return nil
}

func (r *renewal) holdsOwnApps() bool {
	for _, f := range r.present {
		if f.App != "" && f.Repo == "" {
			return true
		}
	}
	return false
}

// withoutPlugin gives the objects to write. One that cannot do without the plugin stops the repo that it comes from.
func (r *renewal) withoutPlugin(ctx context.Context, c *checkout.Checkout) ([]expand.Object, error) {
	objects := slices.DeleteFunc(r.result.Objects, func(o expand.Object) bool { return o.Kind == "ApplicationSet" })
	faults, err := inlineAll(ctx, c, r.Files, r.Options, objects)
	if err != nil {
		return nil, err
	}
	skipped := map[*expand.Placement]bool{}
	for _, i := range slices.Sorted(maps.Keys(faults)) {
		o, findings := objects[i], &r.plan.Faults
		switch {
		case o.Repo() != nil:
			r.reach.repos[o.Repo().ID()] = false
		case r.KeepBroken:
			skipped[o.Placement], r.reach.skipped[o.Placement.File] = true, true
			r.plan.Skipped = append(r.plan.Skipped, o)
		default:
			findings, r.plan.Failed = &r.plan.Findings, true
		}
		findings.Add(diag.BadValues, o.At, "%s needs its values inlined: %s", o.Name, diag.OneLine(faults[i])).
			WithHint("push that revision and check your access to it, or keep the chart and the values at one revision")
	}
	return slices.DeleteFunc(objects, func(o expand.Object) bool {
		return skipped[o.Placement] || o.Repo() != nil && !r.reach.repos[o.Repo().ID()]
	}), nil
}

// want encodes the objects. Of two repos that ask for one name, the one that has it keeps it, as in Argo CD.
func (r *renewal) want(objects []expand.Object) error {
	files, errs := make([][]*file, len(objects)), make([]error, len(objects))
	parallel.Each(len(objects), func(i int) { files[i], errs[i] = r.Folder.filesOf(objects[i]) })
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	holders, chosen := map[string]*file{}, map[string]*file{}
	for _, f := range r.present {
		holders[f.identity()] = f
	}
	for i := range files {
		for _, f := range files[i] {
			id := f.identity()
			holder, rival := holders[id], chosen[id]
			switch {
			case holder != nil && holder.Repo != f.Repo && !r.reach.releases(holder):
				r.plan.Faults.Add(diag.DuplicateName, objects[i].At, "%s has an Application named %q already",
					cmp.Or(holder.Repo, "the fleet's repo"), objects[i].Name).
					WithHint(`set another "name", or remove it there and render that repo too`)
			case rival == nil, holder != nil && holder.Repo == f.Repo, holder == nil && f.Repo == "":
				chosen[id] = f
			}
		}
	}
	for _, f := range chosen {
		r.wanted[f.path] = f
	}
	return nil
}

// keepOthers adds the files of which the run cannot tell that they are to go. A freeze reaches them all the same.
func (r *renewal) keepOthers() error {
	replaced, unlisted := map[string]bool{}, map[string]bool{}
	for _, f := range r.wanted {
		replaced[f.identity()] = true
	}
	for _, f := range r.present {
		if f.isDraft() || replaced[f.identity()] || r.reach.covers(f) {
			continue
		}
		if r.wanted[f.path] = f; r.reach.filtered || f.App == "" {
			continue
		}
		frozen, err := f.frozen(r.result.Fleet)
		if err != nil {
			return fmt.Errorf("cannot freeze %s: %w", path.Join(r.Folder.Name, f.path), err)
		}
		if r.wanted[f.path] = frozen; r.reach.isUnlisted(f) {
			unlisted[f.Repo] = true
		}
	}
	for _, repo := range slices.Sorted(maps.Keys(unlisted)) {
		r.plan.Notes = append(r.plan.Notes, fmt.Sprintf(
			"%s is no longer listed, and its Applications stay as they are; "+
				"to remove them, delete the files in %s that name it", repo, r.Folder.Name))
	}
	return nil
}

func (r *renewal) compare() {
	changes := &r.plan.Changes
	for name, f := range r.wanted {
		switch old := r.present[name]; {
		case old == nil:
			*changes = append(*changes, Change{Path: name, New: f.content})
		case bytes.Equal(old.content, f.content):
			r.plan.Unchanged++
		default:
			*changes = append(*changes, Change{name, old.stored, f.content})
		}
	}
	for name, old := range r.present {
		if r.wanted[name] == nil {
			*changes = append(*changes, Change{Path: name, Old: old.stored})
		}
	}
	slices.SortFunc(*changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
}

// ErrNoURL keeps a stand-in for the config repo's URL out of files that Argo CD will apply.
var ErrNoURL = errors.New("the config repo's URL is not known; add a remote named origin, or pass --repo-url")
