package chrometrace_test

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/chrometrace"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// scriptOf makes an event of each four bytes. Its calls need not nest, nor its work follow its launch.
func scriptOf(data []byte) *script {
	s := &script{}
	for event := range slices.Chunk(data[:len(data)/4*4], 4) {
		thread := int(event[1] % 3)
		start := 40 * int(event[2])
		end := start + int(event[3])*int(event[3])/32
		switch kind := event[0] % 8; kind {
		case 0, 1, 2:
			s.python(thread, start, end, []string{"a.py(1): forward", "nn.Module: A_0", runBackward}[kind])
		case 3, 4, 5:
			s.call(thread, start, end, []string{"cudaLaunchKernel", "cudaMemcpy", "cudaStreamSynchronize"}[kind-3])
		default:
			s.device = int(kind % 2)
			s.work(start, end)
		}
	}
	return s
}

func busyTime(work []gpulog.Work, device uint8) (nanoseconds int64) {
	var until int64
	for _, w := range work {
		if w.Device == device {
			nanoseconds += max(0, w.End-max(w.Start, until))
			until = max(until, w.End)
		}
	}
	return nanoseconds
}

func FuzzIdleAndBusyTimeMakeTheElapsedTime(f *testing.F) {
	random := rand.NewChaCha8([32]byte{})
	for size := range 100 {
		seed := make([]byte, 4*size)
		_, _ = random.Read(seed)
		f.Add(seed)
	}

	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := scriptOf(data[:min(len(data), 4*gpulog.MaxDepth/2)]).try()
		if !errors.Is(err, chrometrace.ErrNoWork) {
			testkit.Check(t, err)
		}
		slices.SortFunc(got.Work, func(a, b gpulog.Work) int { return cmp.Compare(a.Start, b.Start) })
		for _, elapsed := range got.Elapsed {
			sum := busyTime(got.Work, elapsed.Device)
			for _, idle := range got.Idle {
				if idle.Device == elapsed.Device {
					sum += idle.Nanoseconds
				}
			}
			testkit.Equal(t, "idle and busy time", sum, elapsed.Nanoseconds)
		}
	})
}
