package repofs

import (
	"path"
	"regexp"
)

var submodulePath = regexp.MustCompile(`(?mi)^\s*path\s*=\s*(?:"(.*)"|([^#;\n]*[^#;\s]))`)

// Submodules lists the folders that .gitmodules names.
func (f *FS) Submodules() (dirs []string) {
	modules, _ := f.ReadFile(".gitmodules") // most repos have none
	for _, match := range submodulePath.FindAllStringSubmatch(string(modules), -1) {
		dirs = append(dirs, path.Clean(match[1]+match[2]))
	}
	return dirs
}

// IsAbsentSubmodule reports whether dir looks like a git submodule that is not checked out.
// Git tracks no other empty directory.
func (f *FS) IsAbsentSubmodule(dir string) bool {
	entries, err := f.Entries(dir)
	return err == nil && len(entries) == 0 && f.IsFile(".gitmodules")
}
