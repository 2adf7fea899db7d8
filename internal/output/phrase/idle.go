package phrase

import (
	"cmp"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

var idleReasons = map[string]string{
	gpulog.Elsewhere.String(): "waiting for the host",
	gpulog.Launching.String(): "launching too slowly",
}

// IdleReason says in plain words what the name of a reason for idle time means.
func IdleReason(name string) string { return cmp.Or(idleReasons[name], name) }
