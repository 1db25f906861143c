package importer

import (
	"bytes"
	"encoding/json"
	"runtime"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/importer/appfile"
)

// Place is the start of a document or of an item in a List.
type Place struct {
	File string
	Line int
	// blank has a line end for each of the file's.
	blank []byte
}

// At is the place for a finding. It holds none of the file's text, so that no finding can quote a Secret.
func (p Place) At() diag.Pos {
	return diag.Pos{File: &diag.File{Path: p.File, Text: p.blank[:p.Line-1]}, Offset: p.Line - 1}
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
	if len(text) > 16<<20 {
		runtime.GC() // or the heap's next goal is set by the text and its undecoded copy together
	}
	blank := bytes.Repeat([]byte("\n"), bytes.Count(text, []byte("\n")))
	for line, document := range documents(text) {
		place := Place{file, line, blank}
		if holdsSeveral(document) && matters(document) {
			in.findings.Add(diag.NotImported, place.At(), "the document that starts here holds several objects").
				WithHint(`put a line "---" between them, or give each as a file of its own`)
		} else if err := in.addDocument(document, place); err != nil && matters(document) {
			in.findings.Add(diag.NotImported, place.At(), "the document that starts here does not parse: %v", err).
				WithHint("if it is a template, import what it renders, or the live Applications")
		}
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
	if err != nil {
		return err
	}
	a := newApplication(app, set, from)
	if count := len(in.applications); count > 0 {
		a.authored = app.Of(sharedWith(a.authored.Node(), in.applications[count-1].authored.Node()))
	}
	in.applications = append(in.applications, a)
	return nil
}

// sharedWith is n, with the nodes of other where the two agree. Neighbours in the input mostly do, so this saves
// most of the memory.
func sharedWith(n, other *jsondoc.Node) *jsondoc.Node {
	if other == nil || other.Kind != n.Kind {
		return n
	}
	n = appfile.Zip(n, other, sharedWith)
	if n.Text == other.Text && slices.Equal(n.Members, other.Members) {
		return other
	}
	return n
}
