package terminal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func atLine(kernel, line string, seconds float64) string {
	return fmt.Sprintf("gpu_line_kernel_seconds_total{kernel=%q,line=%q} %g", kernel, line, seconds)
}

func decoding(t *testing.T) totals.Totals {
	const (
		gemm = "nvjet_sm90_tst_64x8_64x16_2x1_v_bz_TNT"
		add  = "vectorized_elementwise_kernel<CUDAFunctor_add<BFloat16>>~1a2b3c4d"
	)
	return parse(t,
		kernel(gemm, 12000, 5), kernel(add, 9000, 3), kernel("fill", 10, 1), kernel("norm", 400, 0.5),
		atLine(gemm, "llm.py:13, in LlamaMLP > Linear", 3),
		atLine(gemm, "llm.py:13, in LlamaAttention > Linear", 2),
		atLine(add, "vllm/model_executor/layers/linear.py:1290, in RowParallelLinear", 3),
		atLine("norm", "llm.py:13, in LlamaRMSNorm", 0.5),
	)
}

func TestTablesShowEachKernelsHottestLine(t *testing.T) {
	var all strings.Builder
	part := decoding(t)
	for _, width := range []int{0, 120, 80} {
		fmt.Fprintf(&all, "Width %d\n\n%s\n", width, summaryOf(part, Screen{Width: width}))
		fmt.Fprintf(&all, "%s\n", Summary(ranks(part, part), Screen{Width: width}))
	}
	testkit.Golden(t, "testdata/lines.txt", all.String())
}

func TestATableWithLinesKeepsToItsRoom(t *testing.T) {
	part := decoding(t)
	for width := 1; width < 160; width++ {
		for rows := 1; rows < 9; rows++ {
			table := reportOf(part, 0).Kernels()
			table.Intro = nil
			table.Notes = nil
			text := Table(table, width, rows)
			if len(text) > rows+2 {
				t.Fatalf("%d rows of width %d:\n%s", rows, width, strings.Join(text, "\n"))
			}
			compact := Compact(table, width, rows)
			testkit.Equal(t, "lines of a compact table", len(compact), 1+min(rows, len(table.Rows)))
			for _, line := range append(text, compact...) {
				if runewidth.StringWidth(line) > width {
					t.Fatalf("wider than %d: %s", width, line)
				}
			}
		}
	}
}

func TestALineIsTheHottestOnlyIfNothingHiddenCanBeatIt(t *testing.T) {
	hottest := parse(t,
		kernel("sure", 1, 10), atLine("sure", "a.py:1", 6), atLine("sure", "a.py:2", 1),
		kernel("close", 1, 10), atLine("close", "a.py:1", 4), atLine("close", "a.py:2", 3),
		kernel("stackless", 1, 10), atLine("stackless", "a.py:1", 4), atLine("stackless", "unknown", 6),
		kernel("other", 1, 20), atLine("other", "other", 25),
		graphs, atLine("a", "a.py:3", 3), atLine("graph 2", "a.py:4", 4),
	).HottestLines()

	testkit.Equal(t, "lines", hottest, map[string]totals.HotLine{
		"sure": {Label: "a.py:1", Share: 0.6}, "sure (in graphs)": {Label: "a.py:1", Share: 0.6},
		"a": {Label: "a.py:3", Share: 1}, "a (in graphs)": {Label: "a.py:3", Share: 1},
		"graph 2, unsplit": {Label: "a.py:4", Share: 1},
	})
}

func TestPageableAndPinnedCopiesHaveTheirOwnRows(t *testing.T) {
	copies := func(family, direction string, calls, bytes int, seconds float64) string {
		series := func(unit string) string { return fmt.Sprintf("gpu_%s_%s_total{direction=%q}", family, unit, direction) }
		return fmt.Sprintf("%s %d\n%s %d\n%s %g",
			series("operations"), calls, series("bytes"), bytes, series("seconds"), seconds)
	}
	testkit.Contains(t, words(summaryOf(parse(t,
		copies("memcpy", "host_to_device", 10, 4096, 3), copies("memcpy_pageable", "host_to_device", 4, 1024, 2),
		copies("memcpy", "device_to_host", 7, 2048, 0.5), copies("memcpy_pageable", "device_to_host", 7, 2048, 0.5),
		copies("memcpy", "memset", 1, 2048, 0.25),
	), Screen{})), "COPIES 1.00 KiB 2.00 s 4 host to device, pageable 3.00 KiB 1.00 s 6 host to device, pinned "+
		"2.00 KiB 500 ms 7 device to host, pageable 2.00 KiB 250 ms 1 memset 0 records")
}
