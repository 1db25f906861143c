package fleetedit

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/compare"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// likeness is the making of one cluster like another, its model.
type likeness struct {
	*edit.Session
	name  string
	model *config.Cluster
}

func (e AddCluster) applyLike(s *edit.Session, fleet *config.Fleet, document *jsonedit.Document) error {
	l := likeness{s, e.Name, fleet.Cluster(e.Like)}
	switch {
	case s.Before.Failed():
		return s.BrokenBefore()
	case l.model == nil:
		return edit.Refuse("the inventory has no cluster %q", e.Like).
			WithHint("%s", diag.Suggest(e.Like, fleet.ClusterNames()))
	case e.Like == e.Name:
		return edit.Refuse("%s is like itself already", e.Name).WithHint("name the new cluster first, then --like")
	}
	s.FleetChange = edit.Adds
	l.copyInventory(fleet, document, e)
	if err := e.applyTo(e.Name, fleet, document); err != nil {
		return err
	}
	for _, app := range s.Before.Apps {
		if err := l.copyEntry(app); err != nil {
			return err
		}
	}
	s.Checks = append(s.Checks, l.noteDifferences)
	if err := l.copyValuesFiles(); err != nil {
		return err
	}
	return l.copyReleases()
}

func (l likeness) notCopied(format string, args ...any) { l.Note("not copied: "+format, args...) }

// copyInventory leaves what the cluster has already, and what says where the model is.
func (l likeness) copyInventory(fleet *config.Fleet, document *jsonedit.Document, given AddCluster) {
	from, to := edit.EntryPath(l.model.Name), edit.EntryPath(l.name)
	document.Set(to, jsonedit.Object())
	written := document.Value().At(from)
	own, models := factsOf(fleet.ClusterNamed(l.name, diag.Pos{})), factsOf(l.model)
	for _, key := range slices.Sorted(maps.Keys(models)) {
		group, name, _ := strings.Cut(key, ".")
		_, isGiven := map[string]map[string]string{"labels": given.Labels, "vars": given.Vars}[group][name]
		switch value, has := own[key]; {
		case isGiven:
		case has && value != models[key]:
			l.notCopied("%s, since %s has its own", key, l.name)
		case has:
		case group == "vars" && slices.Contains(l.model.Synced, key):
			l.notCopied("%s, which Argo CD gives for each cluster; `argocd-fanout cluster sync` or --var sets it", key)
		default:
			document.Set(to.Key(group).Name(name), written.At(jsonedit.Key(group).Name(name)))
		}
	}
	isNew := fleet.Cluster(l.name) == nil
	for _, key := range []string{"zone", "kubeVersion", "apiVersions"} {
		if !document.Has(to.Key(key)) && (isNew || key != "zone") {
			document.Set(to.Key(key), written.At(jsonedit.Key(key)))
		}
	}
	l.Checks = append(l.Checks, func(*expand.Result, *compare.Report) error {
		for _, key := range []string{"destination", "credentials"} {
			if document.Has(from.Key(key)) && !document.Has(to.Key(key)) {
				l.notCopied("the %s of %s", key, l.model.Name)
			}
		}
		return nil
	})
}

func (l likeness) copyEntry(app *config.App) error {
	if app.Entry(l.model.Name) == nil {
		return nil
	}
	a, err := l.EditApp(app)
	if err != nil {
		return err
	}
	written, to := a.Document.Value(), edit.EntryPath(l.name)
	if entry := written.At(edit.EntryPath(l.model.Name)); !a.Document.HasKey(to) {
		a.Document.Set(to, entry)
	} else if !bytes.Equal(jsonedit.Format(entry), jsonedit.Format(written.At(to))) {
		l.notCopied("the entry in %s, since %s has its own", app.File, l.name)
	}
	return nil
}

// copyValuesFiles copies each of the model's files to every path that has the other name in it, and then keeps only
// the copies that an Application reads.
func (l likeness) copyValuesFiles() error {
	copies := map[string]bool{}
	for _, file := range valuesFilesOf(l.expandUnlocked(l.Repo.FS, l.model.Name)) {
		for _, renamed := range renamings(file, l.model.Name, l.name) {
			content, err := fs.ReadFile(l.Repo.FS, file)
			if err != nil {
				return edit.Refuse("cannot copy %s: %v", file, err)
			}
			if own, err := fs.ReadFile(l.Repo.FS, renamed); errors.Is(err, fs.ErrNotExist) {
				copies[renamed] = l.WriteFile(renamed, content) == nil // a path that cannot be written is not read either
			} else if err == nil && !bytes.Equal(own, content) {
				l.notCopied("%s, since %s exists", file, renamed)
			}
		}
	}
	if err := l.EncodeDrafts(); err != nil || len(copies) == 0 {
		return err
	}
	after := l.expandUnlocked(l.With(l.ChangedFiles()), l.name)
	if after.Failed() {
		return l.Invalid(after)
	}
	for _, file := range valuesFilesOf(after) {
		delete(copies, file)
	}
	for unread, written := range copies {
		if written {
			_ = l.RemoveFile(unread) // it has been written
		}
	}
	return nil
}

// expandUnlocked gives what today's files ask of one cluster, whatever release it runs.
func (l likeness) expandUnlocked(files fs.FS, cluster string) *expand.Result {
	view := l.View
	view.Clusters, view.Kinds = []string{cluster}, nil
	return expand.Run(files, view, expand.Scope{AllZones: true, OnlyEnabled: true, Unlocked: true})
}

func valuesFilesOf(result *expand.Result) (files []string) {
	for _, p := range result.Placements {
		files = append(files, p.ValuesFiles...)
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// renamings gives a path with each occurrence of a name replaced, and with all of them.
func renamings(file, from, to string) (paths []string) {
	parts := strings.Split(file, from)
	for i := 1; i < len(parts); i++ {
		paths = append(paths, strings.Join(parts[:i], from)+to+strings.Join(parts[i:], from))
	}
	if len(parts) > 2 {
		paths = append(paths, strings.Join(parts, to))
	}
	return paths
}

// noteDifferences names what still tells the two apart: selectors, and the files of other repos.
func (l likeness) noteDifferences(after *expand.Result, _ *compare.Report) error {
	cluster, model, listed := after.Fleet.Cluster(l.name), after.Fleet.Cluster(l.model.Name), l.ListedRepos()
	matches := after.Fleet.Matches()
	for _, freeze := range after.Fleet.Freezes {
		matches = append(matches, freeze.Match)
	}
	for _, app := range slices.Concat(after.Apps, listed.Apps) {
		for _, selector := range app.Selectors {
			matches = append(matches, selector.Match)
		}
	}
	for _, match := range matches {
		if takesModel := match.Has(model); takesModel != match.Has(cluster) {
			l.notCopied("the selector %q at %s takes only %s", match.Text.Text, match.Text.At,
				map[bool]string{true: model.Name, false: cluster.Name}[takesModel])
		}
	}
	for _, app := range listed.Apps {
		if app.Entry(model.Name) != nil && app.Entry(cluster.Name) == nil {
			l.notCopied("the entry in %s, which lies in a listed repo", app.File)
		}
	}
	for _, app := range lockedOn(listed, model.Name) {
		l.notCopied("the release of %s, whose lock lies in a listed repo", app)
	}
	for _, p := range slices.Concat(l.Before.Placements, listed.Placements) {
		if p.Cluster == model.Name && p.Enabled {
			l.noteForeignValues(p)
		}
	}
	return nil
}

func (l likeness) noteForeignValues(p *expand.Placement) {
	files, repo := p.ValuesFiles, p.Detail.ValuesRepo
	switch {
	case p.Repo != nil:
		repo = p.Repo.URL
	case repo != "" && !repourl.Same(repo, l.View.RepoURL):
		files = p.Detail.ValuesAskedFor
	case p.ValuesRevision == "" || p.ValuesRevision == l.View.Revision || p.Locked != nil:
		return
	default:
		repo = "the revision " + p.ValuesRevision
	}
	for _, file := range files {
		if strings.Contains(file, l.model.Name) {
			l.notCopied("%s of %s, which %s reads", file, repo, p.App)
		}
	}
}
