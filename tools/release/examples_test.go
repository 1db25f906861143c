package main

import (
	"io/fs"
	"os"
	"regexp"
	"testing"
)

// A job on a newer version than production's could pass files that production refuses, and a tag written here
// would be missing or old. So each example has the reader fill in a version.
func TestExamplesLeaveTheVersionToTheReader(t *testing.T) {
	install := regexp.MustCompile(`argocd-fanout(?:/argocd-fanout|/cmd/argocd-fanout)@([^"\s]+)|FANOUT_VERSION: *(\S+)`)
	examples, installs := os.DirFS("../../examples"), 0
	err := fs.WalkDir(examples, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := fs.ReadFile(examples, name)
		for _, match := range install.FindAllSubmatch(text, -1) {
			if installs++; string(match[1]) != "TAG-OR-COMMIT" {
				t.Errorf("%s has %s", name, match[0])
			}
		}
		return err
	})
	if err != nil || installs == 0 {
		t.Fatalf("found %d installs: %v", installs, err)
	}
}
