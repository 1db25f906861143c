package expand

import (
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Freezable is the placement as a freeze sees it.
func (p *Placement) Freezable() config.Freezable {
	return config.Freezable{Team: p.Team, App: p.App, File: p.File, Name: p.ApplicationName}
}

// FreezeAt returns the freeze that holds an Application on the cluster named for it or at its destination, or nil.
func FreezeAt(fleet *config.Fleet, a config.Freezable, named *config.Cluster, at *argo.Destination) *config.Freeze {
	if len(fleet.Freezes) == 0 {
		return nil
	}
	for _, cluster := range append(fleet.ClustersAt(at, named), named) {
		if freeze := fleet.FreezeOn(a, cluster); freeze != nil {
			return freeze
		}
	}
	return nil
}

// frozen pauses the Application if a freeze holds it. It comes after any patch.
func (b *build) frozen(spec *argo.Spec) *argo.Spec {
	subject := b.placement.Freezable()
	if b.listed != nil {
		subject.File = config.InRepo(b.opts.RepoURL, subject.File)
	}
	return b.placement.under(FreezeAt(b.fleet, subject, b.target.Cluster, spec.Destination()), spec)
}

// Cascades reports whether the Application takes its workloads with it. A frozen one does not, or anybody could
// delete them by removing it.
func (p *Placement) Cascades() bool { return p.OnRemove != "keep" && p.Frozen == "" }

// SparedByFreeze reports whether only a freeze keeps it from that.
func (p *Placement) SparedByFreeze() bool { return p.OnRemove != "keep" && p.Frozen != "" }

// under applies a freeze, if there is one.
func (p *Placement) under(freeze *config.Freeze, spec *argo.Spec) *argo.Spec {
	if freeze == nil {
		return spec
	}
	p.Frozen, p.Paused = freeze.Reason.Str(), true
	return Frozen(spec, freeze)
}

// Frozen is a spec as a freeze leaves it, with the reason for Argo CD to show. It may be frozen already.
func Frozen(spec *argo.Spec, freeze *config.Freeze) *argo.Spec {
	const title = "Frozen"
	reason := new(argo.Info).WithName(jsondoc.NewString(title)).WithValue(freeze.Reason)
	others := slices.DeleteFunc(spec.Info().Items(), func(i *argo.Info) bool { return i.Name().Str() == title })
	return withoutAutomated(spec).WithInfo(jsondoc.NewList(append(others, reason)...))
}

func withoutAutomated(spec *argo.Spec) *argo.Spec {
	policy := spec.SyncPolicy()
	return spec.WithSyncPolicy(policy.Of(nonEmpty(policy.WithAutomated(nil).Node())))
}

func (r *run) checkFreezes() {
	for i := range r.fleet.Freezes {
		freeze := &r.fleet.Freezes[i]
		for folder, name := range freeze.Folders.All() {
			r.checkFrozenAppStays(freeze, folder, name)
		}
		for _, e := range freeze.Except {
			if e.AnyTeamsApp && r.scope.Advice && r.listed == nil {
				r.findings.Add(diag.Ignored, e.Match.Text.At,
					"this exception names no team, so it lets only %s-CLUSTER through, whichever team has that",
					e.Apps[0]).WithHint(`add "team"`)
			}
		}
	}
}

// checkFrozenAppStays refuses files that have a frozen app under neither its folder nor its name. It may have been
// renamed, and nothing would tell it from a new app.
func (r *run) checkFrozenAppStays(freeze *config.Freeze, folder string, name *jsondoc.Node) {
	dir, scanned := r.scans(folder)
	file := path.Join(dir, names.AppFile)
	if !scanned ||
		slices.ContainsFunc(r.named, func(o *outcome) bool { return o.file == file || o.name == name.Text }) {
		return
	}
	subject := config.Freezable{App: name.Text, File: folder}
	if team := r.fleet.Owner(&config.App{File: file}, new(diag.List)); team != nil {
		subject.Team = team.Name
	}
	holds := func(c *config.Cluster) bool { return r.filter.takesCluster(c) && freeze.Holds(subject, c) }
	if r.fleet.HasInventory && !slices.ContainsFunc(r.fleet.Clusters, holds) {
		return
	}
	findings := &r.findings
	if r.maySetAside(name.Text, file) {
		findings, r.result.Broken = &r.result.SetAside, append(r.result.Broken, file)
	}
	findings.Add(diag.Refused, diag.AtPath(file),
		"the frozen app %q is gone from here, and no other has its name", name.Text).
		Citing(name.At, "the freeze").
		WithHint(`if it has moved, keep "name": %q; else lift its freeze first`, name.Text)
}

// scans reports whether the run has read all app files in a folder, which may name its repo.
func (r *run) scans(folder string) (dir string, scanned bool) {
	dir, scanned = folder, !strings.Contains(folder, ":")
	if r.listed != nil {
		dir, scanned = strings.CutPrefix(folder+"//", r.opts.RepoURL+"//")
		dir = path.Clean(dir)
	}
	return dir, scanned && r.scope.Files == nil && r.filter.kinds[KindApplications] &&
		repotree.Within(dir, r.opts.Dir) && r.coversFolder(dir)
}

// reportIdleFreezes keeps a freeze with a misspelt app from passing for one that holds.
func (r *run) reportIdleFreezes() {
	placements := slices.Clip(r.result.Placements)
	for _, repo := range r.result.Repos {
		placements = append(placements, repo.run.result.Placements...)
	}
	for _, freeze := range r.fleet.Freezes {
		for _, glob := range freeze.Apps {
			named := func(p *Placement) bool { return config.NameGlobs{glob}.Take(freeze.NameOf(p.App, p.File)) }
			if !freeze.Match.Optional && !slices.ContainsFunc(placements, named) {
				r.findings.Add(diag.Ignored, freeze.Match.Text.At, "this freeze names %q, and no such app runs", glob).
					WithHint(`correct it, or add "optional": true if it may hold nothing`)
			}
		}
	}
}
