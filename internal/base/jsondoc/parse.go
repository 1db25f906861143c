package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

// The limits on one file.
const (
	MaxBytes = 1 << 20
	MaxDepth = 64
)

// Decode turns a file's bytes into UTF-8 text, honouring a byte-order mark.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// Parse reads JSON that may have comments and trailing commas. It returns nil if there is no tree to check.
func Parse(file *diag.File, findings *diag.List) *Node {
	start := diag.Pos{File: file}
	if len(bytes.TrimSpace(file.Text)) == 0 {
		findings.Add(diag.Syntax, start, "the file is empty").
			WithHint("restore its content, or delete the file if that is what you mean")
		return nil
	}
	if offset := tooDeepAt(file.Text); offset >= 0 {
		findings.Add(diag.Limit, diag.Pos{File: file, Offset: offset},
			"values are nested more than %d levels deep", MaxDepth).
			WithHint("move deep Helm values to a values file")
		return nil
	}
	if n, err := readStrict(file.Text, file); err == nil { // which takes a third of the memory
		return n
	}
	return parseLenient(file, findings)
}

func parseLenient(file *diag.File, findings *diag.List) *Node {
	// The parser wants a last-line comment to end in a newline, and editors need not write one.
	value, err := hujson.Parse(append(slices.Clip(file.Text), '\n'))
	if err != nil {
		reportSyntax(file, err, findings)
		return nil
	}
	return (&converter{file, 0, string(file.Text), findings}).node(&value)
}

// ParsePart reads the strict JSON that stands between two offsets of a file.
func ParsePart(file *diag.File, start, end int, findings *diag.List) *Node {
	text := file.Text[start:end:end]
	if tooDeepAt(text) < 0 {
		if value, err := hujson.Parse(text); err == nil {
			return (&converter{file, start, string(text), findings}).node(&value)
		}
	}
	findings.Add(diag.Limit, diag.Pos{File: file, Offset: start}, "values are nested more than %d levels deep", MaxDepth).
		WithHint("move deep Helm values to a values file")
	return nil
}

var looksLikeYAML = regexp.MustCompile(`(?m)^(---|\w+:(\s|$))`)

func reportSyntax(file *diag.File, err error, findings *diag.List) {
	line, column := 1, 1
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column) // the parser has no typed error
	at, message := file.At(line, column), errors.Unwrap(err).Error()
	hint := "check for a missing comma, bracket or double quote; comments and trailing commas are fine"
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		at.Offset = len(bytes.TrimRight(file.Text, " \t\r\n"))
		message, hint = "the file ends before its JSON does", "close each open bracket, string and comment"
	case bytes.HasPrefix(file.Text[at.Offset:], []byte("<<<<<<<")):
		message, hint = "the file has an unresolved merge conflict", "keep one side and remove the markers"
	case bytes.HasPrefix(file.Text[at.Offset:], []byte("#")):
		message, hint = "a comment cannot start with #", "start it with //"
	case looksLikeYAML.Match(file.Text) && !bytes.ContainsAny(file.Text[:at.Offset], "{["):
		message, hint = "this is YAML", "these files are JSON, with comments and trailing commas allowed"
	case !utf8.Valid(file.Text) || bytes.IndexByte(file.Text, 0) >= 0:
		message, hint = "the file is not UTF-8 text", "save it as UTF-8"
	case strings.HasPrefix(message, "invalid literal"):
		// The parser quotes the literal, which may be a secret.
		message, hint = "this is not a JSON value",
			`put text in straight double quotes on one line, and write a backslash as \\`
	}
	findings.Add(diag.Syntax, at, "%s", message).WithHint("%s", hint)
}

// tooDeepAt finds the first bracket past MaxDepth, before the parser's recursion can exhaust memory.
func tooDeepAt(text []byte) int {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= MaxDepth {
		return -1
	}
	skipPast := func(from int, end string) int {
		if n := bytes.Index(text[from:], []byte(end)); n >= 0 {
			return from + n + len(end) - 1
		}
		return len(text)
	}
	for i, depth := 0, 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case bytes.HasPrefix(text[i:], []byte("//")):
			i = skipPast(i+2, "\n")
		case bytes.HasPrefix(text[i:], []byte("/*")):
			i = skipPast(i+2, "*/")
		case c == '}' || c == ']':
			depth--
		case c == '{' || c == '[':
			if depth++; depth > MaxDepth {
				return i
			}
		}
	}
	return -1
}

type converter struct {
	file *diag.File
	// start is where text begins in the file.
	start    int
	text     string
	findings *diag.List
}

func (c *converter) node(value *hujson.Value) *Node {
	n := &Node{At: diag.Pos{File: c.file, Offset: c.start + value.StartOffset}}
	switch v := value.Value.(type) {
	case *hujson.Object:
		n.Kind, n.Members = Object, c.members(v)
	case *hujson.Array:
		n.Kind, n.Members = Array, make([]Member, len(v.Elements))
		for i := range v.Elements {
			n.Members[i].Value = c.node(&v.Elements[i])
		}
	case hujson.Literal:
		switch v.Kind() {
		case '"':
			n.Kind, n.Text = String, c.unquote(value)
		case '0':
			n.Kind, n.Text = Number, c.text[value.StartOffset:value.EndOffset]
		case 't', 'f':
			n.Kind, n.Text = Bool, c.text[value.StartOffset:value.EndOffset]
		}
	}
	n.Braces = strings.Contains(n.Text, "{{") || anyBraces(n.Members)
	return n
}

func (c *converter) members(object *hujson.Object) []Member {
	members := make([]Member, len(object.Members))
	for i := range object.Members {
		m := &object.Members[i]
		members[i] = Member{c.unquote(&m.Name), c.node(&m.Value)}
		members[i].Value.keyOffset = int32(c.start + m.Name.StartOffset)
	}
	return SortMembers(members, c.findings)
}

// SortMembers orders an object's members, and reports and drops each repeated key.
func SortMembers(members []Member, findings *diag.List) []Member {
	slices.SortStableFunc(members, byKey)
	kept := members[:0]
	for _, m := range members {
		if last := len(kept) - 1; last >= 0 && kept[last].Key == m.Key {
			findings.Add(diag.RepeatedKey, m.Value.KeyPos(), "%q stands twice in this object", m.Key).
				Citing(kept[last].Value.KeyPos(), "it also stands here").WithHint("keep one, or merge the two")
			continue
		}
		kept = append(kept, m)
	}
	return kept
}

func (c *converter) unquote(value *hujson.Value) string {
	quoted := c.text[value.StartOffset:value.EndOffset]
	text, err := unquote(quoted)
	if err != nil || !utf8.ValidString(quoted) {
		c.findings.Add(diag.Syntax, diag.Pos{File: c.file, Offset: c.start + value.StartOffset}, "this string is not UTF-8 text").
			WithHint("save the file as UTF-8")
	}
	return text
}
