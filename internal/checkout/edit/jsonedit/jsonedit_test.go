package jsonedit

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func edited(t *testing.T, data []byte, change func(*Document)) []byte {
	t.Helper()
	d, err := Parse(data)
	if err != nil {
		t.Fatalf("%v in %q", err, data)
	}
	change(d)
	out, err := d.Bytes()
	if err != nil {
		t.Fatalf("%v, editing %q", err, data)
	}
	return out
}

func enable(d *Document)  { d.Set(Key("clusters").Name("b").Key("enabled"), Bool(true)) }
func deleteB(d *Document) { d.Delete(Key("b")) }

func setList(texts ...string) func(*Document) {
	return func(d *Document) { d.Set(Key("l"), OptionalTexts(texts)) }
}

var changes = []struct {
	name, before, after string
	change              func(*Document)
}{
	{"a value", `{"clusters": {"b": {"enabled" : false /* why */}}}`, `{"clusters": {"b": {"enabled" : true /* why */}}}`, enable},
	{"keys in the wrong case", `{"Clusters": {"b": {"ENABLED": false}}}`, `{"Clusters": {"b": {"ENABLED": true}}}`, enable},
	{"a name in another case", `{"clusters": {"B": {}}}`, `{"clusters": {"B": {}, "b": {"enabled": true}}}`, enable},
	{"an escaped key", `{"clusters": {"\u0062": {"enabled": false}}}`, `{"clusters": {"\u0062": {"enabled": true}}}`, enable},
	{"a quoted boolean", `{"clusters": {"b": {"enabled": "True"}}}`, `{"clusters": {"b": {"enabled": "True"}}}`, enable},
	{"an unquoted version", `{"v": 1.10}`, `{"v": 1.10}`, func(d *Document) { d.Set(Key("v"), Text("1.10")) }},
	{"text stays text", `{"v": 1}`, `{"v": "\"},\n<&"}`, func(d *Document) { d.Set(Key("v"), Text("\"},\n<&")) }},
	{"null", `{ "clusters": { "b": null } }`, `{ "clusters": { "b": { "enabled": true } } }`, enable},
	{"no spaces", `{"a":1}`, `{"a":1,"clusters":{"b":{"enabled":true}}}`, enable},
	{"an empty file", "{}\n", "{\n  \"clusters\": {\n    \"b\": { \"enabled\": true }\n  }\n}\n", enable},
	{"an empty object", "{\n\t\"clusters\": {}\n}", "{\n\t\"clusters\": {\n\t\t\"b\": { \"enabled\": true }\n\t}\n}", enable},
	{"only a comment", "{\n  \"clusters\": {\n    // none \n  }\n}", "{\n  \"clusters\": {\n    // none \n    \"b\": { \"enabled\": true }\n  }\n}", enable},
	{"after a remark", "{\n  \"clusters\": {\n    \"a\": { \"x\": 1 } // old\n    // more\n  }\n} // end",
		"{\n  \"clusters\": {\n    \"a\": { \"x\": 1 }, // old\n    \"b\": { \"enabled\": true }\n    // more\n  }\n} // end", enable},
	{"trailing commas", "{\n  \"clusters\": {\n    \"a\": {\"x\": 1}, // old\n  },\n}",
		"{\n  \"clusters\": {\n    \"a\": {\"x\": 1}, // old\n    \"b\": {\"enabled\": true},\n  },\n}", enable},
	{"as jq writes", "{\n    \"clusters\": {\n        \"a\": {}\n    }\n}",
		"{\n    \"clusters\": {\n        \"a\": {},\n        \"b\": {\n            \"enabled\": true\n        }\n    }\n}", enable},
	{"delete the first", `{ "b": 1, "c": 2 }`, `{ "c": 2 }`, deleteB},
	{"delete the last", `{ "a": 1, "b": 2 }`, `{ "a": 1 }`, deleteB},
	{"delete the only one", "{\n  \"b\": 2,\n}", `{}`, deleteB},
	{"delete a line", "{\n  \"a\": 1, // one\n  // two\n  \"b\": [\n    2\n  ]\n}", "{\n  \"a\": 1 // one\n  // two\n}", deleteB},
	{"delete before a remark", "{\n  \"b\": 1, // one\n  \"c\": 2\n}", "{\n  // one\n  \"c\": 2\n}", deleteB},
	{"delete round a comment", `{"b": 1 /* one */, "c": 2}`, `{/* one */ "c": 2}`, deleteB},
	{"delete nothing", `{"a": {"b": 1}}`, `{"a": {"b": 1}}`, deleteB},
	{"items", "{\"l\": [\n  \"a\", // one\n  \"b\",\n  \"c\"\n]}", "{\"l\": [\n  \"a\", // one\n  \"c\",\n  \"d\"\n]}", setList("a", "c", "d")},
	{"items in another order", `{"l": ["a", "b"]}`, `{"l": ["b", "a"]}`, setList("b", "a")},
	{"replace", `{"o": {"A": 1, /* kept */ "b": {"x": 1, "y": "2"}, "c": 3}}`, `{"o": {"A": "0", /* kept */ "b": {"y": "2"}}}`, func(d *Document) {
		d.Replace(Key("o"), Object(Field("a", Text("0")), Field("b", Object(Named("y", Text("2"))))))
	}},
	{"only what is empty", `{"a": { }, "b": {/**/}, "c": []}`, `{"b": {/**/}, "c": []}`, func(d *Document) {
		for _, key := range []string{"a", "b", "c"} {
			d.DeleteIfEmpty(Key(key))
		}
	}},
}

func TestChanges(t *testing.T) {
	for _, c := range changes {
		for _, newline := range []string{"\n", "\r\n"} {
			if newline != "\n" && !strings.Contains(c.before, "\n") {
				continue
			}
			before, want := strings.ReplaceAll(c.before, "\n", newline), strings.ReplaceAll(c.after, "\n", newline)
			once := edited(t, []byte(before), c.change)
			if diff := cmp.Diff(want, string(once)); diff != "" {
				t.Errorf("%s: %s", c.name, diff)
			}
			if twice := edited(t, once, c.change); !bytes.Equal(once, twice) {
				t.Errorf("%s: a second time gives %q", c.name, twice)
			}
		}
	}
}

func TestMixedLineEndsStay(t *testing.T) {
	for before, want := range map[string]string{
		"{\r\n \"a\": 1\n}": "{\r\n \"a\": 1,\n \"b\": true\n}",
		"{\n \"a\": 1\r\n}": "{\n \"a\": 1,\r\n \"b\": true\r\n}",
	} {
		got := edited(t, []byte(before), func(d *Document) { d.Set(Key("b"), Bool(true)) })
		if back := edited(t, got, deleteB); string(got) != want || string(back) != before {
			t.Errorf("from %q, got %q and back %q", before, got, back)
		}
	}
}

func TestAnyEncodingIsWrittenAsUTF8(t *testing.T) {
	for e, mark := range map[encoding.Encoding]string{
		unicode.UTF8BOM: "\ufeff", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM): "", unicode.UTF16(unicode.BigEndian, unicode.UseBOM): "",
	} {
		before, _ := e.NewEncoder().String(`{"a": "Zürich 🚀", "b": 2}`)
		if got, want := edited(t, []byte(before), deleteB), mark+`{"a": "Zürich 🚀"}`; string(got) != want {
			t.Errorf("%v: got %q, want %q", e, got, want)
		}
	}
}

func TestRefusesWhatItCouldNotWriteBack(t *testing.T) {
	for _, data := range []string{"", "[]", "{", "\xff\xfe{\x00\x00\xd8}\x00"} {
		if _, err := Parse([]byte(data)); err == nil {
			t.Errorf("%q was read", data)
		}
	}
}
