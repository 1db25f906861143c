package importer

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

// A folder may hold Helm templates and the like. One that does not parse matters only if it names what we look for.
var namesOurKinds = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`kind"?:\s*["']?Application|argocd\.argoproj\.io/secret-type`)
})

var manifestEndings = []string{".yaml", ".yml", ".json"}

// AddPath reads a file, or every YAML and JSON file under a folder.
func (in *Input) AddPath(path string) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		in.addFile(path, func([]byte) bool { return true })
		return
	}
	// The walk never fails as a whole: each error becomes a finding.
	_ = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		file := filepath.Join(path, name)
		switch {
		case err != nil:
			in.unreadable(file, err)
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains(manifestEndings, strings.ToLower(filepath.Ext(name))):
			in.addFile(file, namesOurKinds().Match)
		}
		return nil
	})
}

func (in *Input) addFile(path string, matters func(document []byte) bool) {
	data, err := os.ReadFile(path)
	if err != nil {
		in.unreadable(path, err)
		return
	}
	in.add(filepath.ToSlash(filepath.Clean(path)), data, matters)
}

func (in *Input) unreadable(path string, err error) {
	in.findings.Add(diag.Unreadable, diag.AtPath(filepath.ToSlash(path)), "%v", err).
		WithHint("check the path and its permissions")
}
