package importer

import (
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer/appfile"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// serverVar is the cluster's var for a template that prints the cluster's server. An annotation's var has its key.
const serverVar = "server"

// explain takes from a set's expansion what the Application alone does not show.
func (a *application) explain(set *applicationSet, g appset.Generated) {
	marked := a.authored.Of(withMarks(a.authored.Node(), g.Marked.Node()))
	// The inventory says where a cluster is.
	destination := a.authored.Spec().Destination().WithNamespace(marked.Spec().Destination().Namespace())
	a.set, a.origin, a.marked = set, g.Origin, marked.WithSpec(marked.Spec().WithDestination(destination))
}

// withMarks takes each string from marked that, without its marks, is the one in plain.
func withMarks(plain, marked *jsondoc.Node) *jsondoc.Node {
	switch {
	case marked == nil || marked.Kind != plain.Kind:
		return plain
	case plain.Is(jsondoc.String) && marked.Text != plain.Text && appset.Unmarked(marked.Text) == plain.Text:
		return marked
	}
	return appfile.Zip(plain, marked, withMarks)
}

// replaceMarks is appset.ReplaceMarks for every string of a tree.
func replaceMarks(n *jsondoc.Node, with func(parameter, value string) string) *jsondoc.Node {
	if n.Is(jsondoc.String) {
		if replaced := appset.ReplaceMarks(n.Text, with); replaced != n.Text {
			return jsondoc.NewString(replaced)
		}
	}
	return n.Map(func(_ string, member *jsondoc.Node) *jsondoc.Node { return replaceMarks(member, with) })
}

// varOf names the cluster's var that would hold a parameter, or gives "".
func varOf(parameter string) string {
	if key, isAnnotation := strings.CutPrefix(parameter, appset.MarkAnnotation); isAnnotation {
		return key
	} else if parameter == appset.MarkServer {
		return serverVar
	}
	return ""
}

// runsWherePicked is false for an Application that its set makes about one cluster and puts on another.
func (a *application) runsWherePicked() bool {
	picked, at := a.origin.Cluster, a.address().value
	return picked != nil && (at == picked.Name || at == picked.Server)
}

// noteVars gives a cluster that is new to the inventory the vars that this Application's template names.
func (a *application) noteVars() {
	if !a.runsWherePicked() {
		return
	}
	replaceMarks(a.marked.Node(), func(parameter, value string) string {
		if name := varOf(parameter); name != "" && !repourl.HasCredentials(value) {
			a.cluster.vars = a.cluster.vars.With(name, jsondoc.NewString(value))
		}
		return ""
	})
}

// placeholderFor gives the placeholder that stands for a set's parameter in a file, and its value there.
// folderDir is the folder from which the file's "each" counts segments, or "" if its items are no folders.
func (a *application) placeholderFor(parameter, folderDir string) (name, value string, found bool) {
	label, isLabel := strings.CutPrefix(parameter, appset.MarkLabel)
	number, isSegment := strings.CutPrefix(parameter, appset.MarkSegment)
	switch {
	case parameter == appset.MarkName:
		return "cluster", a.cluster.name, true
	case isLabel:
		value, found = a.cluster.labels[label]
		return "labels." + label, value, found
	case varOf(parameter) != "":
		set := a.cluster.vars.Get(varOf(parameter))
		return "vars." + varOf(parameter), set.Str(), set != nil
	case folderDir == "":
	default:
		key, vars := parameter, config.FolderVars(a.origin.Folder, folderDir)
		if isSegment {
			at, _ := strconv.Atoi(number) // a template that spoils it gets another segment, whose value does not fit
			if folderDir != "." && repotree.Within(a.origin.Folder, folderDir) {
				at -= strings.Count(folderDir, "/") + 1
			}
			key = "segment" + strconv.Itoa(at)
		}
		return "vars." + key, vars.Get(key).Str(), vars.Get(key) != nil
	}
	return "", "", false
}

// placeholders puts a placeholder for each mark whose value, as normal spells it, the placeholder gives back.
func (a *application) placeholders(folderDir string, normal func(string) string) func(parameter, value string) string {
	return func(parameter, value string) string {
		if name, ours, found := a.placeholderFor(parameter, folderDir); found && normal(ours) == normal(value) {
			return "{{" + name + "}}"
		}
		return value
	}
}
