package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/treefs"
)

// packing is the form of an archive.
type packing int

const (
	plainTar packing = iota
	zippedTar
	// chartTar is zipped, and has its files in one top folder, which is dropped.
	chartTar
)

// archive returns the files of a cached archive.
func (s *Store) archive(key string, form packing, download func() ([]byte, error)) (*repofs.FS, error) {
	return s.contents.Do(key, func() (*repofs.FS, error) {
		var files *repofs.FS
		data, err := s.cached(key, fixed, func() ([]byte, error) {
			data, err := download()
			if err == nil { // a login page must not be kept as the chart
				files, err = unpack(data, form)
			}
			return data, err
		})
		if err != nil || files != nil {
			return files, err
		}
		return unpack(data, form)
	})
}

// unpack works in memory, so no name in an archive can reach the disk.
func unpack(data []byte, form packing) (*repofs.FS, error) {
	if form != plainTar {
		unzipped, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = readLimited(unzipped)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the archive: %w", err)
		}
	}
	var files []treefs.File
	for entries := tar.NewReader(bytes.NewReader(data)); ; {
		file, err := nextFile(entries)
		if errors.Is(err, io.EOF) {
			return treefs.New(files), nil
		} else if err != nil {
			return nil, fmt.Errorf("reading the archive: %w", err)
		}
		if !fs.ValidPath(file.Path) { // without its first element, "../x" would pass for x
			continue
		}
		if form == chartTar {
			_, file.Path, _ = strings.Cut(file.Path, "/")
		}
		files = append(files, file)
	}
}

func nextFile(entries *tar.Reader) (treefs.File, error) {
	for {
		header, err := entries.Next()
		if err != nil {
			return treefs.File{}, err
		}
		content, mode := []byte(header.Linkname), fs.ModeSymlink
		switch header.Typeflag {
		case tar.TypeSymlink:
		case tar.TypeReg:
			mode = 0o644
			content, err = readLimited(entries)
		default:
			continue
		}
		read := func() ([]byte, error) { return bytes.Clone(content), nil }
		return treefs.File{Path: path.Clean(header.Name), Mode: mode, Read: read}, err
	}
}
