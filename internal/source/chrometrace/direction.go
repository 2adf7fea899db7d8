package chrometrace

import (
	"regexp"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// copySyntax finds the initials of a copy's source and destination in its name.
// NVIDIA's names are like "Memcpy HtoD", AMD's like "CopyHostToDevice", and Intel's like "Memcpy M2D".
var copySyntax = regexp.MustCompile(`([HMDAP])(?:to|2|ostTo|eviceTo|eerTo)([HMDAP])`)

// sides says where the memory with each initial is. Intel's M is host memory from malloc, and A is a CUDA array.
var sides = map[byte]string{'H': "host", 'M': "host", 'D': "device", 'A': "device", 'P': "peer"}

type route struct{ from, to string }

var directions = map[route]gpulog.Direction{
	{from: "host", to: "device"}:   gpulog.HostToDevice,
	{from: "device", to: "host"}:   gpulog.DeviceToHost,
	{from: "device", to: "device"}: gpulog.DeviceToDevice,
	{from: "host", to: "host"}:     gpulog.HostToHost,
	{from: "peer", to: "peer"}:     gpulog.PeerToPeer,
}

// direction returns that of a copy, by its name.
func direction(name []byte) gpulog.Direction {
	match := copySyntax.FindSubmatch(name)
	if match == nil {
		return gpulog.OtherDirection
	}
	from := sides[match[1][0]]
	to := sides[match[2][0]]
	return directions[route{from: from, to: to}] // OtherDirection if it is not listed
}
