package expand

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// valuesUse is what an app's Applications do with values files, from which the files that nothing reads are told.
type valuesUse struct {
	takesValues, takesDefaults bool
	// patterns are the names with placeholders in the app's lists, and chartDirs its charts in this repo.
	// They are kept under Scope.Advice.
	patterns, chartDirs map[string]bool
}

// noteRead keeps a file from being reported as unread, whichever app it lies beside.
func (a *appRun) noteRead(file string) {
	if a.scope.Advice {
		a.valuesRead.Store(file, true) // at once, which spares other apps the search for a reader
	} else if a.isMisnamedDefault(path.Base(file)) {
		a.outcome.valuesRead[file] = true
	}
}

func (r *run) isRead(file string) bool {
	_, read := r.valuesRead.Load(file)
	return read
}

func (b *build) noteValuesFiles(files []valuesFile) {
	b.use.takesValues = true
	b.use.takesDefaults = b.use.takesDefaults || b.layer.Values().Files() == nil
	for _, file := range files {
		b.noteRead(file.path)
	}
	if !b.scope.Advice {
		return
	}
	unfilled := b.unfilled.Values()
	written := slices.Concat(unfilled.Files().Items(), unfilled.MoreFiles().Items())
	for _, name := range written {
		if name.Braces {
			b.use.patterns[name.Text] = true
		}
	}
	for _, file := range files {
		i := slices.IndexFunc(written, func(name *jsondoc.Node) bool { return name.At == file.written.Pos() })
		b.checkValuesFile(file, i >= 0 && !written[i].Braces)
	}
}

// isMisnamedDefault reports whether a file looks like a default values file, and is none.
func (a *appRun) isMisnamedDefault(name string) bool {
	cluster, isForCluster := clusterOfValuesFile(name)
	return respelt(name) != name || isForCluster && a.app.Entry(cluster) == nil && a.fleet.Cluster(cluster) == nil
}

// respelt gives a name the start and the ending of a default values file, if it has them in another spelling.
func respelt(name string) string {
	const start = "values."
	if len(name) < len(start) || !strings.EqualFold(name[:len(start)], start) || !isYAML(name) {
		return name
	}
	if strings.HasPrefix(name, start) && strings.HasSuffix(name, ".yaml") {
		return name
	}
	return "values" + strings.TrimSuffix(name[len(start)-1:], path.Ext(name)) + ".yaml"
}

func isYAML(name string) bool {
	return strings.EqualFold(path.Ext(name), ".yaml") || strings.EqualFold(path.Ext(name), ".yml")
}

func clusterOfValuesFile(name string) (string, bool) {
	rest, starts := strings.CutPrefix(name, "values.")
	cluster, ends := strings.CutSuffix(rest, ".yaml")
	return cluster, starts && ends
}

// wordsOf is what is left of a file's name whichever way it is punctuated or ordered.
func wordsOf(file string) string {
	name := strings.ToLower(strings.TrimSuffix(path.Base(file), path.Ext(file)))
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(".-_ ", r) })
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "values" }), " ")
}

// reportUnreadValues warns of files that were meant as values.
// The run drops the warnings for those that another app reads.
func (a *appRun) reportUnreadValues(items []item) {
	if !a.use.takesValues {
		return
	}
	suspects := slices.DeleteFunc(a.likelyValuesFiles(), func(file string) bool {
		return a.outcome.valuesRead[file] || a.isRead(file)
	})
	if len(suspects) == 0 {
		return
	}
	readable := a.readableValues(items)
	for _, file := range suspects {
		if !slices.Contains(readable, file) {
			a.reportUnread(file, readable)
		}
	}
}

// likelyValuesFiles looks beside the app file. For a person at work it also looks in the chart and along the lists.
func (a *appRun) likelyValuesFiles() []string {
	files := a.filesWhere(a.app.Dir, func(name string) bool {
		if a.isMisnamedDefault(name) && (a.use.takesDefaults || respelt(name) == name) {
			return true
		}
		_, isDefault := clusterOfValuesFile(name)
		if !a.scope.Advice || !isYAML(name) || isDefault && a.use.takesDefaults {
			return false
		}
		return strings.Contains(strings.ToLower(name), "values") || a.namesACluster(name)
	})
	for dir := range a.use.chartDirs {
		files = append(files, a.filesWhere(dir, func(name string) bool {
			return isYAML(name) && a.namesACluster(name)
		})...)
	}
	for pattern := range a.use.patterns {
		files = append(files, a.filesLike(pattern)...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func (a *appRun) namesACluster(file string) bool {
	return slices.ContainsFunc(a.outcome.placements, func(p *Placement) bool {
		return p.Enabled && wordsOf(file) == wordsOf(p.Cluster+".yaml")
	})
}

func (a *appRun) filesWhere(dir string, matches func(name string) bool) (files []string) {
	entries, _ := a.tree.Entries(dir) // whoever needs the folder reports one that cannot be listed
	for _, entry := range entries {
		if !entry.Type.IsDir() && matches(entry.Name) {
			files = append(files, path.Join(dir, entry.Name))
		}
	}
	return files
}

// filesLike lists the files that a name with placeholders could stand for, unless other apps may share them.
func (a *appRun) filesLike(pattern string) []string {
	perApp, perCluster := false, true
	glob, inside := repotree.Locate(a.app.Dir, placeholder.Fill(pattern, false, func(name string) string {
		if value, fixed := map[string]string{"app": a.app.Name, "dir": a.app.Dir}[name]; fixed {
			perApp = true
			return value
		}
		perCluster = perCluster && !strings.HasPrefix(name, "vars.")
		return "*"
	}))
	perApp = perApp || repotree.Within(glob, a.app.Dir)
	alikeForAllApps := perCluster && a.fleet.HasInventory
	if !inside || !perApp && !alikeForAllApps {
		return nil
	}
	dirs := []string{path.Dir(glob)}
	if strings.Contains(dirs[0], "*") {
		dirs, _ = a.tree.Folders(doublestar.SplitPattern(dirs[0])) // as for filesWhere
	}
	var files []string
	for _, dir := range dirs {
		files = append(files, a.filesWhere(dir, func(name string) bool {
			return doublestar.MatchUnvalidated(path.Base(glob), name) && name != "Chart.yaml" &&
				!argo.IsKustomization(name)
		})...)
	}
	return files
}

// readableValues lists the files that the app would read on any cluster that is known, if it ran there.
func (a *appRun) readableValues(items []item) []string {
	quiet := *a
	quiet.findings = new(diag.List)
	readable := map[string]bool{}
	for _, cluster := range a.knownClusters() {
		for _, it := range items {
			b := &build{appRun: &quiet, target: target{ClusterStack: a.stack.On(cluster)}}
			merged := b.target.Merged(it.layer, b.rootVars)
			b.fill(merged, merged.Vars())
			for name := range b.askedValues {
				file, _ := repotree.Locate(a.app.Dir, name)
				linked, _ := a.tree.Target(file) // a bad link is reported where it is read
				readable[file], readable[cmp.Or(linked, file)] = true, true
			}
		}
	}
	for dir := range a.use.chartDirs {
		readable[path.Join(dir, "values.yaml")] = true
	}
	return slices.Sorted(maps.Keys(readable))
}

func (a *appRun) reportUnread(file string, readable []string) {
	report := func(why string) *diag.Finding {
		return a.findings.Add(diag.StrayValues, diag.AtPath(file), "nothing reads this file%s", why)
	}
	name := path.Base(file)
	cluster, isForCluster := clusterOfValuesFile(name)
	// In a list such as envs/{{cluster}}/values.yaml, it is the folder's name that tells.
	alike := slices.DeleteFunc(slices.Clone(readable), func(other string) bool {
		return wordsOf(other) != wordsOf(file)
	})
	meant := diag.Closest(file, readable)
	if len(alike) == 1 || len(alike) > 1 && meant == "" && path.Dir(alike[0]) == path.Dir(file) {
		meant = alike[0]
	}
	isStage := slices.ContainsFunc(a.fleet.Stages, func(s config.Stage) bool { return s.Name == cluster })
	switch onlyDefaults := isForCluster && len(alike) == 0 && a.use.takesDefaults && len(a.use.patterns) == 0; {
	case onlyDefaults && isStage:
		report(fmt.Sprintf(": %q is a stage, and only a cluster's file is read by default", cluster)).
			WithHint(`in %s, add "values": {"files": ["values.yaml", "values.{{labels.stage}}.yaml", "values.{{cluster}}.yaml"]}`,
				a.app.File)
	case onlyDefaults:
		var known []string
		for _, c := range a.knownClusters() {
			known = append(known, c.Name)
		}
		report(fmt.Sprintf(": there is no cluster %q", cluster)).WithHint("%s", diag.Suggest(cluster, known))
	case meant != "" && path.Dir(meant) == path.Dir(file):
		report("").WithHint(`rename it to %s, or list it in "values"`, path.Base(meant))
	case meant != "":
		report("").WithHint(`move it to %s, or list it in "values"`, meant)
	default:
		report("").WithHint(`add "/%s" to "values": {"moreFiles": […]}, or give it a name that is read: %s`, file,
			diag.Suggest("", readable))
	}
}
