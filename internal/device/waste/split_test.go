package waste

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

type allocations = []pods.Allocation

func TestOneIntervalOfAWholeGPU(t *testing.T) {
	inPod := func(name string, utilization float64) device.Usage {
		return process(pods.Owner{Workload: "x.py", Namespace: name, Pod: name}, utilization)
	}
	script := func(name string, utilization float64) device.Usage {
		return process(pods.Owner{Workload: name}, utilization)
	}
	shares := allocations{pod("a", "GPU-0::0"), pod("a", "GPU-0::1"), pod("a", "GPU-0::2"), pod("b", "GPU-0::3")}
	const none, partial, complete = pods.NoScheduler, pods.Partial, pods.Complete

	for name, c := range map[string]struct {
		coverage pods.Coverage
		held     allocations
		usage    []device.Usage
		readings device.Values
		want     values
	}{
		"free": {coverage: complete, want: values{"unallocated": 10}},
		"held": {
			coverage: complete, held: allocations{pod("a", "GPU-0")},
			readings: device.Values{graphics: 0.3, "utilization_ratio": 1},
			want:     values{"active a": 3, "idle a": 7},
		},
		"before Hopper": {
			coverage: complete, held: allocations{job("7", "0")}, readings: device.Values{"utilization_ratio": 0.6},
			want: values{"active 7": 6, "idle 7": 4},
		},
		"only video": {
			coverage: complete, held: allocations{pod("a", "GPU-0")},
			readings: device.Values{graphics: 0, "engine_utilization_ratio/decoder": 0.9},
			want:     values{"active a": 9, "idle a": 1},
		},
		"activity is not measured": {
			coverage: complete, held: allocations{pod("a", "GPU-0")}, want: values{"unknown a": 10},
		},
		"shared, with no processes to see": {
			coverage: complete, held: shares, readings: device.Values{graphics: 0.6},
			want: values{"active a": 4.5, "active b": 1.5, "idle a": 3, "idle b": 1},
		},
		"shared, with processes": {
			coverage: complete, held: shares, readings: device.Values{graphics: 0.6},
			usage: []device.Usage{inPod("a", 0.1), inPod("b", 0.5), script("Xorg", 0)},
			want:  values{"active a": 1, "active b": 5, "idle a": 3, "idle b": 1},
		},
		"shared, through the server of MPS": {
			coverage: complete, held: shares, readings: device.Values{graphics: 1},
			usage: []device.Usage{inPod("b", 0.1), script("nvidia-cuda-mps-server", 0.9)},
			want:  values{"active a": 7.5, "active b": 2.5},
		},
		"a job in a pod": {
			coverage: complete, held: allocations{pod("slurm", "GPU-0"), job("7", "0")},
			readings: device.Values{graphics: 1}, want: values{"active 7": 10},
		},
		"used behind the scheduler's back": {
			coverage: complete, usage: []device.Usage{script("x.py", 0.2)}, readings: device.Values{graphics: 0.2},
			want: values{"active x.py": 2, "unallocated": 8},
		},
		"the kubelet does not answer": {
			coverage: partial, readings: device.Values{graphics: 0.2}, want: values{"active unknown": 2, "unknown": 8},
		},
		"an allocation names no known device": {
			coverage: complete, held: allocations{pod("a", "pool/gpu-0")}, readings: device.Values{graphics: 0},
			want: values{"unknown": 10},
		},
		"no scheduler and no process": {
			coverage: none, readings: device.Values{graphics: 0, "memory_used_bytes": 4 << 20},
			want: values{"unallocated": 10},
		},
		"no scheduler": {
			coverage: none, usage: []device.Usage{script("x.py", 0.4), script("y.py", 0)},
			readings: device.Values{graphics: 0.4}, want: values{"active x.py": 4, "idle x.py": 3, "idle y.py": 3},
		},
		"no scheduler, and hidden processes": {
			coverage: none, readings: device.Values{graphics: 0.4, "memory_used_bytes": 1 << 30},
			want: values{"active unknown": 4, "idle unknown": 6},
		},
		"no scheduler, and hidden MIG instances": {coverage: none, want: values{"unknown": 10}},
		"it needs a reset": {
			coverage: complete, held: allocations{pod("a", "GPU-0")},
			readings: device.Values{graphics: 0.5, device.Health: float64(device.Reset)},
			want:     values{"unhealthy a": 10},
		},
	} {
		t.Run(name, func(t *testing.T) {
			withGPU(t, Options{}, func(n *node, g *device.GPU) {
				n.coverage = c.coverage
				n.held = c.held
				g.Usage = c.usage
				g.Values = device.Values{device.Up: 1}
				for name, value := range c.readings {
					g.Values[name] = value
				}
				n.pass(0)
				n.expect(seconds, c.want)
			})
		})
	}
}

func TestAJobKeepsTheWorkOfItsLastInterval(t *testing.T) {
	withGPU(t, Options{}, func(n *node, g *device.GPU) {
		n.held = allocations{job("7", "0")}
		g.Values[graphics] = 1
		n.pass(0)
		n.held = nil
		g.Values[graphics] = 0.4
		n.pass(0)
		n.expect(seconds, values{"active 7": 14, "unallocated": 6})
	})
}

func TestMIG(t *testing.T) {
	busy := func(share float64) device.Values {
		return device.Values{graphics: share, "pipe_active_ratio/tensor": share / 2}
	}
	const slice = 10.0 / 7 // seconds

	for name, c := range map[string]struct {
		total            float64
		instances        []device.Part
		held             allocations
		want, wantTensor values
	}{
		"instances and the rest": {
			total: 7,
			instances: []device.Part{
				instance("MIG-a", 1, 3, 3, busy(1)),
				instance("MIG-b", 2, 1, 1, busy(0.5)),
				instance("MIG-c", 3, 1, 1, busy(0)),
			},
			held:       allocations{pod("a", "MIG-a"), pod("b", "MIG-b")},
			want:       values{"active a": 3 * slice, "active b": slice / 2, "idle b": slice / 2, "unallocated": 3 * slice},
			wantTensor: values{"active a": 1.5 * slice, "active b": slice / 4},
		},
		"an A30, which cannot measure them": {
			total:     4,
			instances: []device.Part{instance("MIG-a", 1, 2, 2, nil), instance("MIG-b", 2, 1, 1, nil)},
			held:      allocations{pod("a", "MIG-a")},
			want:      values{"unknown a": 5, "unallocated": 5},
		},
		"compute instances": {
			total: 7,
			instances: []device.Part{
				instance("MIG-free", 1, 1, 4, busy(0.5)),
				instance("MIG-a", 1, 2, 4, nil),
			},
			held:       allocations{pod("a", "MIG-a")},
			want:       values{"active a": slice, "idle a": slice, "unallocated": 5 * slice},
			wantTensor: values{"active a": slice},
		},
		"a job has the whole GPU": {
			total: 7, instances: []device.Part{instance("MIG-a", 1, 3, 3, busy(1))}, held: allocations{job("7", "0")},
			want: values{"active 7": 3 * slice, "idle 7": 4 * slice}, wantTensor: values{"active 7": 1.5 * slice},
		},
		"an instance's size is not known": {
			total: 7, instances: []device.Part{instance("MIG-a", 1, 0, 0, busy(1))}, want: values{"unknown": 10},
		},
		"the GPU's size is not known": {
			instances: []device.Part{instance("MIG-a", 1, 3, 3, busy(1))}, want: values{"unknown": 10},
		},
	} {
		t.Run(name, func(t *testing.T) {
			withGPU(t, Options{}, func(n *node, g *device.GPU) {
				partitionInto(g, c.total, c.instances...)
				g.Values["clock_hertz/sm"] = 2e9
				g.Values["clock_max_hertz/sm"] = 2e9
				n.held = c.held
				n.pass(1)
				n.expect(seconds, c.want)
				n.expect(joules, c.want)
				if c.wantTensor == nil {
					testkit.Equal(t, "tensor series", len(n.series(tensor)), 0)
					return
				}
				n.expect(tensor, c.wantTensor)
			})
		})
	}
}

func TestTensorActivityIsMultipliedByTheClockOfItsOwnSample(t *testing.T) {
	withGPU(t, Options{}, func(n *node, g *device.GPU) {
		n.held = allocations{pod("a", "GPU-0")}
		g.Values["clock_max_hertz/sm"] = 2e9
		for _, sample := range []struct{ activity, hertz float64 }{{0.8, 1.5e9}, {0, 2e9}} {
			g.Values[graphics] = sample.activity
			g.Values["pipe_active_ratio/tensor"] = sample.activity
			g.Values["clock_hertz/sm"] = sample.hertz
			n.pass(0)
		}
		n.expect(tensor, values{"active a": 6})
		n.expect(deviceTensor.Name, values{"0 GPU-0": 6})
		testkit.Present(t, "idle time was measured too", n.series(tensor), "idle a")
	})
}

func TestPodLabels(t *testing.T) {
	labels := testkit.Must(ChoosePodLabels([]string{"team", " example.com/cost-centre", "", "team"}))(t)
	testkit.Equal(t, "names", labels.names, []string{"label_team", "label_example_com_cost_centre"})

	withGPU(t, Options{PodLabels: labels}, func(n *node, _ *device.GPU) {
		n.held = allocations{pod("a", "GPU-0::0"), pod("b", "GPU-0::1"), pod("b", "GPU-0::2"), pod("c", "GPU-0::3")}
		n.held[0].Metadata = &pods.Metadata{Workload: "llama", Labels: map[string]string{"team": "nlp", "other": "x"}}
		n.held[1].Metadata = &pods.Metadata{} // its series are those of the pod with none
		n.held[3].Metadata = &pods.Metadata{Labels: map[string]string{"example.com/cost-centre": "42"}}
		n.pass(0)
		n.expect(seconds, values{"idle nlp a llama": 2.5, "idle b": 5, "idle 42 c": 2.5})
	})

	_, err := ChoosePodLabels([]string{"a.b", "a/b"})
	if err == nil {
		t.Fatal("two labels have one name")
	}
	testkit.Contains(t, err.Error(), `"a.b" and "a/b"`, "label_a_b")
}
