package jsonedit

import (
	"slices"
	"sync"

	"github.com/tailscale/hujson"
)

// Each change parses the document again, which is too slow for one change on each of a thousand clusters. A batch
// works many out on the same text, and makes them at once.
type batch struct {
	changes [][]splice
	addedTo map[*hujson.Value]bool
	// style is that of the file, which takes a walk over all of it.
	style func() style
}

func (b *batch) addsAgainTo(holder *hujson.Value) bool {
	if b == nil {
		return false
	}
	again := b.addedTo[holder]
	b.addedTo[holder] = true
	return again
}

// gather gives the splices of a change at each path, and makes none.
func (d *Document) gather(paths []Path, change func(Path)) [][]splice {
	d.batch = &batch{addedTo: map[*hujson.Value]bool{}, style: sync.OnceValue(d.fileStyle)}
	defer func() { d.batch = nil }()
	for _, path := range paths {
		change(path)
	}
	return d.batch.changes
}

// SetAll is Set at paths that lead through different members of one object. The value is no object and no list.
func (d *Document) SetAll(paths []Path, v Value) {
	if len(paths) == 0 {
		return
	}
	d.Set(paths[0], v) // so that the object is there, and has a member to go by
	if splices := slices.Concat(d.gather(paths[1:], func(path Path) { d.Set(path, v) })...); len(splices) > 0 {
		slices.SortStableFunc(splices, func(a, b splice) int { return a.start - b.start })
		d.apply(splices...)
	}
}

// DeleteAll is Delete at paths that end in a key. Neighbours share a comma or a line end, so each
// round leaves every other one for the next.
func (d *Document) DeleteAll(paths []Path) {
	for changes := d.gather(paths, d.Delete); len(changes) > 0; changes = d.gather(paths, d.Delete) {
		slices.SortFunc(changes, func(a, b []splice) int { return a[0].start - b[0].start })
		var apart []splice
		for _, change := range changes {
			if len(apart) == 0 || apart[len(apart)-1].end < change[0].start {
				apart = append(apart, change...)
			}
		}
		d.apply(apart...)
	}
}
