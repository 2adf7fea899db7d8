package kernelname

import (
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// QUDAKey is how QUDA tells its kernels apart. Work from QUDA's files has one as its name.
type QUDAKey struct {
	Volume string // of the lattice
	Name   string // a C++ type, often mangled
	Aux    string // the kernel's other parameters
}

// String returns the key as a name in a process's dictionary.
func (k QUDAKey) String() string { return k.Volume + "\t" + k.Name + "\t" + k.Aux }

// ParseQUDAKey is the inverse of [QUDAKey.String]. Any other text becomes the key's Name.
func ParseQUDAKey(s string) QUDAKey {
	parts := strings.SplitN(s, "\t", 3)
	if len(parts) < 3 {
		return QUDAKey{Name: s}
	}
	return QUDAKey{Volume: parts[0], Name: parts[1], Aux: parts[2]}
}

func ofQUDA(p *gpulog.Process, w *gpulog.Work) Name {
	key := ParseQUDAKey(p.Name(w.Name))
	return Of(demangleType(key.Name))
}
