//go:build cgo && linux

package nvml_test

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const illegalAddress = 700

// drained is a process of the exporter's own workload.
type drained struct {
	pid      int
	uuid     string // GPU-0 by default
	fault    uint32
	faultAge time.Duration // of that fault when the XID comes; negative if it is seen afterwards
	untimed  bool
	paused   bool
	exit     gpulog.Exit // half a second after the XID
	exitCode uint8
}

// feed gives the watch the process's batches of the time from a few seconds before an XID to its end.
func (d drained) feed(watch *device.FaultWatch, xidAt time.Time) {
	pid := strconv.Itoa(d.pid)
	p := gpulog.NewProcess(gpulog.Facts{"script": "job.py", "pid": pid, "RANK": pid[:1]})
	p.Devices[0] = gpulog.Facts{"uuid": cmp.Or(d.uuid, "GPU-0")}

	for time.Since(xidAt) < device.HoldXID {
		now := time.Now()
		b := &gpulog.Batch{Process: p, Status: gpulog.Status{Time: now.UnixNano(), Capture: gpulog.Capturing}}
		if d.paused {
			b.Capture = gpulog.Paused
		}
		if !d.untimed {
			b.Progress = []gpulog.Progress{{Time: b.Time, ExitCode: d.exitCode}}
		}
		if d.fault != 0 && xidAt.Sub(now) == d.faultAge {
			b.Faults = []gpulog.Fault{{Time: b.Time, Code: d.fault}}
		}
		if now.After(xidAt) {
			b.Exit = d.exit
		}
		watch.Consume(b)
		if b.Exit != gpulog.Running {
			return
		}
		time.Sleep(time.Second / 2)
	}
}

type blameCase struct {
	node      bool // the exporter is a node's, and not one job's
	code      uint64
	workloads []drained
	users     []uint32 // the pids that NVML shows: see host
	pods      []string // that the kubelet has given the GPU
	kernel    string   // what follows the code in the kernel's log, if that is read
	want      []string
	wantNot   string
}

var blameCases = map[string]blameCase{
	"the job's fault, seen after the XID": {
		workloads: []drained{{pid: 100}, {pid: 200, fault: illegalAddress, faultAge: -time.Second}},
		want:      []string{"ERROR", `from="job.py (rank 2, pid 200)" evidence=fault`, "debug the program"},
	},
	"the job's fault, and its end": {
		workloads: []drained{{pid: 200, fault: illegalAddress, faultAge: time.Second, exit: gpulog.Unclean}},
		want:      []string{"ERROR", "pid 200"},
	},
	"a fault on an instance of the GPU": {
		workloads: []drained{{pid: 200, uuid: "MIG-1", fault: illegalAddress}},
		want:      []string{"ERROR", "pid 200"},
	},
	"two faults at once": {
		workloads: []drained{{pid: 100, fault: illegalAddress}, {pid: 200, fault: illegalAddress}},
		want:      []string{"ERROR", `from="this job"`, `users="job.py (rank 1, pid 100), job.py (rank 2, pid 200)"`},
	},
	"the job had no fault": {
		workloads: []drained{{pid: 100}, {pid: 200, fault: gpulog.OutOfMemory}, {pid: 300, exit: gpulog.Clean}},
		want:      []string{"INFO", `from="another process"`, "not mapped"},
		wantNot:   "debug",
	},
	"the job's fault was on another GPU": {
		workloads: []drained{{pid: 100, uuid: "GPU-1", fault: illegalAddress}},
		users:     []uint32{20},
		want:      []string{"INFO", "another process, train.py (pid 20, pod ns/b), the only user"},
	},
	"the only user that NVML shows is the job, which had no fault": {
		workloads: []drained{{pid: 10}},
		users:     []uint32{10},
		want:      []string{"INFO", `from="another process"`},
	},
	"no process of the job was seen": {want: []string{"WARN", "not known", "if this job has failed, debug"}},
	"a process is not followed": {
		workloads: []drained{{pid: 100}, {pid: 200, untimed: true}},
		want:      []string{"WARN", "not known"},
	},
	"timers are paused": {workloads: []drained{{pid: 100, paused: true}}, want: []string{"WARN", "not known"}},
	"a process was killed": {
		code:      45,
		workloads: []drained{{pid: 100, exit: gpulog.Unclean}},
		want:      []string{"WARN", "not known"},
	},
	"a process failed at once": {
		workloads: []drained{{pid: 100, exit: gpulog.Clean, exitCode: 1}},
		want:      []string{"WARN", "not known"},
	},
	"the job's fault was long before": {
		workloads: []drained{{pid: 100, fault: illegalAddress, faultAge: 4 * time.Second}},
		want:      []string{"WARN", "not known"},
	},
	"hardware is loud for a job with no fault": {
		code:      48,
		workloads: []drained{{pid: 100}},
		users:     []uint32{20},
		want:      []string{"ERROR", "reset the GPU", `users="train.py (pid 20, pod ns/b)"`},
		wantNot:   "from=",
	},
	"a node is loud about any program": {
		node:      true,
		workloads: []drained{{pid: 100}},
		want:      []string{"ERROR", "not known", "debug the program"},
	},
	"one workload in its pod": {
		node:  true,
		users: []uint32{10, 11},
		pods:  []string{"a"},
		want:  []string{"ERROR", `from="train.py (pod ns/a), the only user`, "evidence=only_user"},
	},
	"one pod, without the host's pids": {
		node:  true,
		users: []uint32{98, 99},
		pods:  []string{"a"},
		want:  []string{`from="pod ns/a, the only user`},
	},
	"two processes that cannot be looked up": {
		node:  true,
		users: []uint32{98, 99},
		want:  []string{"not known", `users="pid 98, pid 99"`},
	},
	"a shared GPU": {
		node:  true,
		users: []uint32{10},
		pods:  []string{"a", "b"},
		want:  []string{"not known", `users="train.py (pid 10, pod ns/a), pod ns/b"`},
	},
	"the kernel's log picks one of the users": {
		node:   true,
		users:  []uint32{10, 20},
		kernel: ", pid=20, name=gone, Ch 00000008",
		want:   []string{`from="train.py (pid 20, pod ns/b)" evidence=kernel_log`},
	},
	"the kernel's pid is another process's here": {
		node:   true,
		kernel: ", pid=30, name=sol\x1bver, Ch 00000008",
		want:   []string{`from="sol\\x1bver (pid 30)"`},
	},
	"the kernel does not know the process": {
		node:   true,
		kernel: ", pid='<unknown>', name=<unknown>, Ch 00000008",
		want:   []string{"not known"},
	},
	"the kernel's pid is the host's, and the job is in a container": {
		workloads: []drained{{pid: 100, fault: illegalAddress}},
		kernel:    ", pid=5000, name=python, Ch 00000008",
		want:      []string{"ERROR", "job.py (rank 1, pid 100)"},
	},
	"the kernel names another process than the job's that had a fault": {
		workloads: []drained{{pid: 100, fault: illegalAddress}},
		kernel:    ", pid=30, name=python, Ch 00000008",
		want:      []string{"WARN", "train.py (pid 30, job 77)"},
	},
	"the kernel names a process of the job that is not followed": {
		workloads: []drained{{pid: 30, untimed: true}},
		kernel:    ", pid=30, name=python, Ch 00000008",
		want:      []string{"ERROR", `from="job.py (rank 3, pid 30)" evidence=kernel_log`},
	},
}

func (c blameCase) allocations(context.Context) ([]pods.Allocation, error) {
	var all []pods.Allocation
	for _, pod := range c.pods {
		all = append(all, pods.Allocation{Device: "GPU-0", User: pods.User{Namespace: "ns", Pod: pod}})
	}
	return all, nil
}

// line returns the monitor's line about the XID, and checks that a recording would give the same.
func (c blameCase) line(t *testing.T) string {
	t.Cleanup(func() { time.Sleep(time.Second) }) // for the log's reader to end its pause
	node := fake.NewNode(2)
	node.GPUs[0].Run(c.users...)
	if len(c.workloads) > 0 && strings.HasPrefix(c.workloads[0].uuid, "MIG") {
		node.GPUs[0].Slice(3, 5)
	}

	var replayed testkit.Buffer
	o := fake.Options{
		Host:        host(t),
		Faults:      &device.FaultWatch{OneJob: !c.node},
		Allocations: map[string]pods.Source{"kubelet": c.allocations},
		Sink:        device.LogXIDs(slog.New(slog.NewTextHandler(&replayed, nil))),
	}
	testkit.Check(t, os.WriteFile(filepath.Join(o.Host.Proc, "30", "comm"), []byte("python\n"), 0o644))
	if c.kernel != "" {
		o.KernelLog = testkit.File(t, "kmsg", "")
	}
	r := start(t, node, o)

	xidAt := time.Now().Add(5 * time.Second)
	for _, process := range c.workloads {
		go process.feed(o.Faults, xidAt)
	}
	time.Sleep(time.Until(xidAt))
	if c.kernel == "" {
		node.XID(0, cmp.Or(c.code, 31))
	} else {
		testkit.Check(t, os.WriteFile(o.KernelLog, []byte("NVRM: Xid (PCI:0000:1a:00): 31"+c.kernel+"\n"), 0o644))
	}
	time.Sleep(device.HoldXID + time.Second)

	r.expect("gpu_device_xid_errors_total", "", values{"": 1})
	line := r.said.String()
	testkit.Equal(t, "lines", strings.Count(line, "xid="), 1)
	_, details, _ := strings.Cut(line, " gpu=")
	testkit.Contains(t, replayed.String(), details)
	return line
}

func TestWhereAnXIDCameFrom(t *testing.T) {
	for name, c := range blameCases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				line := c.line(t)
				testkit.Contains(t, line, c.want...)
				if c.wantNot != "" && strings.Contains(line, c.wantNot) {
					t.Errorf("%q is in %s", c.wantNot, line)
				}
			})
		})
	}
}
