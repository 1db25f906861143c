// Package history lists the releases that an app has had.
package history

import (
	"context"
	"fmt"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/history"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/selection"
)

// Request is the arguments of the command.
type Request struct {
	App      string
	Clusters []string
	Selector string
	Limit    uint
}

// Run reads the releases of one app. Errors in other apps' files do not matter to it.
func Run(ctx context.Context, c *checkout.Checkout, request Request) (*history.Log, error) {
	ctx, stopGit := context.WithCancel(ctx)
	defer stopGit()
	now, err := expand.RunContext(ctx, c.Files, c.Options.Unfiltered(), expand.Scope{AllZones: true, OnlyEnabled: true,
		DetailsOf: selection.MayName(c.Options.Dir, request.App)})
	if err != nil {
		return nil, err
	}
	apps, err := selection.Apps(now, c.Options.Dir, request.App)
	switch {
	case err != nil && now.Failed():
		return nil, fmt.Errorf("%w (some files have errors, which `argocd-fanout validate` shows)", err)
	case err != nil:
		return nil, err
	case len(apps) > 1:
		return nil, diag.Usagef("%q matches %d apps, and history takes one", request.App, len(apps))
	}
	query := history.Query{File: apps[0].File, Fleet: now.Fleet, Limit: int(min(request.Limit, 1<<30))}
	// A cluster that the inventory no longer has may still have a past.
	var unknown []string
	typed := slices.DeleteFunc(slices.Clone(request.Clusters), func(name string) bool {
		if selection.IsGlob(name) || slices.Contains(selection.WhereNames(now), name) {
			return false
		}
		unknown = append(unknown, name)
		return true
	})
	groups, err := selection.Where(now, typed, request.Selector)
	if err != nil {
		return nil, err
	}
	query.Clusters = slices.Clone(unknown)
	for _, group := range groups {
		for _, cluster := range group.Clusters {
			query.Clusters = append(query.Clusters, cluster.Name)
		}
	}
	reader := releases.NewReader(ctx, c)
	log, err := history.Read(reader, query)
	if err != nil {
		return nil, err
	}
	for _, name := range unknown {
		if !slices.ContainsFunc(log.Releases, func(e *history.Entry) bool { return e.Cluster == name }) {
			return nil, fmt.Errorf("%s has never run on %q; %s", apps[0].Name, name,
				diag.Suggest(name, selection.WhereNames(now)))
		}
	}
	files, err := reader.WorkingTree()
	if err != nil {
		return nil, err
	}
	var rejections []release.Rejection
	if today := reader.App(files, now.Fleet, query.File); today != nil {
		rejections = today.Rejections(today.Lock)
	}
	log.Identify(rejections)
	for _, entry := range log.Releases {
		if entry.Images == nil {
			entry.Images = map[string]string{}
		}
	}
	log.Releases, log.Broken = append([]*history.Entry{}, log.Releases...), append([]string{}, log.Broken...) // JSON gets no null
	return log, nil
}
