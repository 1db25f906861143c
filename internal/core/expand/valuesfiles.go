package expand

import (
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// valuesFile is one of an app's values files.
type valuesFile struct {
	// path is from the repo's root.
	path string
	// written is nil for a default file.
	written  *jsondoc.Node
	presence repotree.Presence
}

func defaultValuesFiles(cluster string) []string {
	return []string{"values.yaml", "values." + cluster + ".yaml"}
}

// valuesFiles lists the files that the app asks for. Their presence is known only if visible.
func (b *build) valuesFiles(visible bool) []valuesFile {
	files := make([]valuesFile, 0, 2)
	if list := b.layer.Values().Files(); list != nil {
		for _, written := range list.All() {
			files = b.addValuesFile(files, written.Text, written, visible)
		}
		return files
	}
	b.usesDefaultValues = true
	for _, name := range defaultValuesFiles(b.target.Cluster.Name) {
		files = b.addValuesFile(files, name, nil, visible)
	}
	return files
}

func (b *build) addValuesFile(files []valuesFile, name string, written *jsondoc.Node, visible bool) []valuesFile {
	located, inside := repotree.Locate(b.app.Dir, name)
	at := written.Pos().Or(b.app.At)
	switch {
	case !inside || name == "" || strings.Contains(name, "://"):
		b.findings.Add(diag.BadValues, at, "the values file %q is not a path in the repo", name).
			WithHint(`write it from the app's folder, or with "/" from the repo's root; a URL belongs in source.helm.valueFiles`)
	case strings.ContainsAny(located, `$*?[\`):
		b.findings.Add(diag.BadValues, at, `Argo CD would misread the values path %q`, located).WithHint(`avoid $ * ? [ and \ in it`)
	case b.mayRead(located, written):
		file := valuesFile{path: located, written: written}
		if visible {
			file.presence = b.look(located, b.findings)
		}
		if file.presence == repotree.Folder || file.presence == repotree.Special {
			b.findings.Add(diag.BadValues, at, "the values file %q is not a regular file", located).WithHint("name a YAML file")
		}
		b.markUsed(located)
		return append(files, file)
	}
	return files
}

func (b *build) markUsed(file string) {
	if b.usedValues == nil {
		b.usedValues = map[string]bool{}
	}
	if b.isStrayCandidate(path.Base(file)) {
		b.usedValues[file] = true
	}
}

// choose picks the files to list. A skipped file silently deploys a chart's defaults, so Argo CD is told
// to skip missing ones only where we cannot tell which exist.
func (b *build) choose(files []valuesFile, required bool) (listed []valuesFile, ignoreMissing bool) {
	unseen := false
	for _, file := range files {
		switch file.presence {
		case repotree.Unseen:
			unseen = true
		case repotree.File:
			listed = append(listed, file)
			b.placement.ValuesFiles = append(b.placement.ValuesFiles, file.path)
		case repotree.Absent:
			if required {
				b.findings.Add(diag.BadValues, file.written.Or(b.layer.Values().Required()).At, "the required values file %q does not exist", file.path).
					WithHint(`add the file, or remove "required"`)
			}
		}
	}
	if required || unseen || len(listed) == 0 {
		return files, !required
	}
	return listed, false
}

// reportNoValues is for an app none of whose values files exists. Required ones are errors of their own.
func (b *build) reportNoValues(first valuesFile) {
	if asked := own(b, (*view.Layer).Values).Node().Or(own(b, (*view.Layer).ValuesRevision)); asked != nil && !b.layer.Values().Required().IsTrue() {
		b.findings.Add(diag.NoValues, asked.KeyPos(), "no values file exists for the cluster %q, so it gets the chart's defaults", b.target.Cluster.Name).
			WithHint(`add %s, or set "values": false`, first.path)
	}
}

// isStrayCandidate reports whether a file looks like a default values file, and is none.
func (a *appRun) isStrayCandidate(name string) bool {
	cluster, isForCluster := clusterOfValuesFile(name)
	return respelt(name) != name || isForCluster && a.app.Entry(cluster) == nil && a.fleet.Cluster(cluster) == nil
}

// respelt gives a name the start and the ending of a default values file, if it has them in another spelling.
func respelt(name string) string {
	const start = "values."
	ending := path.Ext(name)
	if len(name) < len(start) || !strings.EqualFold(name[:len(start)], start) || !strings.EqualFold(ending, ".yaml") && !strings.EqualFold(ending, ".yml") {
		return name
	}
	if strings.HasPrefix(name, start) && ending == ".yaml" {
		return name
	}
	return "values" + strings.TrimSuffix(name[len(start)-1:], ending) + ".yaml"
}

func clusterOfValuesFile(name string) (string, bool) {
	rest, starts := strings.CutPrefix(name, "values.")
	cluster, ends := strings.CutSuffix(rest, ".yaml")
	return cluster, starts && ends
}

func (a *appRun) reportStrayValues() {
	if a.usedValues == nil {
		return
	}
	entries, _ := a.tree.Entries(a.app.Dir) // the scan has listed the folder already
	for _, entry := range entries {
		if !a.isStrayCandidate(entry.Name) || a.usedValues[path.Join(a.app.Dir, entry.Name)] {
			continue
		}
		at := diag.AtPath(path.Join(a.app.Dir, entry.Name))
		if meant := respelt(entry.Name); meant != entry.Name {
			if a.usesDefaultValues {
				a.findings.Add(diag.StrayValues, at, "nothing reads this file").WithHint(`rename it to %s, or list it in "values"`, meant)
			}
			continue
		}
		clusters := a.fleet.ClusterNames()
		for _, e := range a.app.Entries {
			clusters = append(clusters, e.Cluster)
		}
		cluster, _ := clusterOfValuesFile(entry.Name)
		a.findings.Add(diag.StrayValues, at, "nothing reads this file: there is no cluster %q", cluster).
			WithHint("%s", diag.Suggest(cluster, slices.Clip(clusters)))
	}
}
