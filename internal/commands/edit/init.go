package edit

import (
	"bytes"
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/pick"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
	"github.com/argocd-fanout/argocd-fanout/internal/core/view"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// The schemas that new files point to.
// They do not end in .json, or Argo CD would take them for manifests in a plain directory.
const (
	appSchemaFile   = ".argocd-fanout/app.jsonschema"
	fleetSchemaFile = ".argocd-fanout/fleet.jsonschema"
)

// NewFile is what the two kinds of first file have in common.
type NewFile struct {
	// Dir is the file's folder, from the repo's root.
	Dir      string
	Clusters []string
	// Schema is the file's "$schema", or "" for none. If it is nil, the schema is written into the repo.
	Schema *string
}

// InitApp writes a first app file. With no chart and no path, the app's own folder is the source.
type InitApp struct {
	NewFile
	Name, Project, Namespace      string
	RepoURL, Chart, Path          string
	ChartRevision, ValuesRevision string
	Automated, CreateNamespace    bool
}

func (e InitApp) apply(s *session) error {
	s.before, s.checks = s.expand(s.repo.FS), append(s.checks, s.checkFleetStaysValid)
	dir, inside := repotree.Locate(".", e.Dir)
	if inside {
		dir, _ = s.tree.Target(dir) // "" if a link leaves the repo
	}
	scanned, _ := repotree.Locate(".", s.view.Dir)
	if !inside || dir == "" || !repotree.Within(dir, scanned) || repotree.Within(dir, "..") {
		return refuse("%q is not inside %q, the folder that is scanned", e.Dir, scanned).
			hint("start from a folder above it, with -C")
	}
	source := e.Path
	if e.Chart == "" && source == "" {
		if source = "{{dir}}"; !s.holdsManifests(dir) {
			return refuse("%q holds no chart, kustomization or manifest, so the app has no source", dir).
				hint("name the folder that does, or pass --repo, --chart and --chart-revision for a chart, " +
					"or --path for a folder in git")
		}
	}
	file, namespace := path.Join(dir, names.AppFile), e.Namespace
	defaults := s.before.Fleet.Stack(&config.App{File: file}, new(diag.List)).Defaults
	if namespace == "" && defaults.Destination().Namespace() == nil {
		namespace = "{{app}}"
		if name := path.Base(dir); e.Name == "" && dir != "." {
			namespace = placeholder.Escape(strings.ReplaceAll(names.Object(name), ".", "-"), false)
		}
	}
	entries, selecting, err := e.enabling(s)
	if err != nil {
		return err
	}
	if len(e.Clusters) == 0 {
		s.note("no cluster is named; `argocd-fanout enable %s CLUSTER` runs the app on one", cmp.Or(e.Name, dir))
	}
	var options []string
	if e.CreateNamespace {
		options = []string{"CreateNamespace=true"}
	}
	return s.create(file, e.Schema, appSchemaFile, keys.AppSchema,
		text("name", e.Name),
		object("source", text("repoURL", e.RepoURL), text("chart", e.Chart),
			text("path", source), text("targetRevision", e.ChartRevision)),
		text("valuesRevision", e.ValuesRevision),
		text("project", e.Project),
		object("destination", text("namespace", namespace)),
		object("syncPolicy", object("automated", flag("prune", e.Automated), flag("selfHeal", e.Automated)),
			texts("syncOptions", options)),
		entries, selecting,
	)
}

// enabling gives an entry for each cluster that is named, and a selector for each stage.
func (e InitApp) enabling(s *session) (entries, selecting jsonedit.Entry, err error) {
	groups, err := s.where(e.Clusters, "")
	var clusters []string
	var stages []jsonedit.Value
	for _, group := range groups {
		if len(group.Matches) > 0 {
			match := jsonedit.Field("match", jsonedit.Text(group.Matches[0]))
			stages = append(stages, jsonedit.Object(match, flag("optional", group.Optional), flag("enabled", true)))
			continue
		}
		for _, cluster := range group.Clusters {
			clusters = append(clusters, cluster.Name)
		}
	}
	entries, selecting = clustersOf(clusters, jsonedit.Object(flag("enabled", true))), object("selectors")
	if len(stages) > 0 {
		selecting = jsonedit.Field("selectors", jsonedit.List(stages...))
	}
	if len(stages) > 0 && len(clusters) == 0 {
		entries = object("clusters")
	}
	return entries, selecting, err
}

func (s *session) holdsManifests(dir string) bool {
	entries, _ := s.tree.Entries(dir) // a folder that is not there holds none
	return slices.ContainsFunc(entries, func(e repotree.Entry) bool {
		isValues := strings.HasPrefix(e.Name, "values.") || strings.HasPrefix(e.Name, ".")
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(e.Name))
		return argo.IsKustomization(e.Name) || isManifest && !isValues
	})
}

// InitFleet writes a first fleet file. Its inventory also has the clusters that app files name.
type InitFleet NewFile

func (e InitFleet) apply(s *session) error {
	s.view.Dir = e.Dir
	s.before = s.expand(s.repo.FS)
	file := path.Join(e.Dir, names.FleetFile)
	if other := s.before.Fleet.File; other != "" && other != file {
		return refuse("%s already covers this folder", other).
			hint("a run has one fleet file; add to that one with `argocd-fanout cluster add`")
	}
	for _, name := range e.Clusters {
		if err := pick.CheckNewCluster(name); err != nil {
			return err
		}
	}
	inventory := clustersOf(append(pick.ClusterNames(s.before), e.Clusters...), jsonedit.Object())
	if where := ownDestination(s.before.Apps); where != nil && len(e.Clusters) == 0 {
		inventory = object("clusters")
		s.note("the file has no inventory, since app files say where their clusters are, as at %s; "+
			`move that to "clusters" to use selectors`, where.KeyPos())
	}
	return s.create(file, e.Schema, fleetSchemaFile, keys.FleetSchema, inventory)
}

// ownDestination finds a cluster's address in an app file, which an inventory would forbid.
func ownDestination(apps []*config.App) *jsondoc.Node {
	for _, app := range apps {
		layers := []*view.Layer{app.Base}
		for _, entry := range app.Entries {
			layers = append(layers, entry.Layer)
		}
		for _, layer := range layers {
			if where := layer.Destination().Name().Or(layer.Destination().Server()); where != nil {
				return where
			}
		}
	}
	return nil
}

func clustersOf(clusters []string, each jsonedit.Value) jsonedit.Entry {
	var entries []jsonedit.Entry
	for _, name := range slices.Compact(slices.Sorted(slices.Values(clusters))) {
		entries = append(entries, jsonedit.Named(name, each))
	}
	return jsonedit.Field("clusters", jsonedit.Object(entries...))
}

// create adds a file, and the schema that it points to. It overwrites neither.
func (s *session) create(
	name string, schemaURL *string, schemaFile string, schema func() *keys.Schema, fields ...jsonedit.Entry,
) error {
	link := strings.Repeat("../", strings.Count(name, "/")) + schemaFile
	if !strings.Contains(name, "/") {
		link = "./" + link
	}
	if schemaURL != nil {
		link = *schemaURL
	}
	content := jsonedit.Format(jsonedit.Object(append([]jsonedit.Entry{text("$schema", link)}, fields...)...))
	if presence, err := s.tree.Look(name); presence == repotree.Absent && err == nil {
		s.drafts = append(s.drafts, &draft{File: File{Path: name, Created: true, New: content}})
	} else if old, _ := fs.ReadFile(s.repo.FS, name); !bytes.Equal(old, content) {
		return refuse("%s exists already", name).hint("change it with the other commands, or delete it to start again")
	}
	if presence, err := s.tree.Look(schemaFile); schemaURL != nil || presence != repotree.Absent || err != nil {
		return nil //nolint:nilerr // whatever stands there is left alone
	}
	var encoded bytes.Buffer
	err := diag.WriteIndented(&encoded, schema())
	s.drafts = append(s.drafts, &draft{File: File{Path: schemaFile, Created: true, New: encoded.Bytes()}})
	return err
}
