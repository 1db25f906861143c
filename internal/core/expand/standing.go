package expand

import (
	"errors"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// Standing says where an Application takes what it runs from.
type Standing struct {
	// Follows says that it runs today's files, unless a rollback holds it.
	Follows bool
	// Locked is the release that the lock gives it, or nil.
	Locked *release.Release
	// Restored says that a rollback gave it that release, and Hotfix that it has pins over it.
	Restored, Hotfix bool
	// Entry is the lock's for the cluster. A new cluster has that of the one from which it takes its release.
	Entry release.Entry
	// Held is why it is printed without automated sync and so gets nothing new, or "".
	Held string
	// DependsOn are the apps that must be healthy on its cluster first. Unstarted says that it is held for them.
	DependsOn []string
	Unstarted bool
}

// The reasons for a hold. They stand in the Application, so they change as seldom as they can.
const (
	heldUnpromoted = "no release has been promoted to this cluster"
	heldOwnFiles   = "this cluster is new and has files or settings of its own, so it waits for a release that has them"
	heldRejected   = "this cluster is new, and the releases of its stage are rejected"
	heldNewItem    = "this item is new, so it waits for a release that has it"
)

// IsNew reports whether it is held since it came to a stage that has a release, which does not suit it.
func (s Standing) IsNew() bool { return s.Held == heldOwnFiles || s.Held == heldRejected }

// LockFile is the path of an app's lock.
func LockFile(app *config.App) string { return path.Join(app.Dir, names.LockFile) }

// ReadLock reads a lock. It returns nil if there is none, or after reporting one that cannot be used.
func ReadLock(tree *repotree.Tree, name string, findings *diag.List) *release.Lock {
	if presence, err := tree.Look(name); presence == repotree.Absent && err == nil {
		return nil
	}
	data, err := tree.Read(name, release.MaxBytes)
	if err == nil {
		data, err = jsondoc.Decode(data)
	}
	switch {
	case errors.Is(err, repotree.ErrTooLarge):
		findings.Add(diag.Limit, diag.AtPath(name), "the lock is larger than 16 MiB").WithHint(release.RestoreHint)
	case err != nil:
		config.ReportUnreadable(name, err, findings)
	default:
		// It may hold inlined values, so no finding shows its lines.
		return release.Parse(&diag.File{Path: name, Text: data, Private: true}, findings)
	}
	return nil
}

// stand decides between today's files and a release. It returns the build that makes the sources, which is b itself
// for today's files, or nil if the placeholders outgrow an Application.
func (b *build) stand(it item) *build {
	s, stage := &b.placement.Standing, b.fleet.StageOf(b.target.Cluster.Name)
	s.Follows = stage == 0 || stage == len(b.fleet.Stages) || b.unfilled.Follow().IsTrue()
	var then *appRun
	switch {
	case b.ignoresLock:
	case b.trying != nil:
		then = b.trying
	case b.scope.Unlocked && !s.Follows:
		then = b.promotedEverywhere()
	case !b.scope.Unlocked:
		then = b.lockedRun(it, stage)
	}
	what := b
	if then != nil {
		what = b.under(then, it)
	}
	if what == b && !b.fill(b.unfilled, b.unfilled.Vars()) || what == nil {
		return nil
	}
	b.holdForDependencies()
	return what
}

// lockedRun finds the cluster's release in the lock, or says why it is held. It is nil for today's files.
func (b *build) lockedRun(it item, stage int) *appRun {
	s, name := &b.placement.Standing, b.target.Cluster.Name
	entry, isLocked := b.lock.Of(name, s.Follows)
	if !isLocked {
		peer, inStage := "", false
		if !b.lock.IsWithout(name) {
			peer, inStage = b.lock.Peer(s.Follows, func(other string, e release.Entry) bool {
				return b.sharesStage(stage, other, e)
			})
		}
		switch entry = b.lockEntry(peer); {
		case !inStage && s.Follows:
			return nil
		case !inStage:
			s.Held = heldUnpromoted
			return nil
		case peer == "":
			s.Held = heldRejected
			return nil
		case b.hasOwn(b.runOf(b.lock.Find(entry.Release)), it, peer):
			s.Held = heldOwnFiles
			return nil
		}
	}
	s.Locked, s.Restored, s.Entry = b.lock.Find(entry.Release), entry.Restored, entry
	return b.runOf(s.Locked)
}

func (a *appRun) lockEntry(cluster string) release.Entry {
	entry, _ := a.lock.Of(cluster, false)
	return entry
}

// sharesStage goes by the stage that the lock recorded for a cluster that the inventory no longer has.
func (a *appRun) sharesStage(stage int, other string, entry release.Entry) bool {
	if a.fleet.HasInventory && a.fleet.Cluster(other) == nil {
		return stage < len(a.fleet.Stages) && a.fleet.Stages[stage].Name == entry.Stage
	}
	return a.fleet.StageOf(other) == stage
}

// held keeps the Application from syncing by itself, and shows the reason in Argo CD. It comes after any patch.
func (b *build) held(spec *argo.Spec) *argo.Spec {
	if b.placement.Held == "" {
		return spec
	}
	reason := new(argo.Info).WithName(jsondoc.NewString("Held")).WithValue(jsondoc.NewString(b.placement.Held))
	return withoutAutomated(spec).WithInfo(jsondoc.NewList(append(spec.Info().Items(), reason)...))
}

// noteStandings tells a person at work of the clusters that do not get what the files say.
func (a *appRun) noteStandings() {
	if !a.scope.Advice {
		return
	}
	those := func(keep func(*Placement) bool) string {
		var clusters []string
		for _, p := range a.outcome.placements {
			if keep(p) {
				clusters = append(clusters, p.Cluster)
			}
		}
		const mostNamed = 5
		return text.Some(slices.Compact(clusters), mostNamed)
	}
	if held := those(func(p *Placement) bool { return p.Held != "" }); held != "" {
		a.findings.Add(diag.Held, a.app.At, "%s is held on %s, so Argo CD deploys nothing new there", a.app.Name, held).
			WithHint("`argocd-fanout rollout %s` takes it there; `argocd-fanout lock` keeps what already runs", a.app.Name)
	}
	if restored := those(func(p *Placement) bool { return p.Follows && p.Restored }); restored != "" {
		a.findings.Add(diag.RolledBack, a.app.At, "%s is rolled back on %s, so its files do not apply there",
			a.app.Name, restored).
			WithHint("mend them; the next `set`, `promote` or `rollout` then lets it follow them again")
	}
	if a.lock != nil && a.lock.WasEdited() {
		a.findings.Add(diag.EditedLock, diag.Pos{File: a.lock.File}, "no command wrote this lock as it stands").
			WithHint("after a merge, take one side's whole lock, and run the other side's command again")
	}
}

// AwaitsPromotion reports whether the object is an Application that today's files reach only through the lock.
func (o *Object) AwaitsPromotion() bool {
	return o.Placement != nil && (o.Placement.Locked != nil || o.Placement.Held != "")
}
