//go:build !cgo || !linux

package main

import (
	"context"
	"io"
	"log/slog"

	"github.com/alecthomas/kingpin/v2"
)

// devices reads nothing in a build without NVML.
type devices struct{ enabled bool }

const needsCgo = "build on Linux with CGO_ENABLED=1"

func deviceFlags(cmd *kingpin.CmdClause) *devices {
	d := &devices{}
	cmd.Flag("device", "Read the GPUs, which this build cannot.").Default("true").BoolVar(&d.enabled)
	return d
}

func (d *devices) start(_ context.Context, _ *pipeline, log *slog.Logger) error {
	if d.enabled {
		log.Info("No device metrics in this build: " + needsCgo)
	}
	return nil
}

func (*devices) clusterFlags(*kingpin.CmdClause)      {}
func (*devices) stop()                                {}
func (*devices) listFields(io.Writer) (bool, error)   { return false, nil }
func (*devices) checkDriver(context.Context) finding  { return missing("not in this build", needsCgo) }
func (*devices) checkKubelet(context.Context) finding { return missing("not in this build", needsCgo) }
