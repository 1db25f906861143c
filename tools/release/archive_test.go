package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"testing"
)

// The tar archive is unpacked and run in test/install.
func TestTheWindowsArchiveHoldsItsFiles(t *testing.T) {
	packed, err := packZip([]file{{"folder/name.exe", "main.go", 0o755}})
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	got, err := fs.ReadFile(archive, "folder/name.exe")
	if want, _ := os.ReadFile("main.go"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%d bytes came back: %v", len(got), err)
	}
}
