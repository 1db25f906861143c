package importer

import (
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer/appfile"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// entryMaker finds the least that a cluster's entry must say for a file to give some Applications.
type entryMaker struct {
	*importer
	text   []byte
	stack  config.ClusterStack
	wanted []*application
}

func (im *importer) newEntryMaker(file string, text []byte, wanted []*application) entryMaker {
	tree := repotree.New(im.withFiles([]*draft{{File: File{Path: file, Text: text}}}), ".")
	target := config.ReadApp(tree, file, im.Root.RepoURL, im.fleet, new(diag.List)) // it has been rendered
	return entryMaker{im, text, im.stackOn(target, wanted[0].cluster.name), wanted}
}

// withWayCleared moves what an entry cannot undo from the top of the file to the clusters that have it now.
// It is nil if there is nothing to move.
func (m entryMaker) withWayCleared() []byte {
	target := m.stack.App
	paths := appfile.InTheWay(target.Base, m.layerOf(m.wanted[0], recipe{}, style{}, nil))
	document, err := jsonedit.Parse(m.text)
	if err != nil || paths == nil {
		return nil
	}
	clusters := m.fleet.ClusterNames()
	for _, entry := range target.Entries {
		clusters = append(clusters, entry.Cluster)
	}
	for _, path := range paths {
		var at jsonedit.Path
		for _, key := range path {
			at = at.Name(key)
		}
		last := len(path) - 1
		for _, cluster := range clusters {
			other := m.stackOn(target, cluster)
			value := other.UpToEntry().Node().Get(path[:last]...).Raw(path[last])
			if other.IsNamed() && cluster != m.stack.Cluster.Name && value != nil {
				document.Set(jsonedit.Key("clusters").Name(cluster).Join(at), jsonedit.Of(value))
			}
		}
		document.Delete(at)
	}
	text, err := document.Bytes()
	if err != nil {
		return nil
	}
	return text
}

func (m entryMaker) best() (text []byte, v verdict) {
	if text, v = m.try(nil); v.passed() {
		return text, v
	}
	a, target := m.wanted[0], m.stack.App
	fixed := map[string]string{"app": target.Name, "dir": target.Dir, "cluster": a.cluster.name,
		"revision": m.Root.Revision}
	for key, value := range m.stack.Cluster.Labels {
		fixed["labels."+key] = value
	}
	for _, s := range []style{{values: true}, {}} {
		wanted := m.layerOf(a, recipe{name: target.Name, dir: target.Dir}, s, nil)
		entry := appfile.Entry(m.stack.UpToEntry(), wanted, fixed)
		if text, v = m.try(entry); !v.passed() {
			continue
		}
		// A file that a person wrote leaves much to defaults, which the entry need not repeat.
		appfile.Trim(entry, func(less *jsondoc.Node) bool {
			shorter, v := m.try(less)
			if v.passed() {
				text = shorter
			}
			return v.passed()
		})
		break
	}
	return text, v
}

func (m entryMaker) try(entry *jsondoc.Node) ([]byte, verdict) {
	var enabled *jsondoc.Node
	if !m.stack.Enabled().IsTrue() {
		enabled = jsondoc.NewBool(true)
	}
	text, err := withEntry(m.text, m.stack.Cluster.Name, enabled, entry)
	if err != nil {
		var v verdict
		v.errors.Add(diag.Unreadable, m.stack.App.At, "the file cannot be edited: %v", err)
		return nil, v
	}
	options := m.Root
	options.Dir, options.Apps, options.Clusters = m.stack.App.Dir, []string{m.stack.App.Name},
		[]string{m.stack.Cluster.Name}
	return text, m.checkWith(options, &draft{File: File{Path: m.stack.App.File, Text: text}, enabled: m.wanted})
}

func withEntry(text []byte, cluster string, enabled, layer *jsondoc.Node) ([]byte, error) {
	document, err := jsonedit.Parse(text)
	if err != nil {
		return nil, err
	}
	members := jsonedit.Members(appfile.Ordered(layer, keys.Layer))
	if enabled != nil {
		members = slices.Insert(members, 0, jsonedit.Field("enabled", jsonedit.Of(enabled)))
	}
	if len(members) > 0 {
		document.Set(jsonedit.Key("clusters").Name(cluster), jsonedit.Object(members...))
	}
	return document.Bytes()
}
