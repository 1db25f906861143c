package main

import (
	"io/fs"
	"os"
	"regexp"
	"testing"
)

// A job on a newer version than production's could pass files that production refuses.
func TestExamplesInstallAPinnedVersion(t *testing.T) {
	install, pin := regexp.MustCompile(`cmd/argocd-fanout@([^"\s]+)`), regexp.MustCompile(`FANOUT_VERSION: v\d+\.\d+\.\d+`)
	examples, installs := os.DirFS("../../examples"), 0
	err := fs.WalkDir(examples, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := fs.ReadFile(examples, name)
		for _, match := range install.FindAllSubmatch(text, -1) {
			installs++
			if string(match[1]) != "$FANOUT_VERSION" || !pin.Match(text) {
				t.Errorf("%s installs %s, and not a pinned FANOUT_VERSION", name, match[1])
			}
		}
		return err
	})
	if err != nil || installs == 0 {
		t.Fatalf("found %d installs: %v", installs, err)
	}
}
