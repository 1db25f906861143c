package gitrepo

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const checksumFile = "checksum"

// IsIntact reports whether a repo that Fetch made still has the files that it had then.
// "git fsck" would tell too, but unpacks every object.
func IsIntact(dir string) bool {
	recorded, _ := os.ReadFile(filepath.Join(dir, checksumFile))
	sum, err := checksum(dir)
	return err == nil && bytes.Equal(sum, recorded)
}

func recordChecksum(dir string) error {
	sum, err := checksum(dir)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, checksumFile), sum, 0o600)
}

func checksum(dir string) ([]byte, error) {
	sum, files := crc32.NewIEEE(), os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == checksumFile {
			return err
		}
		file, err := files.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		fmt.Fprint(sum, name)
		_, err = io.Copy(sum, file)
		return err
	})
	return sum.Sum(nil), err
}
