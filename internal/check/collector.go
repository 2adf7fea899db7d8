package check

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/otlpenv"
)

const dialTimeout = 3 * time.Second

// checkCollector connects to each OTLP endpoint that the environment names. It sends nothing.
func checkCollector(ctx context.Context, _ Options) finding {
	var reached []string
	for _, signal := range []string{otlpenv.Traces, otlpenv.Logs, otlpenv.Metrics} {
		endpoint, err := otlpenv.Lookup(signal)
		if err != nil {
			return broken(err.Error(), "correct the variable")
		}
		if endpoint.URL == nil {
			continue
		}
		if err := dial(ctx, endpoint.URL); err != nil {
			return broken(signal+": "+err.Error(), "start the collector, or correct OTEL_EXPORTER_OTLP_ENDPOINT")
		}
		reached = append(reached, signal+" to "+endpoint.URL.Host)
	}

	if len(reached) == 0 {
		return absent("no endpoint, so no spans; log lines are printed", "set OTEL_EXPORTER_OTLP_ENDPOINT")
	}
	return found(strings.Join(reached, ", "))
}

func dial(ctx context.Context, u *url.URL) error {
	port := cmp.Or(u.Port(), u.Scheme) // a scheme's name stands for its usual port
	dialer := net.Dialer{Timeout: dialTimeout}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), port))
	if err != nil {
		return err
	}
	_ = conn.Close()
	return nil
}
