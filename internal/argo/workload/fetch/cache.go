package fetch

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"
)

const (
	// DefaultCacheBytes bounds the cache.
	DefaultCacheBytes = 2 << 30
	// inUseFor is how long after its last use another run may still be reading an entry.
	inUseFor = 10 * time.Minute
	// layout is part of each entry's name, so that programs with different layouts can share a folder.
	layout     = "2 "
	nameLength = 32
)

// errOffline is the cause when something must be fetched and Options.Offline forbids it.
var errOffline = errors.New("not in the cache; run once without --offline")

func damaged(entry string) error {
	return fmt.Errorf("the cache entry %s is damaged; run once without --offline", entry)
}

func (s *Store) cachePath(folder, key string) string {
	sum := sha256.Sum256([]byte(layout + key))
	return filepath.Join(s.options.CacheDir, folder, hex.EncodeToString(sum[:])[:nameLength])
}

// lifetime says whether a key's content can change.
type lifetime bool

const (
	fixed    lifetime = true  // read from the cache whenever it is there
	changing lifetime = false // downloaded each run, and kept for offline runs
)

// cached returns the content for a key. An entry is its checksum and then the content. It is renamed into
// place, so it is whole or absent whatever else runs or is killed.
func (s *Store) cached(key string, life lifetime, download func() ([]byte, error)) ([]byte, error) {
	name, missing := s.cachePath("files", key), errOffline
	if s.options.CacheDir != "" && (life == fixed || s.options.Offline) {
		if entry, err := os.ReadFile(name); err == nil {
			data := entry[min(len(entry), sha256.Size):]
			if sum := sha256.Sum256(data); bytes.HasPrefix(entry, sum[:]) {
				markUsed(name)
				return data, nil
			}
			missing = damaged(name)
		}
	}
	if s.options.Offline {
		return nil, missing
	}
	data, err := download()
	if err != nil || s.options.CacheDir == "" {
		return data, err
	}
	sum := sha256.Sum256(data)
	entry := append(sum[:], data...)
	if old, _ := os.ReadFile(name); bytes.Equal(old, entry) { // a write waits for the disk
		markUsed(name)
		return data, nil
	}
	s.cacheGrew.Store(true)
	if err = os.MkdirAll(filepath.Dir(name), 0o700); err == nil {
		err = maybe.WriteFile(name, entry, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("writing to the cache: %w", err)
	}
	return data, nil
}

func markUsed(entry string) {
	_ = os.Chtimes(entry, time.Time{}, time.Now()) // a cache that is read-only still serves
}

type cacheEntry struct {
	path string
	used time.Time
	size int64
}

// trimCache removes the entries that were used longest ago, until the rest fit.
func trimCache(dir string, limit int64) {
	var entries []cacheEntry
	var total int64
	// The user may have named a folder that holds other things too.
	ours := strings.Repeat("[0-9a-f]", nameLength)
	for _, pattern := range []string{"files/" + ours, "files/." + ours + "*", "git/" + ours + "/*"} {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are valid
		for _, name := range names {
			entry := measure(filepath.Join(dir, name))
			entries, total = append(entries, entry), total+entry.size
		}
	}
	slices.SortFunc(entries, func(a, b cacheEntry) int { return a.used.Compare(b.used) })
	for _, entry := range entries {
		if total > limit && time.Since(entry.used) > inUseFor && os.RemoveAll(entry.path) == nil {
			total -= entry.size
		}
	}
}

func measure(path string) cacheEntry {
	entry := cacheEntry{path: path}
	_ = filepath.Walk(path, func(name string, info fs.FileInfo, _ error) error {
		if info == nil { // another run has removed it
			return nil
		}
		if name == path {
			entry.used = info.ModTime()
		}
		entry.size += info.Size()
		return nil
	})
	return entry
}
