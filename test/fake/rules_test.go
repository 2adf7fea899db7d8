package fake

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// Results of the driver and of CUPTI.
const (
	cudaInvalidValue       = 1
	cudaInvalidHandle      = 400
	cudaNotReady           = 600
	cudaIllegalAddress     = 700
	cudaCaptureUnsupported = 900
	cudaCaptureInvalidated = 901

	cuptiInvalidParameter    = 1
	cuptiNotCompatible       = 14
	cuptiQueueEmpty          = 18
	cuptiNotSupported        = 27
	cuptiMultipleSubscribers = 39
)

// rules has what the driver and CUPTI do with nothing injected. With -gpu, a failure means that a fake is wrong.
var rules = map[string]reports{
	"work_is_asynchronous":   {"behind the gate": cudaNotReady, "once it is open": 0},
	"reset_keeps_the_handle": {"an id after the reset": 0, "same handle": 1, "same id": 0},
	"capture_forbids_calls": {
		"relaxed call": 0, "capture after it": 0,
		"ordinary call": cudaCaptureUnsupported, "capture after that": cudaCaptureInvalidated,
	},
	"stream_waits_for_a_value": {"below it": cudaNotReady, "above it": 0},
	"legacy_stream_waits": {
		"for a blocking stream": cudaNotReady, "for another stream": 0, "the per-thread stream for it": cudaNotReady,
	},
	"some_calls_wait_for_work": {
		"a lazy load": 1, "a larger stack": 1, "a copy to pageable memory": 1,
		"those launches again, and a copy to pinned memory": 0,
	},
	"kernels_and_functions_differ": {
		"a function's function": cudaInvalidHandle, "a function's name as a kernel": cudaInvalidHandle,
		"a kernel's name as a function": cudaInvalidHandle, "a kernel's attribute": cudaInvalidHandle, "shared bytes": 1024,
	},
	"pointers_have_types": {"pageable": 0, "pinned": 10, "device": 20, "managed": 21},

	"buffers_wait_for_a_flush":     {"flush with no callbacks": 0, "before": 0, "after": 5},
	"full_buffers_come_unasked":    {"untimed": 0},
	"each_thread_has_a_buffer":     {"kernels": 20, "mixed buffers": 0},
	"flush_behind_long_kernel":     {"plain": 0, "forced": 3, "forced and timed": 1, "afterwards": 0},
	"refused_buffers_drop_records": {"kernels": 0, "dropped": 10, "read again": 0},
	"fault_takes_all_times": {
		"result": cudaIllegalAddress, "next call": cudaIllegalAddress, "kernels": 4, "timed": 0,
	},
	"kernel_kinds_exclude_each_other": {"both": cuptiNotCompatible, "serial alone": 0, "kernels": 10},
	"client_clock_stamps_records":     {"on that clock": 1, "in its ticks": 1},
	"external_ids_need_call_records":  {"without": 0, "with": 1, "pop of none": cuptiQueueEmpty},
	"graph_trace_hides_nodes": {
		"graphs while on": 3, "nodes while on": 0, "graphs while off": 0, "nodes while off": 6,
	},
	"last_traced_launch_is_overwritten": {"nodes": 2, "with the times of the second launch": 1},

	"one_subscriber": {
		"second": cuptiMultipleSubscribers, "launches while enabled": 10, "after the first has left": 0,
	},
	"first_client_starts_a_thread": {"by questions": 0, "any by subscribing": 1, "more by registering": 0},
	"finalize_ends_everything":     {"subscribing again": 0, "kernels": 5, "callbacks": 5},
	"callbacks_nest":               {"callbacks": 4, "the kernel is named": 1, "kept from the entry": 5, "records": 2},
	"callbacks_pass_parameters": {
		"cuMemHostAlloc": 0, "bytes": 4096, "flags": 2, "has memory": 1,
		"the ending context is named": 1, "and has an id": 1,
	},
}

func TestRules(t *testing.T) {
	t.Parallel()
	for name, want := range rules {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			output := testkit.Output(t, scenario{program: profiled, name: "rule_" + name}.alone(t))
			testkit.Equal(t, "reports", parseReports(output), want)
		})
	}
}

// diskDir returns a temporary folder that is not on a tmpfs.
func diskDir(t *testing.T) string {
	t.Helper()
	const tmpfsMagic = 0x01021994
	dir := t.TempDir()
	var system syscall.Statfs_t
	testkit.Check(t, syscall.Statfs(dir, &system))
	if system.Type == tmpfsMagic {
		t.Skip("the temporary folder is on a tmpfs")
	}
	return dir
}

func TestRuleOnlyFilesOnATmpfsRegister(t *testing.T) {
	register := func(t *testing.T, dir string) reports {
		s := scenario{program: profiled, name: "rule_only_tmpfs_files_register", args: []string{filepath.Join(dir, "file")}}
		return parseReports(testkit.Output(t, s.alone(t)))
	}
	t.Parallel()
	t.Run("tmpfs", func(t *testing.T) {
		testkit.Equal(t, "reports", register(t, testkit.MemoryDir(t)), reports{"result": 0})
	})
	t.Run("disk", func(t *testing.T) {
		testkit.Equal(t, "reports", register(t, diskDir(t)), reports{"result": cudaInvalidValue})
	})
}

// The tests of the library's care mean something only if the fakes punish a lack of it.
func TestFakesCrashOnMisuse(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	for name, want := range map[string]string{
		"switch_during_graph_launch":       "switched during the launch of a graph",
		"time_an_old_graph_whole":          "instantiated without GRAPH_TRACE",
		"change_attribute_while_recording": "attribute was changed while kinds of record were on",
		"refuse_buffer_in_old_cupti":       "a buffer was refused",
		"use_destroyed_stream":             "a stream that has been destroyed",
	} {
		t.Run(name, func(t *testing.T) {
			cmd := scenario{program: profiled, name: "crash_" + name}.alone(t)
			cmd.Dir = t.TempDir() // for a core file
			output, err := cmd.CombinedOutput()
			testkit.Contains(t, fmt.Sprint(err, string(output)), "signal: aborted", want)
		})
	}
}
