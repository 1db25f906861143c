package jsondoc

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// FromJSON reads one JSON value that a program wrote. Its values have no origin.
func FromJSON(data []byte) (*Node, error) {
	r := readers.Get().(*reader)
	defer readers.Put(r)
	r.decoder.Reset(bytes.NewBuffer(data))
	r.text, r.open = string(data), r.open[:0]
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
	return &Node{Kind: kind, Text: text}, err
}

func (r *reader) scalar() (Kind, string, error) {
	raw, err := r.decoder.ReadValue()
	if err != nil {
		return Null, "", err
	}
	end := int(r.decoder.InputOffset())
	switch text := r.text[end-len(raw) : end]; raw.Kind() {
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
	for err == nil && r.decoder.PeekKind() != '}' && r.decoder.PeekKind() != ']' {
		var m Member
		if kind == Object {
			if _, m.Key, err = r.scalar(); err != nil {
				return nil, err
			}
		}
		m.Value, err = r.value()
		r.open = append(r.open, m)
	}
	if err != nil {
		return nil, err
	}
	n := &Node{Kind: kind, Members: slices.Clone(r.open[start:])}
	if r.open = r.open[:start]; kind == Object {
		slices.SortFunc(n.Members, byKey)
	}
	_, err = r.decoder.ReadToken()
	return n, err
}

// unquote shares memory with quoted where it has no escapes.
func unquote(quoted string) (string, error) {
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1], nil
	}
	text, err := jsontext.AppendUnquote(nil, quoted)
	return string(text), err
}
