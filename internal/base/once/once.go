// Package once remembers the result of slow work by key.
package once

import "sync"

// Map runs the work for each key once, however many ask at the same time. The zero value is empty.
type Map[K comparable, V any] struct {
	results sync.Map
}

// Do returns the result of the first work given for key, a failure included.
func (m *Map[K, V]) Do(key K, work func() (V, error)) (V, error) {
	result, ok := m.results.Load(key)
	if !ok {
		result, _ = m.results.LoadOrStore(key, sync.OnceValues(work))
	}
	return result.(func() (V, error))()
}
