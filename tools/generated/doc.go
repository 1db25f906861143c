// Package generated has only tests: they fail when a committed file drifts from the code that it is made from.
//
// To write the files again: go test ./tools/generated -update
package generated
