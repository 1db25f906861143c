package expand

import "slices"

// Replacing gives the objects as they are when some app files, sorted, have the content that another run saw.
// It reports false if two of them then have one name. The result has no placements and no findings.
func (r *Result) Replacing(files []string, other *Result) (_ *Result, unique bool) {
	isReplaced := func(o Object) bool {
		if o.Placement == nil {
			return false
		}
		_, found := slices.BinarySearch(files, o.Placement.File)
		return found
	}
	added := slices.DeleteFunc(slices.Clone(other.Objects), func(o Object) bool { return !isReplaced(o) })
	objects := make([]Object, 0, len(r.Objects)+len(added))
	for _, kept := range r.Objects {
		if isReplaced(kept) {
			continue
		}
		for ; len(added) > 0 && compareIdentity(added[0], kept) <= 0; added = added[1:] {
			if objects = append(objects, added[0]); compareIdentity(added[0], kept) == 0 {
				return nil, false
			}
		}
		objects = append(objects, kept)
	}
	return &Result{Objects: append(objects, added...), Fleet: r.Fleet}, true
}
