package repofs

import (
	"crypto/sha256"
	"fmt"
	"io"
	"path"
)

type digestKey struct {
	name string
	deep bool
}

// Digest sums up a file, or the files in a directory, and with deep also those below it.
// Whatever cannot be read counts as absent, since a render that needs it fails either way.
func (f *FS) Digest(name string, deep bool) string {
	digest, _ := f.digests.Do(digestKey{name, deep}, func() (string, error) {
		sum := sha256.New()
		f.sum(sum, name, deep, map[string]bool{})
		return string(sum.Sum(nil)), nil
	})
	return digest
}

func (f *FS) sum(to io.Writer, name string, deep bool, seen map[string]bool) {
	resolved, mode, err := f.RealPath(name)
	if err != nil {
		return
	}
	if !mode.IsDir() {
		if data, err := f.ReadFile(resolved); err == nil {
			fmt.Fprintf(to, "%q %d %s", name, len(data), data)
		}
		return
	}
	fmt.Fprintf(to, "%q %q", name, resolved)
	if seen[resolved] || !deep && len(seen) > 0 {
		return
	}
	seen[resolved] = true
	entries, _ := f.ReadDir(resolved)
	for _, entry := range entries {
		f.sum(to, path.Join(resolved, entry.Name()), deep, seen)
	}
}
