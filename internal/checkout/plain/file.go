package plain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/yamlout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// A folder holds these, where ZONE is as ZoneFolder gives it:
//
//	ZONE/clusters/CLUSTER/NAME.yaml     an app's Application
//	ZONE/fleet/KIND-NAME.yaml           one of the fleet's own objects
//	environments/ZONE/NAME/KIND.yaml    what an environment's Application delivers, which no root reads
const (
	clustersFolder     = "clusters"
	FleetFolder        = "fleet"
	environmentsFolder = "environments"
)

// ZoneFolder is the folder that a zone's root reads.
func ZoneFolder(zone string) string {
	if zone == "" {
		return "default"
	}
	return "zone-" + folderName(zone)
}

// ClusterFolder holds a cluster's Applications, below its zone's folder.
func ClusterFolder(cluster string) string { return clustersFolder + "/" + folderName(cluster) }

// folderName is safe in a glob and on any file system, and differs for names that differ only in case.
func folderName(name string) string {
	safe := names.Object(name)
	if safe == name && len(name) <= names.MaxLabelLength {
		return name
	}
	const kept = 40
	return safe[:min(len(safe), kept)] + "_" + shortHash(name)
}

// origin says which app a file comes from. It is empty for the fleet's own objects.
type origin struct {
	// Repo is a listed repo's ID.
	Repo    string `json:"repo,omitempty"`
	File    string `json:"file,omitempty"`
	Team    string `json:"team,omitempty"`
	App     string `json:"app,omitempty"`
	Cluster string `json:"cluster,omitempty"`
}

// file is one file of the folder.
type file struct {
	origin
	path    string
	content []byte
	// stored is the content as it lies on disk, where git may have changed its line ends.
	stored []byte
}

// firstLine marks a file as ours. It has the path, so that a copy which someone goes on from is not.
func firstLine(name string) string {
	return "# argocd-fanout wrote " + name + ", and will write it again. Do not edit.\n"
}

// null makes a root take off a field that it never applied, which an Application that it adopts would keep.
var null = &jsondoc.Node{Kind: jsondoc.Null}

const originPrefix = "# From "

// Argo CD 3 passes over a file that has this text anywhere in it.
const skipMark = "+argocd:skip-file-rendering"

func newFile(name string, from origin, object []byte) (*file, error) {
	body, err := yamlout.FromJSON(object)
	if err != nil {
		return nil, err
	}
	content := append(make([]byte, 0, len(body)+256), firstLine(name)...)
	if from.App != "" {
		line, _ := json.Marshal(from) // of strings
		content = append(append(append(content, originPrefix...), line...), '\n')
	}
	header := len(content)
	if content = append(content, body...); bytes.Contains(content, []byte(skipMark)) {
		// JSON is YAML too, and in it the mark can be spelt another way.
		content = append(append(content[:header], object...), '\n')
		content = bytes.ReplaceAll(content, []byte(skipMark), []byte(`\u002b`+skipMark[1:]))
	}
	return &file{origin: from, path: name, content: content}, nil
}

// parseFile gives nil for a file that is not ours.
func parseFile(name string, stored []byte) *file {
	f := &file{path: name, stored: stored, content: bytes.TrimPrefix(stored, []byte("\uFEFF"))}
	if bytes.IndexByte(stored, '\r') >= 0 {
		f.content = bytes.ReplaceAll(f.content, []byte("\r\n"), []byte("\n"))
	}
	rest, ours := bytes.CutPrefix(f.content, []byte(firstLine(name)))
	if ours && strings.HasPrefix(name, f.zoneFolder()+"/"+clustersFolder+"/") {
		line, _, _ := bytes.Cut(bytes.TrimPrefix(rest, []byte(originPrefix)), []byte("\n"))
		ours = json.Unmarshal(line, &f.origin) == nil
	}
	if !ours && !f.isDraft() {
		return nil
	}
	return f
}

func (f *file) zoneFolder() string {
	zone, _, _ := strings.Cut(strings.TrimPrefix(f.path, environmentsFolder+"/"), "/")
	return zone
}

// identity is equal for files that hold the same object. An Application may move to another cluster.
func (f *file) identity() string {
	if f.App == "" {
		return f.path
	}
	return f.zoneFolder() + " " + path.Base(f.path)
}

// filesOf gives an object's file, and after it those of an environment's manifests.
func (d Folder) filesOf(o expand.Object) ([]*file, error) {
	zone, p := ZoneFolder(o.Zone), o.Placement
	if p != nil && !p.IsEnvironment {
		from := origin{File: p.File, Team: p.Team, App: p.App, Cluster: p.Cluster}
		if p.Repo != nil {
			from.Repo = p.Repo.ID()
		}
		f, err := newFile(applicationFile(o), from, o.ForRoot())
		return []*file{f}, err
	}
	var files []*file
	if p != nil {
		if d.InRepo == "" {
			return nil, fmt.Errorf("%s is outside the repo, and the Application %s must name a folder in it",
				d.Name, o.Name)
		}
		for _, text := range o.Parsed().Spec().Source().OwnParameter(names.ManifestsParameter).Array().Strings() {
			manifest, _ := argo.Parse([]byte(text)) // this program encoded it
			name := path.Join(environmentFolder(o), strings.ToLower(manifest.KindName().Str())+".yaml")
			f, err := newFile(name, origin{}, []byte(text))
			if files = append(files, f); err != nil {
				return nil, err
			}
		}
		o = fromFolder(o, d.InRepo)
	}
	f, err := newFile(path.Join(zone, FleetFolder, strings.ToLower(o.Kind)+"-"+o.Name+".yaml"), origin{}, o.ForRoot())
	return append(files, f), err
}

// Written is an app's Application as the fleet's rendered folder has it, or nil if no such file can be read.
func Written(files fs.FS, fleet *config.Fleet, o expand.Object) *argo.Application {
	stored, err := fs.ReadFile(files, path.Join(fleet.Rendered, applicationFile(o)))
	if err != nil {
		return nil
	}
	app, _ := parseApplication(stored)
	return app
}

func applicationFile(o expand.Object) string {
	return path.Join(ZoneFolder(o.Zone), ClusterFolder(o.Placement.Cluster), o.Name+".yaml")
}

func parseApplication(content []byte) (*argo.Application, error) {
	text, err := yaml.YAMLToJSON(content)
	if err != nil {
		return nil, fmt.Errorf("it is no longer YAML: %s", diag.HideQuoted(err))
	}
	return argo.Parse(text)
}

func environmentFolder(o expand.Object) string {
	return path.Join(environmentsFolder, ZoneFolder(o.Zone), o.Name)
}

// fromFolder makes an environment's Application read its manifests from files.
func fromFolder(o expand.Object, rendered string) expand.Object {
	source := o.Parsed().Spec().Source().WithPlugin(nil)
	return withSource(o, source.WithPath(jsondoc.NewString(path.Join(rendered, environmentFolder(o)))))
}

func withSource(o expand.Object, source *argo.Source) expand.Object {
	app := o.Parsed()
	o.JSON = app.WithSpec(app.Spec().WithSource(source)).Node().AppendJSON(nil)
	return o
}

// frozen is the file with its Application paused, if a freeze holds that.
func (f *file) frozen(fleet *config.Fleet) (*file, error) {
	if len(fleet.Freezes) == 0 {
		return f, nil
	}
	app, err := parseApplication(f.content)
	if err != nil {
		return nil, err
	}
	subject := config.Freezable{Team: f.Team, App: f.App, File: f.File, Name: app.Metadata().Name().Str()}
	freeze := expand.FreezeAt(fleet, subject, fleet.ClusterNamed(f.Cluster, diag.Pos{}), app.Spec().Destination())
	if freeze == nil {
		return f, nil
	}
	app = app.WithSpec(expand.Frozen(app.Spec(), freeze)).WithMetadata(app.Metadata().WithFinalizers(null))
	return newFile(f.path, f.origin, app.Node().AppendJSON(nil))
}
