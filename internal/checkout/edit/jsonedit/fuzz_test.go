package jsonedit

import (
	"bytes"
	"regexp"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// meaning is a file as the rest of the program reads it, or nil if that refuses it.
func meaning(data []byte) *jsondoc.Node {
	var findings diag.List
	text, _ := jsondoc.Decode(data)
	if n := jsondoc.Parse(&diag.File{Text: text}, &findings); n.Is(jsondoc.Object) && !findings.HasErrors() {
		return n
	}
	return nil
}

var stringOrComment = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|//[^\n]*|/\*.*?\*/`)

func comments(text string) []string {
	return slices.DeleteFunc(stringOrComment.FindAllString(text, -1), func(token string) bool { return token[0] == '"' })
}

func isSubsequence(short, long []byte) bool {
	for _, c := range long {
		if len(short) > 0 && short[0] == c {
			short = short[1:]
		}
	}
	return len(short) == 0
}

// FuzzEdit sets and deletes outer.inner in any file, and compares the result with the same change made on the file's tree.
func FuzzEdit(f *testing.F) {
	for _, c := range changes {
		f.Add([]byte(c.before), "clusters", "b", "text")
		f.Add([]byte(c.after), "clusters", "a", "")
	}
	f.Add([]byte("\ufeff{\"o\":{\"a\":1/*x*/,//y\r\n\"b\":2//z\r\n,\"c\":[],}}"), "o", "b", "é\"")
	f.Fuzz(func(t *testing.T, data []byte, outer, inner, text string) {
		before := meaning(data)
		d, err := Parse(data)
		if before == nil || err != nil || !utf8.ValidString(outer) || !utf8.ValidString(inner) || !utf8.ValidString(text) {
			return
		}
		if same := edited(t, data, func(*Document) {}); !bytes.Equal(same, data) {
			t.Fatalf("with no change, got %q", same)
		}
		path := Key().Name(outer).Name(inner)
		check := func(change func(*Document), want *jsondoc.Node, dropped string) []byte {
			once := edited(t, data, change)
			if got := meaning(once); got == nil || got.JSON() != want.JSON() {
				t.Fatalf("got %q, want the meaning %s", once, want.JSON())
			}
			if twice := edited(t, once, change); !bytes.Equal(once, twice) {
				t.Fatalf("got %q, and then %q", once, twice)
			}
			after, _ := jsondoc.Decode(once)
			if len(comments(string(after))) != len(comments(d.text))-len(comments(dropped)) {
				t.Fatalf("%q has lost or gained a comment", once)
			}
			return once
		}

		at, rest := d.follow(path)
		replaced := ""
		if len(rest) == 0 || at.Value.Kind() != '{' {
			replaced = d.text[at.StartOffset:at.EndOffset]
		}
		value := jsondoc.NewString(text)
		if old := before.Get(outer, inner); old.Is(jsondoc.Number) && old.Text == text {
			value = old
		}
		set := check(func(d *Document) { d.Set(path, Text(text)) }, before.With(outer, before.Raw(outer).With(inner, value)), replaced)
		if isNew := len(rest) > 0 && len(membersOf(at)) > 0 && replaced == ""; isNew && !isSubsequence(data, set) {
			t.Fatalf("adding a key took bytes away: %q", set)
		}

		deleted := ""
		if len(rest) == 0 {
			members := membersOf(d.find(path[:1]))
			deleted = d.text[members[slices.IndexFunc(members, func(m member) bool { return m.value == at })].start():at.EndOffset]
		}
		cut := check(func(d *Document) { d.Delete(path) }, before.With(outer, before.Raw(outer).With(inner, nil)), deleted)
		if !isSubsequence(cut, data) {
			t.Fatalf("deleting a key added bytes: %q", cut)
		}
	})
}
