package lines

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
)

// CollectiveFields returns the details of a record, as spans and dumps show them. The operation, the communicator and
// the sequence number together name one collective in all of its ranks.
func CollectiveFields(c *gpulog.Collective) []Field {
	var fields []Field
	add := func(key string, value any) { fields = append(fields, Field{Key: key, Value: value}) }

	if c.Communicator != analysis.UnknownCommunicator {
		add("communicator", analysis.CommunicatorLabel(c.Communicator))
	}
	if c.Sequence != 0 {
		add("sequence", int64(c.Sequence))
	}
	add("communicator_rank", int64(c.Rank))
	add("ranks", int64(c.Ranks))
	add("bytes", int64(c.Bytes))
	if c.Calls != 1 {
		add("calls", int64(c.Calls))
	}
	if c.Flags&gpulog.CollectiveTimed != 0 && c.End > c.Start {
		add("bus_bytes_per_second", int64(c.BusBytes()/time.Duration(c.End-c.Start).Seconds()))
	}
	return fields
}
