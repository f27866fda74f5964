// Package cache keeps responses in memory.
package cache

import "time"

const lifetime = 365 * 24 * time.Hour

type entry struct {
	body   []byte
	stored time.Time
}

// A Cache maps URLs to responses.
type Cache struct {
	entries map[string]entry
}

// New returns an empty cache.
func New() *Cache {
	return &Cache{entries: map[string]entry{}}
}

// Get returns the response for url, if it is fresh.
func (c *Cache) Get(url string) ([]byte, bool) {
	e, ok := c.entries[url]
	return e.body, ok && time.Since(e.stored) < lifetime
}

// Put stores a response.
func (c *Cache) Put(url string, body []byte) {
	c.entries[url] = entry{body, time.Now()}
}

func (c *Cache) purge() { clear(c.entries) }
