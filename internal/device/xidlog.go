package device

import (
	"context"
	"log/slog"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

var logLevels = map[gpulog.Level]slog.Level{
	gpulog.Info:  slog.LevelInfo,
	gpulog.Warn:  slog.LevelWarn,
	gpulog.Error: slog.LevelError,
}

func logXID(log *slog.Logger, index int, uuid string, x XID) {
	message := "A GPU reported an error"
	if x.Blame.Source == gpulog.FromAnotherProcess {
		message = "A GPU reported an error that is not this job's"
	}

	attributes := []any{"gpu", index, "uuid", uuid, "xid", x.Code}
	addIfSet := func(key, value string) {
		if value != "" {
			attributes = append(attributes, key, text.Printable(value))
		}
	}
	if x.IsSet {
		attributes = append(attributes, "instance", x.ID)
	}
	addIfSet("from", x.Blame.Origin())
	addIfSet("evidence", x.Blame.Evidence.String())
	addIfSet("meaning", x.Meaning)
	addIfSet("users", x.Blame.Users)
	log.Log(context.Background(), logLevels[x.Blame.Source.Level()], message, attributes...)
}

// LogXIDs returns a sink that logs a recording's XIDs as the monitor did, with the time at which each came.
func LogXIDs(log *slog.Logger) gpulog.Sink {
	return gpulog.SinkFunc(func(b *gpulog.Batch) {
		for i := range b.XIDs {
			record := &b.XIDs[i]
			xid := xidOf(b.Process, record)
			xid.Blame = record.Blame(b.Process)

			facts := b.Process.Devices[record.Device]
			logXID(log.With("at", xid.Time), facts.Int(factIndex), text.Label(facts[factUUID]), xid)
		}
	})
}
