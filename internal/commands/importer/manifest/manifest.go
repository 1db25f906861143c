// Package manifest finds Applications, ApplicationSets and cluster Secrets in YAML and JSON.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"
	k8syaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Object is an Application or an ApplicationSet, and where it was read.
type Object struct {
	*jsondoc.Node
	Place Place
}

// Name is the object's name.
func (o Object) Name() string { return o.Get("metadata", "name").Str() }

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

// Input is all that has been read.
type Input struct {
	Applications []Object
	Sets         []Object
	Clusters     []appset.Cluster
	Findings     diag.List
}

// Add reads a stream of documents, and passes over objects of other kinds.
func (in *Input) Add(file string, data []byte) { in.add(file, data, func([]byte) bool { return true }) }

// add reports a document that does not parse only if it matters.
func (in *Input) add(file string, data []byte, matters func(document []byte) bool) {
	text, err := jsondoc.Decode(data)
	if err != nil {
		in.Findings.Add(diag.Unreadable, diag.AtPath(file), "cannot decode the file: %v", err).WithHint("save it as UTF-8")
		return
	}
	for line, document := range documents(text) {
		if err := in.addDocument(document, Place{file, line}); err != nil && matters(document) {
			in.Findings.Add(diag.NotImported, Place{file, line}.At(), "the document that starts here does not parse: %v", err).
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
	decoder := k8syaml.NewYAMLOrJSONDecoder(bytes.NewReader(document), 4096)
	for {
		var data json.RawMessage
		if err := decoder.Decode(&data); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(data) == 0 {
			continue
		}
		object, err := jsondoc.FromJSON(data)
		if err != nil {
			return err
		}
		if strings.HasSuffix(object.Get("kind").Str(), "List") {
			in.addItems(object, document, place)
		} else {
			in.addObject(object, place)
		}
	}
}

func (in *Input) addItems(list *jsondoc.Node, document []byte, start Place) {
	var located struct{ Items []yamlnodes.Node }
	_ = yamlnodes.Unmarshal(document, &located) // only for line numbers: without them the List's own line does
	for i, item := range list.Get("items").Items() {
		place := start
		if i < len(located.Items) {
			place.Line += located.Items[i].Line - 1
		}
		in.addObject(item, place)
	}
}

func (in *Input) addObject(object *jsondoc.Node, place Place) {
	group, _, _ := strings.Cut(object.Get("apiVersion").Str(), "/")
	switch group + " " + object.Get("kind").Str() {
	case "argoproj.io Application":
		in.Applications = append(in.Applications, Object{essentials(object), place})
	case "argoproj.io ApplicationSet":
		in.Sets = append(in.Sets, Object{essentials(object), place})
	case " Application", " ApplicationSet":
		in.Findings.Add(diag.ImportCaveat, place.At(), "this %s has no apiVersion, so it is passed over", object.Get("kind").Str()).
			WithHint("add `apiVersion: argoproj.io/v1alpha1` if it is Argo CD's")
	case "v1 Secret":
		in.addSecret(object, place)
	}
}

// essentials lets go of the status, which is most of a live object.
func essentials(object *jsondoc.Node) *jsondoc.Node {
	return jsondoc.NewObject(
		jsondoc.M("metadata", object.Get("metadata").With("managedFields", nil)),
		jsondoc.M("spec", object.Get("spec")),
	)
}
