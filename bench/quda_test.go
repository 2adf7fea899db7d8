package bench

import (
	"bytes"
	"fmt"
	"strconv"
	"testing"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/internal/source/quda"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// qudaTrace returns a trace of 200 different kernels, whose peak of device memory grows at every 100th row.
func qudaTrace(rows int) []byte {
	const row = "%12g\t%12d\t%12d\t%12d\t%12d\t%16s\tN3lib6DslashILi%dEEE\t\tdagger\n"
	content := []byte("time\tdevice-mem\tpinned-mem\tmapped-mem\thost-mem\tvolume\tname\taux\n")
	for i := range rows {
		deviceBytes := 4000 + i/100
		kernel := i % 200
		content = fmt.Appendf(content, row, 1e-4, deviceBytes, 300, 20, 1, "8x8x8x8", kernel)
	}
	return content
}

// BenchmarkQUDA takes a trace's rows to metrics.
func BenchmarkQUDA(b *testing.B) {
	for _, rows := range []int{1000, 500000} {
		content := qudaTrace(rows)
		b.Run(strconv.Itoa(rows), func(b *testing.B) {
			timeItems(b, rows, func() {
				metrics := exporter.New(exporter.Options{})
				testkit.Check(b, new(quda.Reader).Read("trace_0.tsv", bytes.NewReader(content), metrics))
			})
		})
	}
}
