// Package ballast keeps the collector from running many times while the heap is small, without letting a large heap
// grow further. It imports nothing, so that it starts before the libraries do: the block then comes fresh from the
// system and is never touched, so it takes no memory. Later on, Go might reuse freed memory and have to clear it all.
package ballast

// Block is exported only so that it stays alive.
var Block []byte

func init() { Block = make([]byte, 32<<20) }
