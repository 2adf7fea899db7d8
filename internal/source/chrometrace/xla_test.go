package chrometrace_test

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

type streamTotal struct{ Events, Nanoseconds int64 }

// The trace is of JAX 0.11 on an H100: five steps of a small model, and then a sort. The totals are those that
// jax.profiler.ProfileData gave for the same run's binary profile.
func TestATraceOfJAX(t *testing.T) {
	trace := gunzip(t, "testdata/jax.json.gz")

	var document struct{ TraceEvents []json.RawMessage }
	testkit.Check(t, json.Unmarshal([]byte(trace), &document))
	slices.Reverse(document.TraceEvents)
	namesLast := string(testkit.Must(json.Marshal(document.TraceEvents))(t))

	for _, content := range []string{trace, namesLast} {
		got := testkit.Must(read(strings.NewReader(content)))(t)
		streams := map[uint32]streamTotal{}
		bytes := map[string]uint64{}
		for _, w := range got.Work {
			streams[w.Stream] = streamTotal{streams[w.Stream].Events + 1, streams[w.Stream].Nanoseconds + w.Duration()}
			if w.Kind == gpulog.Copy && w.Direction != gpulog.Memset {
				bytes[w.Direction.String()] += w.Bytes
			}
		}
		testkit.Equal(t, "streams", streams,
			map[uint32]streamTotal{14: {185, 466791}, 15: {6, 43071}, 17: {2, 2784}, 19: {3, 4320}})

		const input = 8 * 3 * 32 * 32 * 4
		testkit.Equal(t, "bytes", bytes,
			map[string]uint64{"host_to_device": 6 * input, "device_to_device": input, "device_to_host": 5 * 4})

		sort := got.Kernels("sort_4_1")[0]
		testkit.Equal(t, "the sort", fmt.Sprint(sort.Device, sort.Grid, sort.Block, sort.Registers, sort.Shared),
			"0 [768 1 1] [8 1 1] 30 512")
		testkit.Equal(t, "steps", got.RegionNames, slices.Repeat([]string{"train"}, 5))
		testkit.Equal(t, "the sum of their numbers", got.Regions[0].Step+got.Regions[4].Step, 4)
		testkit.Equal(t, "workload", got.Process.Workload(), "xla")
	}
}

// xlaRows are named as TensorBoard does.
const xlaRows = `[
	{"ph":"M","pid":3,"name":"process_name","args":{"name":"node-7 /device:GPU:2 (pid 3)"}},
	{"ph":"M","pid":3,"tid":14,"name":"thread_name","args":{"name":"Stream #14(Compute)"}},
	{"ph":"M","pid":3,"tid":3735928562,"name":"thread_name","args":{"name":"XLA Ops"}},
	{"ph":"M","pid":701,"name":"process_name","args":{"name":"node-7 /host:CPU (pid 701)"}},`

func xlaEvent(pid, tid int, name, args string) string {
	return fmt.Sprintf(`{"ph":"X","pid":%d,"tid":%d,"ts":5,"dur":2,"name":%q,"args":{%s}},`, pid, tid, name, args)
}

func TestOnlyWhatRunsOnAStreamIsWork(t *testing.T) {
	got := testkit.Must(read(strings.NewReader(xlaRows +
		xlaEvent(3, 14, "fusion", `"hlo_op":"add.1"`) +
		xlaEvent(3, 14, "MemcpyKernel", `"kernel_details":"grid:1,1,1 block:32,1,1"`) +
		xlaEvent(3, 14, "MemcpyH2D", `"memcpy_details":"kind_src:pageable kind_dst:device size:64"`) +
		xlaEvent(3, 14, "CudaGraphExec:22", "") +
		xlaEvent(3, 14, "MemoryAlloc", `"memalloc_details":"kind:device num_bytes:8"`) +
		xlaEvent(3, 14, "UM_GPU_PAGE_FAULT", "") +
		xlaEvent(3, 3735928562, "add.1", "") +
		xlaEvent(701, 14, "fusion", `"correlation_id":"2"`) +
		xlaEvent(701, 14, "train 12", `"step_num":"12"`) + "{}]")))(t)

	var work []string
	for _, w := range got.Work {
		work = append(work, fmt.Sprint(w.Kind, w.Device, w.Graph, w.Bytes, w.Pageable))
	}
	testkit.Equal(t, "work", work, []string{"kernel 2 0 0 0", "kernel 2 0 0 0", "copy 2 0 64 1", "graph 2 22 0 0"})
	testkit.Equal(t, "kernels", got.Names[:2], []string{"fusion", "MemcpyKernel"})
	testkit.Equal(t, "regions", got.RegionNames, []string{"train"})
	testkit.Equal(t, "the step", got.Regions[0].Step, 12)
}

func TestATraceAtXLAsCapIsCut(t *testing.T) {
	host := xlaEvent(701, 1, "", "")
	start := xlaRows + xlaEvent(3, 14, "fusion", "")
	events := io.LimitReader(testkit.Endless(start, host), int64(len(start)+999_999*len(host)))

	got, err := read(io.MultiReader(events, strings.NewReader("{}]")))
	testkit.Contains(t, fmt.Sprint(err), "exactly 1000000 events", "TF_PROFILER_TRACE_VIEWER_MAX_EVENTS")
	testkit.Equal(t, "damaged", got.Lost(gpulog.Damaged), 1)
}
