package serve

import (
	"container/list"
	"sync"
)

// cache keeps the values last used, within a total size.
type cache[V any] struct {
	limit int64

	mu     sync.Mutex
	total  int64
	byKey  map[string]*list.Element
	recent list.List // of cached, the latest first
}

type cached[V any] struct {
	key   string
	value *V
	size  int64
}

func newCache[V any](limit int64) *cache[V] {
	return &cache[V]{limit: limit, byKey: map[string]*list.Element{}}
}

func (c *cache[V]) get(key string) *V {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.byKey[key]
	if entry == nil {
		return nil
	}
	c.recent.MoveToFront(entry)
	return entry.Value.(cached[V]).value
}

func (c *cache[V]) put(key string, value *V, size int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if size > c.limit || c.byKey[key] != nil {
		return
	}
	c.byKey[key] = c.recent.PushFront(cached[V]{key, value, size})
	for c.total += size; c.total > c.limit; {
		oldest := c.recent.Remove(c.recent.Back()).(cached[V])
		delete(c.byKey, oldest.key)
		c.total -= oldest.size
	}
}

func (c *cache[V]) size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total
}
