package gpulog

import "embed"

// Source holds libgpulog's C source and public headers, so that a binary can build the library.
//
//go:embed agent include
var Source embed.FS
