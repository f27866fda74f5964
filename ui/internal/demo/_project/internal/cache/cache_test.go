package cache

import (
	"sync"
	"testing"
)

func TestConcurrent(t *testing.T) {
	c := New()
	var requests sync.WaitGroup
	requests.Go(func() { c.Put("/a", nil) })
	requests.Go(func() { c.Get("/a") })
	requests.Wait()
}
