package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/exporter-toolkit/web"

	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
)

// SharedPort lets the sidecars on one host's network be scraped at one port, which is all that a scraper can know.
//
// Each serves on a free port of its own. One of them also holds the shared port, and redirects ?pod=NAME to that
// sidecar's own. So no sidecar's metrics pass through another, and each keeps its TLS and authentication.
//
// They find one another by abstract Unix sockets, which belong to the network namespace and go with their process.
type SharedPort struct {
	Name   string
	Server *server.Server
	Config *web.FlagConfig // its first address is the shared one
	Log    *slog.Logger
}

// lookupTime is how long a sidecar has to say which port is its own.
const lookupTime = 5 * time.Second

// Serve serves until ctx ends, and outlives any fault.
func (s SharedPort) Serve(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { retry(ctx, s.Log, func() error { return s.serveOwnPort(ctx) }) })
	running.Go(func() { retry(ctx, s.Log, func() error { return s.serveSharedPort(ctx) }) })
	running.Wait()
}

func (s SharedPort) address() string { return (*s.Config.WebListenAddresses)[0] }

// turnSocket is held by the sidecar whose turn it is to hold the shared port.
func (s SharedPort) turnSocket() string { return "@gpu-exporter/" + s.address() }

// portSocket tells each client the port of the sidecar with a name.
func (s SharedPort) portSocket(name string) string { return s.turnSocket() + "/" + name }

func (s SharedPort) serveOwnPort(ctx context.Context) error {
	host, _, err := net.SplitHostPort(s.address())
	if err != nil {
		return cannotServe(err)
	}
	own, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return cannotServe(err)
	}
	defer func() { _ = own.Close() }()

	lookups, err := net.Listen("unix", s.portSocket(s.Name))
	if err != nil {
		return cannotServe(err)
	}
	defer func() { _ = lookups.Close() }()
	go tellPort(lookups, own.Addr().(*net.TCPAddr).Port)

	return s.serveOn(ctx, own, s.Server)
}

func tellPort(lookups net.Listener, port int) {
	for {
		client, err := lookups.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(time.Second) // there may be no descriptor to spare
			continue
		}
		_, _ = fmt.Fprintln(client, port)
		_ = client.Close()
	}
}

func (s SharedPort) serveSharedPort(ctx context.Context) error {
	turn, err := s.awaitTurn(ctx)
	if err != nil {
		return cannotServe(err)
	}
	defer func() { _ = turn.Close() }()

	shared, err := net.Listen("tcp", s.address())
	if err != nil {
		return cannotServe(err)
	}
	defer func() { _ = shared.Close() }()
	return s.serveOn(ctx, shared, http.HandlerFunc(s.redirect))
}

// awaitTurn returns once it holds the turn's socket. That accepts no connection, so one ends only when its holder does.
func (s SharedPort) awaitTurn(ctx context.Context) (net.Listener, error) {
	for {
		turn, err := net.Listen("unix", s.turnSocket())
		if !errors.Is(err, syscall.EADDRINUSE) {
			return turn, err
		}
		holder, err := net.Dial("unix", s.turnSocket())
		if err != nil {
			return nil, err
		}

		stop := context.AfterFunc(ctx, func() { _ = holder.Close() })
		_, _ = holder.Read(make([]byte, 1))
		stop()
		_ = holder.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
}

func (s SharedPort) serveOn(ctx context.Context, listener net.Listener, handler http.Handler) error {
	httpServer := s.Server.HTTP()
	httpServer.Handler = handler
	return serveUntilDone(ctx, httpServer, func() error { return web.Serve(listener, httpServer, s.Config, s.Log) })
}

// redirect sends a request to the sidecar that it names. One that names none is for this one.
func (s SharedPort) redirect(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Query().Get("pod")
	if name == "" {
		s.Server.ServeHTTP(w, r)
		return
	}
	port, err := s.portOf(name)
	if err != nil {
		http.Error(w, "No sidecar on this host has that name.", http.StatusNotFound)
		return
	}

	asked := url.URL{Host: r.Host}
	target := *r.URL
	target.Host = net.JoinHostPort(asked.Hostname(), strconv.Itoa(int(port)))
	http.Redirect(w, r, target.String(), http.StatusTemporaryRedirect)
}

func (s SharedPort) portOf(name string) (uint16, error) {
	sidecar, err := net.Dial("unix", s.portSocket(name))
	if err != nil {
		return 0, err
	}
	defer func() { _ = sidecar.Close() }()

	var port uint16
	_ = sidecar.SetDeadline(time.Now().Add(lookupTime))
	_, err = fmt.Fscanf(sidecar, "%5d", &port)
	return port, err
}
