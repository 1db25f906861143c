package jsondoc

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

// FromJSON reads one JSON value that a program wrote. Its values have no origin.
func FromJSON(data []byte) (*Node, error) { return readStrict(data, nil) }

// readStrict refuses comments, trailing commas, repeated keys and all that is not UTF-8. With a file, whose text data
// must be, the values get their origins.
func readStrict(data []byte, file *diag.File) (*Node, error) {
	r := readers.Get().(*reader)
	defer readers.Put(r)
	r.decoder.Reset(bytes.NewBuffer(data))
	r.text, r.file, r.open = string(data), file, r.open[:0]
	n, err := r.value()
	if err != nil {
		return nil, err
	}
	if _, err := r.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON value")
	}
	return n, nil
}

// reader allocates little, since printing YAML reads every object back.
type reader struct {
	decoder jsontext.Decoder
	text    string
	file    *diag.File
	// start is the offset of the last scalar.
	start int
	// open holds the members of the objects and arrays that are not closed yet.
	open []Member
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func (r *reader) value() (*Node, error) {
	switch r.decoder.PeekKind() {
	case '{':
		return r.container(Object)
	case '[':
		return r.container(Array)
	}
	kind, text, err := r.scalar()
	return r.placed(&Node{Kind: kind, Text: text}, r.start), err
}

func (r *reader) placed(n *Node, offset int) *Node {
	if r.file != nil {
		n.At, n.Braces = diag.Pos{File: r.file, Offset: offset}, strings.Contains(n.Text, "{{") || anyBraces(n.Members)
	}
	return n
}

func (r *reader) scalar() (Kind, string, error) {
	raw, err := r.decoder.ReadValue()
	if err != nil {
		return Null, "", err
	}
	end := int(r.decoder.InputOffset())
	r.start = end - len(raw)
	switch text := r.text[r.start:end]; raw.Kind() {
	case 'n':
		return Null, "", nil
	case '0':
		return Number, text, nil
	case '"':
		text, err = unquote(text)
		return String, text, err
	default:
		return Bool, text, nil
	}
}

func (r *reader) container(kind Kind) (*Node, error) {
	start := len(r.open)
	_, err := r.decoder.ReadToken()
	opening := int(r.decoder.InputOffset()) - 1
	for err == nil && r.decoder.PeekKind() != '}' && r.decoder.PeekKind() != ']' {
		var m Member
		if kind == Object {
			if _, m.Key, err = r.scalar(); err != nil {
				return nil, err
			}
		}
		keyOffset := r.start
		if m.Value, err = r.value(); err == nil && kind == Object && r.file != nil {
			m.Value.keyOffset = int32(keyOffset)
		}
		r.open = append(r.open, m)
	}
	if err != nil {
		return nil, err
	}
	n := &Node{Kind: kind, Members: append([]Member{}, r.open[start:]...)}
	if r.open = r.open[:start]; kind == Object {
		slices.SortFunc(n.Members, byKey)
	}
	_, err = r.decoder.ReadToken()
	return r.placed(n, opening), err
}

// unquote shares memory with quoted where it has no escapes.
func unquote(quoted string) (string, error) {
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1], nil
	}
	text, err := jsontext.AppendUnquote(nil, quoted)
	return string(text), err
}
