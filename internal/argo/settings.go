package argo

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/Masterminds/semver/v3"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// Settings are those of an Argo CD that change what it renders.
type Settings struct {
	Version Version
	// KustomizeBuildOptions are flags for "kustomize build". Unless they are stated, nothing is known of them.
	KustomizeBuildOptions       string
	StatesKustomizeBuildOptions bool
}

// Version is a minor version of Argo CD. The zero value stands for the default.
type Version struct{ Major, Minor uint64 }

var defaultVersion = Version{3, 4}

// ParseVersion reads a text such as "3.5" or "v3.5.1". An empty one is the default.
func ParseVersion(text string) (Version, error) {
	if text == "" {
		return Version{}, nil
	}
	parsed, err := semver.NewVersion(text)
	if err != nil || parsed.Major() < 2 || !strings.Contains(text, ".") {
		return Version{}, fmt.Errorf("%q is not a version of Argo CD", text)
	}
	return Version{parsed.Major(), parsed.Minor()}, nil
}

func (v Version) String() string {
	v = cmp.Or(v, defaultVersion)
	return fmt.Sprintf("%d.%d", v.Major, v.Minor)
}

func (v Version) isAtLeast(major, minor uint64) bool {
	v = cmp.Or(v, defaultVersion)
	return v.Major > major || v.Major == major && v.Minor >= minor
}

// HasHelm4 tells Helm 4.2 from Helm 3.
func (v Version) HasHelm4() bool { return v.isAtLeast(3, 5) }

// ConfirmsDeletions reports whether it knows Prune=confirm. Otherwise it deletes without asking.
func (v Version) ConfirmsDeletions() bool { return v.isAtLeast(2, 14) }

// TracksByLabel reports whether, by default, it marks its objects with a label and not an annotation.
func (v Version) TracksByLabel() bool { return !v.isAtLeast(3, 0) }

// ValuesDocuments gives the texts that its Helm parses of a values file and merges, each with the file's line
// numbers. Helm 3 hands the parser the whole file, of which that reads the first document.
func (v Version) ValuesDocuments(file []byte) ([][]byte, error) {
	if !v.HasHelm4() {
		return [][]byte{file}, nil
	}
	var documents [][]byte
	newline := []byte("\n")
	for reader, linesAbove := kyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(file))), 0; ; {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil { // its own words quote the line
			return nil, errors.New(`text follows "---" on its line`)
		}
		documents = append(documents, append(bytes.Repeat(newline, linesAbove), document...))
		linesAbove += bytes.Count(document, newline) + 1
	}
}
