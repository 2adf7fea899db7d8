package server

import (
	"context"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

const (
	maxConnections = 128
	maxHeaderBytes = 16 << 10
	// connectionBytes is about what a connection takes with the largest header: that, its buffers and its stack.
	connectionBytes = 40 << 10
	// keptAnswers is how many answers may be on their way whatever the memory budget says.
	keptAnswers = 4
)

// connection is one client's. It is also how scrapers are told apart: each Prometheus keeps its own open, where
// replicas can share an address, and all have the same headers.
type connection struct {
	net.Conn
	births births

	// The lock of connections guards these.
	memory  quota.Account // with that of an answer that is on its way
	usedAt  time.Time
	scraper *scraper // nil unless it is a scraper's

	awaitsProfile bool
}

// isInUse tells a connection that is silent for a reason from one that has stalled.
func (c *connection) isInUse() bool { return c.scraper != nil || c.awaitsProfile }

func (c *connection) isSending() bool { return c.memory.Bytes() > connectionBytes }

// connections keeps the open connections under their cap.
type connections struct {
	mu  sync.Mutex
	all map[net.Conn]*connection

	visits [2 * assumedReplicas]visit // the latest first
}

type connectionKey struct{}

// connectionOf returns nil for a request that did not come through [Server.HTTP].
func connectionOf(r *http.Request) *connection {
	c, _ := r.Context().Value(connectionKey{}).(*connection)
	return c
}

// open is an http.Server's ConnContext. At the cap it closes an old connection and not the new one, so that clients
// that stall cannot lock scrapers out.
func (cs *connections) open(ctx context.Context, conn net.Conn) context.Context {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.all == nil {
		cs.all = map[net.Conn]*connection{}
	}
	if len(cs.all) >= maxConnections {
		cs.shed(slices.MinFunc(slices.Collect(maps.Values(cs.all)), leastNeededFirst))
	}

	c := &connection{Conn: conn, memory: quota.Account{Use: quota.Connections}, usedAt: time.Now()}
	c.memory.Force(connectionBytes)
	cs.all[conn] = c
	return context.WithValue(ctx, connectionKey{}, c)
}

// leastNeededFirst puts the connections that are in use last, and otherwise the most recently used.
func leastNeededFirst(a, b *connection) int {
	switch {
	case !a.isInUse() && b.isInUse():
		return -1
	case a.isInUse() && !b.isInUse():
		return 1
	default:
		return a.usedAt.Compare(b.usedAt)
	}
}

// hold sets the bytes of the answer that a request's connection is sending. If the budget has no room for them, the
// connection that has been sending for longest is closed.
func (cs *connections) hold(r *http.Request, bytes int) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := connectionOf(r)
	if c == nil || cs.all[c.Conn] == nil {
		return
	}

	growth := connectionBytes + bytes - c.memory.Bytes()
	c.usedAt = time.Now()
	if c.memory.Take(growth) {
		return
	}

	sending := slices.Collect(maps.Values(cs.all))
	sending = slices.DeleteFunc(sending, func(c *connection) bool { return !c.isSending() })
	c.memory.Force(growth)
	if len(sending) >= keptAnswers {
		cs.shed(slices.MinFunc(sending, leastNeededFirst))
	}
}

func (cs *connections) setAwaitsProfile(r *http.Request, awaits bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c := connectionOf(r); c != nil {
		c.awaitsProfile = awaits
	}
}

// change is an http.Server's ConnState.
func (cs *connections) change(conn net.Conn, state http.ConnState) {
	cs.mu.Lock()
	defer cs.mu.Unlock()

	c := cs.all[conn]
	switch {
	case c == nil: // it has been shed
	case state == http.StateClosed || state == http.StateHijacked:
		cs.forget(c)
	default:
		c.usedAt = time.Now()
	}
}

// shed and forget need the lock.
func (cs *connections) shed(c *connection) {
	quota.Shed(quota.Connections, 1)
	cs.forget(c)
	go func() { _ = c.Close() }() // with TLS it writes, and so can block
}

func (cs *connections) forget(c *connection) {
	cs.noteClosed(c)
	c.memory.Close()
	delete(cs.all, c.Conn)
}
