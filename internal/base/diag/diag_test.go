package diag

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func at(path, text, mark string) Pos {
	return Pos{&File{Path: path, Text: []byte(text)}, strings.Index(text, mark)}
}

func TestTheCaretStandsUnderThePlace(t *testing.T) {
	var l List
	l.Add(BadValue, at("f", "{\r\n\t\"日本é\": X\r\n}", "X"), "m").WithHint("h")
	want := "f:2:9: error: m [bad-value]\n    2 |  \"日本é\": X\n      |           ^\n  hint: h\n"
	if got := l.Text(false); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if coloured := l.Text(true); !strings.Contains(coloured, "\x1b[1;31merror") {
		t.Errorf("no colour in %q", coloured)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const hostile = "a,b:%0A\n::set-env name=X::\x1b[2J\u202e[x](y)"
	var l List
	l.Add(BadValue, at(hostile, hostile, "a"), "%s", hostile).WithHint("%s", hostile).Citing(AtPath(hostile), hostile)
	if text := l.Text(false); strings.ContainsAny(text, "\x1b\u202e") || strings.Contains(text, "\n::") {
		t.Errorf("text: %q", text)
	}
	if github := l.GitHub(); strings.Count(github, "\n") != 1 || !strings.HasPrefix(github, "::error file=a%2Cb%3A%250A%0A%3A%3Aset-env") {
		t.Errorf("annotation: %q", github)
	}
	var sarif bytes.Buffer
	if err := l.WriteSARIF(&sarif, "v1"); err != nil || !json.Valid(sarif.Bytes()) || !strings.Contains(sarif.String(), `\\[x\\](y)`) {
		t.Errorf("SARIF: %v\n%s", err, &sarif)
	}
}

func TestNoFormatShowsCredentials(t *testing.T) {
	const url = "https://me:hunter2@git.example.com/x"
	var l List
	l.Add(BadValue, at("f", strings.Repeat(" ", 60)+`"`+url+`", "x": X`+strings.Repeat(" ", 99), "X"), "%q", url).WithHint("%s", url)
	var all bytes.Buffer
	all.WriteString(l.Text(false) + l.GitHub())
	if err := l.WriteJSON(&all); err != nil || strings.Contains(all.String(), "hunter") {
		t.Errorf("%v\n%s", err, &all)
	}
}

func TestCuttingKeepsErrors(t *testing.T) {
	file := &File{Path: "f", Text: bytes.Repeat([]byte("x\n"), 5000)}
	var l List
	for i := range 4000 {
		l.Add(Ignored, Pos{file, 2 * i}, "a warning")
	}
	l.Add(BadValue, Pos{file, 9000}, "the error")
	l = l.Sorted().Sorted()
	if len(l) != MaxPerFile+1 || !l.HasErrors() || !strings.Contains(l.Text(false), "3501 more findings") {
		t.Errorf("%d findings: %s", len(l), l.Summary())
	}
	if text := l.TextWithin(2000); len(text) > 2000 || !strings.HasPrefix(text, "f:4501:1: error") || !strings.Contains(text, "not shown: ") {
		t.Errorf("%d bytes:\n%s", len(text), text)
	}
}
