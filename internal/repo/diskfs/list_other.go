//go:build !linux

package diskfs

import "io/fs"

func (f *FS) list(dir string) ([]fs.DirEntry, error) { return f.confined.ReadDir(dir) }
