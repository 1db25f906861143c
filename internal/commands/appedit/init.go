// Package appedit starts an app or a fleet, and switches apps on and off: init, enable, disable, pause and resume.
package appedit

import (
	"bytes"
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit/jsonedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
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

// InitApp writes a first app file. With no chart and no path, the app's own folder is the source,
// or each cluster's overlay in it.
type InitApp struct {
	NewFile
	Name, Project, Namespace      string
	RepoURL, Chart, Path          string
	ChartRevision, ValuesRevision string
	Automated, CreateNamespace    bool
}

func (e InitApp) Apply(s *edit.Session) error {
	s.Load(func(_, file string) bool { return path.Dir(file) == path.Clean(e.Dir) })
	s.Checks = append(s.Checks, s.CheckFleetStaysValid)
	dir, inside := repotree.Locate(".", e.Dir)
	if inside {
		dir, _ = s.Tree.Target(dir) // "" if a link leaves the repo
	}
	scanned, _ := repotree.Locate(".", s.View.Dir)
	if !inside || dir == "" || !repotree.Within(dir, scanned) || repotree.Within(dir, "..") {
		return edit.Refuse("%q is not inside %q, the folder that is scanned", e.Dir, scanned).
			WithHint("start from a folder above it, with -C")
	}
	source := e.Path
	var overlays *overlays
	if e.Chart == "" && source == "" {
		if source, overlays = "{{dir}}", findOverlays(s, dir); overlays != nil {
			source = overlays.path("{{cluster}}")
		} else if !holdsManifests(s, dir) {
			return edit.Refuse("%q holds no chart, kustomization or manifest, so the app has no source", dir).
				WithHint("name the folder that does, or pass --repo, --chart and --chart-revision for a chart, " +
					"or --path for a folder in git")
		}
	}
	file, namespace := path.Join(dir, names.AppFile), e.Namespace
	defaults := s.Before.Fleet.Stack(&config.App{File: file}, new(diag.List)).Defaults
	if namespace == "" && defaults.Destination().Namespace() == nil {
		namespace = "{{app}}"
		if name := path.Base(dir); e.Name == "" && dir != "." {
			namespace = placeholder.Escape(strings.ReplaceAll(names.Object(name), ".", "-"), false)
		}
	}
	entries, selecting, err := e.enabling(s, overlays)
	if err != nil {
		return err
	}
	if len(e.Clusters) == 0 {
		s.Note("no cluster is named; `argocd-fanout enable %s CLUSTER` runs the app on one", cmp.Or(e.Name, dir))
	}
	var options []string
	if e.CreateNamespace {
		options = []string{"CreateNamespace=true"}
	}
	return createWithSchema(s, file, e.Schema, appSchemaFile, keys.AppSchema,
		jsonedit.TextField("name", e.Name),
		jsonedit.ObjectField("source", jsonedit.TextField("repoURL", e.RepoURL), jsonedit.TextField("chart", e.Chart),
			jsonedit.TextField("path", source), jsonedit.TextField("targetRevision", e.ChartRevision)),
		jsonedit.TextField("valuesRevision", e.ValuesRevision),
		jsonedit.TextField("project", e.Project),
		jsonedit.ObjectField("destination", jsonedit.TextField("namespace", namespace)),
		jsonedit.ObjectField("syncPolicy",
			jsonedit.ObjectField("automated",
				jsonedit.FlagField("prune", e.Automated), jsonedit.FlagField("selfHeal", e.Automated)),
			jsonedit.TextsField("syncOptions", options)),
		entries, selecting,
	)
}

// enabling gives an entry for each cluster that is named or needs its own overlay, and a selector for each stage.
func (e InitApp) enabling(s *edit.Session, overlays *overlays) (entries, selecting jsonedit.Entry, _ error) {
	groups, err := s.Where(e.Clusters, "")
	if err != nil {
		return entries, selecting, err
	}
	enabled, byCluster := jsonedit.FlagField("enabled", true), map[string]jsonedit.Value{}
	var stages []jsonedit.Value
	for _, group := range groups {
		if len(group.Matches) > 0 {
			match := jsonedit.TextField("match", group.Matches[0])
			stages = append(stages, jsonedit.Object(match, jsonedit.FlagField("optional", group.Optional), enabled))
		}
		for _, cluster := range group.Clusters {
			own, err := overlays.ownPath(s, cluster.Name)
			if err != nil {
				return entries, selecting, err
			} else if own != "" || len(group.Matches) == 0 {
				source := jsonedit.ObjectField("source", jsonedit.TextField("path", own))
				byCluster[cluster.Name] = jsonedit.Object(enabled, source)
			}
		}
	}
	var named []jsonedit.Entry
	for _, name := range slices.Sorted(maps.Keys(byCluster)) {
		named = append(named, jsonedit.Named(name, byCluster[name]))
	}
	if len(stages) == 0 {
		return jsonedit.Field("clusters", jsonedit.Object(named...)), jsonedit.ObjectField("selectors"), nil
	}
	return jsonedit.ObjectField("clusters", named...), jsonedit.Field("selectors", jsonedit.List(stages...)), nil
}

func holdsManifests(s *edit.Session, dir string) bool {
	entries, _ := s.Tree.Entries(dir) // a folder that is not there holds none
	return slices.ContainsFunc(entries, func(e repotree.Entry) bool {
		isValues := strings.HasPrefix(e.Name, "values.") || strings.HasPrefix(e.Name, ".")
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(e.Name))
		return argo.IsKustomization(e.Name) || isManifest && !isValues
	})
}

// createWithSchema adds a file, and the schema that it points to. It overwrites neither.
func createWithSchema(s *edit.Session,
	name string, schemaURL *string, schemaFile string, schema func() *keys.Schema, fields ...jsonedit.Entry,
) error {
	link := strings.Repeat("../", strings.Count(name, "/")) + schemaFile
	if !strings.Contains(name, "/") {
		link = "./" + link
	}
	if schemaURL != nil {
		link = *schemaURL
	}
	content := jsonedit.Format(jsonedit.Object(slices.Insert(fields, 0, jsonedit.TextField("$schema", link))...))
	if presence, err := s.Tree.Look(name); presence == repotree.Absent && err == nil {
		if err := s.WriteFile(name, content); err != nil {
			return err
		}
	} else if old, _ := fs.ReadFile(s.Repo.FS, name); !bytes.Equal(old, content) {
		return edit.Refuse("%s exists already", name).
			WithHint("change it with the other commands, or delete it to start again")
	}
	if presence, err := s.Tree.Look(schemaFile); schemaURL != nil || presence != repotree.Absent || err != nil {
		return nil //nolint:nilerr // whatever stands there is left alone
	}
	var encoded bytes.Buffer
	if err := diag.WriteIndented(&encoded, schema()); err != nil {
		return err
	}
	return s.WriteFile(schemaFile, encoded.Bytes())
}
