package main

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// A key in quotes can be mistyped and still compile. Only the key table, which the views come from, may use one.
func TestNoKeyIsReadByItsName(t *testing.T) {
	byName := regexp.MustCompile(`(\w+)(\(\))?\.Get\("[^"]*"`)
	source, read := os.DirFS("../../internal"), 0
	err := fs.WalkDir(source, ".", func(name string, _ fs.DirEntry, err error) error {
		isWritten := strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && !strings.HasSuffix(name, ".gen.go")
		if err != nil || !isWritten || strings.HasPrefix(name, "core/keys/") {
			return err
		}
		text, err := fs.ReadFile(source, name)
		for _, call := range byName.FindAllStringSubmatch(string(text), -1) {
			if receiver := strings.ToLower(call[1]); receiver != "header" && receiver != "query" {
				t.Errorf("%s has %s): use a view", name, call[0])
			}
		}
		read++
		return err
	})
	if err != nil || read == 0 {
		t.Fatalf("read %d files: %v", read, err)
	}
}
