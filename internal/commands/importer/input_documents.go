package importer

import (
	"bytes"
	"encoding/json"
	"iter"
	"regexp"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	yamlnodes "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
)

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

// holdsSeveral finds YAML objects that were joined without "---". A parser would keep the last, and say nothing.
func holdsSeveral(document []byte) bool {
	repeats := func(key string) bool {
		_, rest, _ := bytes.Cut(document, []byte("\n"+key))
		return bytes.Contains(rest, []byte("\n"+key)) || rest != nil && bytes.HasPrefix(document, []byte(key))
	}
	return repeats("apiVersion:") && repeats("kind:")
}

// addDocument parses as kubectl does, for which one document may be many JSON objects in a row.
func (in *Input) addDocument(document []byte, place Place) error {
	if in.addJSONList(document, place) || in.addYAMLList(document, place) {
		return nil
	}
	for data, err := range manifest.Stream(document) {
		if err != nil {
			return err
		}
		var list struct {
			Kind  string
			Items []json.RawMessage
		}
		if json.Unmarshal(data, &list) != nil || !strings.HasSuffix(list.Kind, "List") {
			in.addObject(data, place)
			continue
		}
		var located struct{ Items []yamlnodes.Node }
		_ = yamlnodes.Unmarshal(document, &located) // only for line numbers: without them the List's own line does
		for i, item := range list.Items {
			at := place
			if i < len(located.Items) {
				at = place.below(located.Items[i].Line - 1)
			}
			in.addObject(item, at)
		}
	}
	return nil
}

func (p Place) below(lines int) Place {
	p.Line = min(p.Line+lines, len(p.blank)+1) // a parser may count other line ends too
	return p
}

// addJSONList reads a List in JSON without a copy of it. For anything else it adds nothing, and reports false.
func (in *Input) addJSONList(document []byte, place Place) bool {
	var spans [][2]int64
	type span struct{}
	note := jsonv2.UnmarshalFromFunc(func(d *jsontext.Decoder, _ *span) error {
		item, err := d.ReadValue()
		spans = append(spans, [2]int64{d.InputOffset() - int64(len(item)), d.InputOffset()})
		return err
	})
	var list struct {
		Kind  string `json:"kind"`
		Items []span `json:"items"`
	}
	if jsonv2.Unmarshal(document, &list, jsonv2.WithUnmarshalers(note)) != nil ||
		!strings.HasSuffix(list.Kind, "List") {
		return false
	}
	var counted int64
	for _, at := range spans {
		place, counted = place.below(bytes.Count(document[counted:at[0]], []byte("\n"))), at[0]
		in.addObject(document[at[0]:at[1]], place)
	}
	return true
}

var (
	listKind   = regexp.MustCompile(`(?m)^kind: \w*List\r?$`)
	itemsStart = regexp.MustCompile(`(?m)^items:\r?\n- `)
)

// addYAMLList reads a List as kubectl prints it in YAML, of which the whole would take forty times its size
// to parse. It adds nothing, and reports false, if an item cannot stand alone, as with an alias of another.
func (in *Input) addYAMLList(document []byte, place Place) bool {
	start := itemsStart.FindIndex(document)
	if start == nil || !listKind.Match(document) {
		return false
	}
	before, offset := *in, start[1]-len("- ")
	place = place.below(bytes.Count(document[:offset], []byte("\n")))
	for rest := document[offset:]; bytes.HasPrefix(rest, []byte("-")); {
		size, lines := 0, 0
		for line := range bytes.Lines(rest) {
			if size > 0 && line[0] != ' ' && !isBlank(line) {
				break
			}
			size, lines = size+len(line), lines+1
		}
		var items []json.RawMessage
		if yaml.Unmarshal(rest[:size], &items) != nil || len(items) != 1 {
			*in = before
			return false
		}
		in.addObject(items[0], place)
		offset, rest, place = offset+size, rest[size:], place.below(lines)
	}
	// What stands round the items must parse too, or a damaged line could hide the later ones.
	var others map[string]json.RawMessage
	if yaml.UnmarshalStrict(slices.Concat(document[:start[0]], document[offset:]), &others) != nil {
		*in = before
		return false
	}
	return true
}
