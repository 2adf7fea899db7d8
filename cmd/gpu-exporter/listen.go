package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/exporter-toolkit/web"

	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
)

// loopback is the HTTP server of a command that a person runs at a shell.
type loopback struct{ address, config string }

func loopbackFlags(cmd *kingpin.CmdClause) *loopback {
	l := &loopback{}
	cmd.Flag("web.listen-address", "Where to serve /metrics. If it is busy, a free port is taken.").Default("127.0.0.1:9400").StringVar(&l.address)
	cmd.Flag("web.config.file", "A file that turns on TLS or authentication.").PlaceHolder("FILE").StringVar(&l.config)
	return l
}

// start serves until the program ends, and returns a sentence that says where.
func (l *loopback) start(s *server.Server, log *slog.Logger) (string, error) {
	if err := web.Validate(l.config); err != nil {
		return "", fmt.Errorf("--web.config.file: %w", err)
	}
	busy := ""
	listener, err := net.Listen("tcp", l.address)
	if err != nil {
		busy = fmt.Sprintf(", since %s cannot be used (%v); --web.listen-address chooses another", l.address, errors.Unwrap(err))
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return "", err
		}
	}
	go func() {
		err := web.Serve(listener, s.HTTP(), &web.FlagConfig{WebConfigFile: &l.config}, slog.New(slog.DiscardHandler))
		log.Error("No longer serving metrics", "cause", err)
	}()
	return fmt.Sprintf("metrics at http://%s/metrics%s", listener.Addr(), busy), nil
}

// listen serves until ctx ends. If it is stubborn, it tries again after a fault instead of returning.
func listen(ctx context.Context, s *server.Server, flags *web.FlagConfig, stubborn bool, log *slog.Logger) error {
	for said := ""; ; time.Sleep(time.Second) {
		h := s.HTTP()
		stop := context.AfterFunc(ctx, func() {
			grace, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			_ = h.Shutdown(grace)
		})
		err := web.Validate(*flags.WebConfigFile)
		if err == nil {
			err = web.ListenAndServe(h, flags, log)
		}
		if stop(); errors.Is(err, http.ErrServerClosed) || ctx.Err() != nil {
			return nil
		}
		if err = fmt.Errorf("cannot serve metrics (%w): check --web.listen-address and --web.config.file", err); !stubborn {
			return err
		}
		if err.Error() != said {
			said = err.Error()
			log.Error("Trying again each second", "cause", err)
		}
	}
}
