package importer

import (
	"errors"
	"fmt"
	"os"
	"path"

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
	// Replaces and Unchanged say that a file is there already, with other text or the same.
	Replaces, Unchanged bool
}

// Describe says what became of the file, which the user knows by this name.
func (f File) Describe(name string) string {
	line := "wrote " + name
	if f.Unchanged {
		line = "unchanged " + name
	} else if f.Replaces {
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

// Write puts the file in the repo. It replaces only a file that was seen and may be, and then in one step.
func (f File) Write(repo *os.Root) error {
	switch {
	case f.Unchanged:
		return nil
	case !f.Replaces:
		return create(repo, f.Path, f.Text, 0o666)
	}
	old, err := repo.Stat(f.Path)
	if err != nil {
		return err
	}
	temporary := path.Join(path.Dir(f.Path), ".import-in-progress")
	if err := create(repo, temporary, f.Text, old.Mode().Perm()); err != nil {
		return err
	}
	if err := repo.Chmod(temporary, old.Mode().Perm()); err != nil { // the umask may have narrowed it
		return errors.Join(err, repo.Remove(temporary))
	}
	return repo.Rename(temporary, f.Path)
}

func create(repo *os.Root, name string, text []byte, mode os.FileMode) error {
	if err := repo.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := repo.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, repo.Remove(name))
	}
	return nil
}
