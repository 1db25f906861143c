package serve

import (
	"container/list"
	"sync"
)

// reply is what one commit and one set of parameters give: elements, or a refusal for what the files hold.
type reply struct {
	body     []byte
	elements int
	refusal  *refusal
}

// replyCache keeps the replies last used, within a number of bytes.
type replyCache struct {
	limit int64

	mu     sync.Mutex
	bytes  int64
	byKey  map[string]*list.Element
	recent list.List // of cachedReply, the latest first
}

type cachedReply struct {
	key   string
	reply *reply
	bytes int64
}

func newReplyCache(limit int64) *replyCache {
	return &replyCache{limit: limit, byKey: map[string]*list.Element{}}
}

func (c *replyCache) get(key string) *reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.byKey[key]
	if entry == nil {
		return nil
	}
	c.recent.MoveToFront(entry)
	return entry.Value.(cachedReply).reply
}

func (c *replyCache) put(key string, r *reply) {
	const bookkeeping = 256
	size := int64(bookkeeping + len(key) + len(r.body) + r.refusal.size())
	c.mu.Lock()
	defer c.mu.Unlock()
	if size > c.limit || c.byKey[key] != nil {
		return
	}
	c.byKey[key] = c.recent.PushFront(cachedReply{key, r, size})
	for c.bytes += size; c.bytes > c.limit; {
		oldest := c.recent.Remove(c.recent.Back()).(cachedReply)
		delete(c.byKey, oldest.key)
		c.bytes -= oldest.bytes
	}
}

func (c *replyCache) size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes
}
