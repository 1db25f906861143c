package importer

import (
	"bytes"
	"encoding/json"
	"iter"
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Place is the start of a document or of an item in a List.
type Place struct {
	File string
	Line int
}

// At is the place for a finding. It holds none of the file's text, so that no finding can quote a Secret.
func (p Place) At() diag.Pos {
	blank := &diag.File{Path: p.File, Text: bytes.Repeat([]byte("\n"), p.Line-1)}
	return diag.Pos{File: blank, Offset: len(blank.Text)}
}

// Input is the Applications, ApplicationSets, AppProjects and cluster Secrets that have been read.
type Input struct {
	applications []*application
	sets         []*applicationSet
	projects     []*project
	secrets      []*secret
	findings     diag.List
}

// provenance says where an object was read, and which Argo CD it is from.
type provenance struct {
	place Place
	zone  string
}

type secret struct {
	provenance
	appset.Cluster
}

type applicationSet struct {
	provenance
	*appset.Set
	// reads are its git generators, once it is expanded.
	reads []appset.Read
}

func (s *applicationSet) name() string { return s.Metadata.Name }

// Add reads a stream of documents, and passes over objects of other kinds.
func (in *Input) Add(file string, data []byte) { in.add(file, data, func([]byte) bool { return true }) }

// add reports a document that does not parse only if it matters.
func (in *Input) add(file string, data []byte, matters func(document []byte) bool) {
	text, err := jsondoc.Decode(data)
	if err != nil {
		in.findings.Add(diag.Unreadable, diag.AtPath(file), "cannot decode the file: %v", err).
			WithHint("save it as UTF-8")
		return
	}
	for line, document := range documents(text) {
		if err := in.addDocument(document, Place{file, line}); err != nil && matters(document) {
			in.findings.Add(diag.NotImported, Place{file, line}.At(), "the document that starts here does not parse: %v", err).
				WithHint("if it is a template, import what it renders, or the live Applications")
		}
	}
}

// documents yields each document with the line that it starts on.
func documents(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		start, startLine, offset, number := 0, 1, 0, 0
		for line := range bytes.Lines(text) {
			number++
			if rest, found := bytes.CutPrefix(line, []byte("---")); found && isBlank(rest) {
				if !yield(startLine, text[start:offset]) {
					return
				}
				start, startLine = offset+len(line), number+1
			}
			offset += len(line)
		}
		yield(startLine, text[start:])
	}
}

func isBlank(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

// addDocument parses as kubectl does, for which one document may be many JSON objects in a row.
func (in *Input) addDocument(document []byte, place Place) error {
	for data, err := range manifest.Stream(document) {
		if err != nil {
			return err
		}
		var list struct {
			Kind  string
			Items []json.RawMessage
		}
		if json.Unmarshal(data, &list) == nil && strings.HasSuffix(list.Kind, "List") {
			in.addItems(list.Items, document, place)
		} else {
			in.addObject(data, place)
		}
	}
	return nil
}

func (in *Input) addItems(items []json.RawMessage, document []byte, start Place) {
	var located struct{ Items []yamlnodes.Node }
	_ = yamlnodes.Unmarshal(document, &located) // only for line numbers: without them the List's own line does
	for i, item := range items {
		place := start
		if i < len(located.Items) {
			place.Line += located.Items[i].Line - 1
		}
		in.addObject(item, place)
	}
}

func (in *Input) addObject(data []byte, place Place) {
	var object metav1.TypeMeta
	_ = kjson.Unmarshal(data, &object) // what is no object is of no kind that we look for
	var err error
	from := provenance{place: place}
	switch group, _, _ := strings.Cut(object.APIVersion, "/"); group + " " + object.Kind {
	case "argoproj.io Application":
		err = in.addApplication(data, from)
	case "argoproj.io ApplicationSet":
		var set *appset.Set
		if set, err = appset.Parse(data); err == nil {
			in.sets = append(in.sets, &applicationSet{provenance: from, Set: set})
		}
	case "argoproj.io AppProject":
		var p *project
		if p, err = parseProject(data, from); err == nil {
			in.projects = append(in.projects, p)
		}
	case "v1 Secret":
		var cluster *appset.Cluster
		if cluster, err = appset.ParseCluster(data); cluster != nil {
			in.secrets = append(in.secrets, &secret{from, *cluster})
		}
	case " Application", " ApplicationSet":
		in.findings.Add(diag.ImportCaveat, place.At(), "this %s has no apiVersion, so it is passed over", object.Kind).
			WithHint("add `apiVersion: argoproj.io/v1alpha1` if it is Argo CD's")
	}
	if err != nil {
		in.findings.Add(diag.NotImported, place.At(), "this %s is not imported: %v", object.Kind, err).
			WithHint("correct it, or import what `kubectl get` prints")
	}
}

func (in *Input) addApplication(data []byte, from provenance) error {
	// This lets go of the status, which is most of a live object.
	var object struct {
		Metadata struct {
			Name            json.RawMessage `json:"name"`
			Namespace       json.RawMessage `json:"namespace"`
			Labels          json.RawMessage `json:"labels"`
			Annotations     json.RawMessage `json:"annotations"`
			Finalizers      json.RawMessage `json:"finalizers"`
			OwnerReferences []struct {
				Kind string `json:"kind"`
				Name string `json:"name"`
			} `json:"ownerReferences"`
		} `json:"metadata"`
		Spec json.RawMessage `json:"spec"`
	}
	if err := kjson.Unmarshal(data, &object); err != nil {
		return err
	}
	var set string
	for _, owner := range object.Metadata.OwnerReferences {
		if owner.Kind == "ApplicationSet" {
			set = owner.Name
		}
	}
	data, _ = json.Marshal(object) // it has just been decoded
	app, err := argo.Parse(data)
	if err == nil {
		in.applications = append(in.applications, newApplication(app, set, from))
	}
	return err
}
