package argo

import (
	"iter"
	"strings"
)

// FolderKind is how Argo CD reads a folder when the source names no tool.
type FolderKind int

// UnseenFolder is for a folder that the caller cannot list.
const (
	UnseenFolder FolderKind = iota
	ChartFolder
	KustomizeFolder
	PlainFolder
)

// KindOfFolder decides by the sorted names of a folder's files, without its subfolders.
// The last telling name wins, so a kustomization wins over a Chart.yaml.
func KindOfFolder(files iter.Seq[string]) FolderKind {
	kind := PlainFolder
	for name := range files {
		switch {
		case IsKustomization(name):
			kind = KustomizeFolder
		case strings.HasSuffix(name, "Chart.yaml"):
			kind = ChartFolder
		}
	}
	return kind
}

// IsKustomization reports whether a file's name is one that Kustomize reads.
func IsKustomization(name string) bool {
	return name == "kustomization.yaml" || name == "kustomization.yml" || name == "Kustomization"
}
