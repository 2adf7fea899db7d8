package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/exporter-toolkit/web"

	"github.com/gpuexporter/gpu-exporter/internal/output/pprof"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
)

// shutdownTime is how long a scrape that is under way has to finish.
const shutdownTime = time.Second

// NewServer returns a server of the pipeline's metrics, its page and its profiles.
func (p *Pipeline) NewServer() *server.Server {
	s := server.New(p.served, p.log)
	s.ServePage(p.servePage)
	s.ServeProfiles(p.profiles.profiler((*pprof.Profile).Encode), p.profiles.profiler(encodeFlame))
	return s
}

// Loopback is the HTTP server of a command that a person runs at a shell.
type Loopback struct {
	Address    string // if it is busy, a free port is taken
	ConfigFile string
}

// Start serves a pipeline's metrics until the program ends, and returns a sentence that says where.
func (l *Loopback) Start(p *Pipeline) (string, error) {
	if err := web.Validate(l.ConfigFile); err != nil {
		return "", fmt.Errorf("--web.config.file: %w", err)
	}

	why := ""
	listener, err := net.Listen("tcp", l.Address)
	if err != nil {
		why = fmt.Sprintf(", since %s cannot be used (%v); --web.listen-address chooses another",
			l.Address, errors.Unwrap(err))
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return "", err
	}

	go func() {
		config := &web.FlagConfig{WebConfigFile: &l.ConfigFile}
		err := web.Serve(listener, p.NewServer().HTTP(), config, slog.New(slog.DiscardHandler))
		p.log.Error("No longer serving metrics", "cause", err)
	}()
	return fmt.Sprintf("a page at http://%s/, with /metrics%s", listener.Addr(), why), nil
}

// Listen serves until ctx ends, or until it cannot.
func Listen(ctx context.Context, s *server.Server, config *web.FlagConfig, log *slog.Logger) error {
	if err := web.Validate(*config.WebConfigFile); err != nil {
		return cannotServe(err)
	}
	httpServer := s.HTTP()
	return serveUntilDone(ctx, httpServer, func() error { return web.ListenAndServe(httpServer, config, log) })
}

// serveUntilDone calls serve, which runs a server, and shuts that down when ctx ends.
func serveUntilDone(ctx context.Context, httpServer *http.Server, serve func() error) error {
	stop := context.AfterFunc(ctx, func() {
		grace, cancel := context.WithTimeout(context.Background(), shutdownTime)
		defer cancel()
		_ = httpServer.Shutdown(grace)
	})
	defer stop()

	err := serve()
	if errors.Is(err, http.ErrServerClosed) || ctx.Err() != nil {
		return nil
	}
	return cannotServe(err)
}

// CheckListen reports the usual faults of [Listen] beforehand, so that no log is drained for a server that never runs.
func CheckListen(config *web.FlagConfig) error {
	if err := web.Validate(*config.WebConfigFile); err != nil {
		return cannotServe(err)
	}
	for _, address := range *config.WebListenAddresses {
		if *config.WebSystemdSocket || strings.HasPrefix(address, "vsock://") {
			continue
		}
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return cannotServe(err)
		}
		_ = listener.Close()
	}
	return nil
}

func cannotServe(err error) error {
	return fmt.Errorf("cannot serve metrics (%w): check --web.listen-address and --web.config.file", err)
}

// ListenAndRetry is [Listen] for a server that must outlive its faults.
func ListenAndRetry(ctx context.Context, s *server.Server, config *web.FlagConfig, log *slog.Logger) {
	retry(ctx, log, func() error { return Listen(ctx, s, config, log) })
}

// retry calls try until it succeeds or ctx ends. It logs each new fault.
func retry(ctx context.Context, log *slog.Logger, try func() error) {
	logged := ""
	for ctx.Err() == nil {
		err := try()
		if err == nil {
			return
		}
		if err.Error() != logged {
			logged = err.Error()
			log.Error("Trying again each second", "cause", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}
