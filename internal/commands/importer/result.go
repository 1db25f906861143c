package importer

import (
	"fmt"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

// Result is the outcome of an import. All of the input came back equal unless Findings has an error.
type Result struct {
	Files    []File
	Findings diag.List
	// Applications counts those that were read or generated, and Equal those that Files give back.
	Applications, Equal int
	// SetsLeft counts the ApplicationSets that could not be expanded.
	SetsLeft int
}

// Summary is the outcome in a line.
func (r *Result) Summary() string {
	summary := fmt.Sprintf("%d of %s came back equal", r.Equal, diag.Plural(r.Applications, "Application"))
	if r.SetsLeft > 0 {
		summary += fmt.Sprintf("; %s not imported", diag.Plural(r.SetsLeft, "ApplicationSet"))
	}
	return summary
}

// File is a file to write. Path is from the repo's root.
type File struct {
	Path string
	Text []byte
	// Applications is how many it gives. Disabled is how many more it holds, switched off.
	Applications, Disabled int
	// Old is the text that is there already, or nil. Merged says that Text only adds to it.
	Old               []byte
	Merged, Unchanged bool
}

// Describe says what became of the file, which the user knows by this name.
func (f File) Describe(name string) string {
	line := "wrote " + name
	switch {
	case f.Unchanged:
		line = "unchanged " + name
	case f.Merged:
		line = "added to " + name
	case f.Old != nil:
		line = "replaced " + name
	}
	if f.Applications+f.Disabled > 0 {
		line += ": " + diag.Plural(f.Applications, "Application")
	}
	if f.Disabled > 0 {
		line += fmt.Sprintf(", %d disabled", f.Disabled)
	}
	return line
}
