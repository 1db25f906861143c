package diag

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// File is a file that findings can point into. Path is from the repo's root, with forward slashes.
type File struct {
	Path string
	Text []byte
	// Private keeps the file's lines out of findings, since they may hold secrets.
	Private bool
}

// Pos is a place in a file. The zero Pos is no place: a default, or a parameter.
type Pos struct {
	File   *File
	Offset int
}

// AtPath is the start of a file or folder whose text is not at hand.
func AtPath(path string) Pos { return Pos{File: &File{Path: path}} }

// At is the position of a line and a byte column, both counted from 1.
func (f *File) At(line, column int) Pos {
	offset := 0
	for ; line > 1; line-- {
		next := bytes.IndexByte(f.Text[offset:], '\n')
		if next < 0 {
			break
		}
		offset += next + 1
	}
	return Pos{f, min(offset+column-1, len(f.Text))}
}

// Or returns p, or fallback if p is no place.
func (p Pos) Or(fallback Pos) Pos {
	if p.File == nil {
		return fallback
	}
	return p
}

// Path is the file's path, or "" for no place.
func (p Pos) Path() string {
	if p.File == nil {
		return ""
	}
	return p.File.Path
}

// LineColumn counts from 1, and columns in characters. No place is 0, 0.
func (p Pos) LineColumn() (line, column int) {
	if p.File == nil {
		return 0, 0
	}
	before := p.File.Text[:p.Offset]
	return 1 + bytes.Count(before, []byte("\n")), 1 + utf8.RuneCount(before[p.lineStart():])
}

func (p Pos) lineStart() int { return bytes.LastIndexByte(p.File.Text[:p.Offset], '\n') + 1 }

// around is the text of p's line before and after p. A minified file is one long line, so each side is bounded.
func (p Pos) around() (before, after string) {
	const bound = 4096
	text := p.File.Text
	rest, _, _ := bytes.Cut(text[p.Offset:min(p.Offset+bound, len(text))], []byte("\n"))
	return string(text[max(p.lineStart(), p.Offset-bound):p.Offset]), string(bytes.TrimRight(rest, "\r"))
}

func (p Pos) String() string {
	line, column := p.LineColumn()
	return fmt.Sprintf("%s:%d:%d", p.Path(), line, column)
}
