//go:build cgo && linux

package nvml_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	backend "github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// byHand is one mock GPU, which the test reads itself, with every field asked for.
type byHand struct {
	*fake.GPU
	t       *testing.T
	reader  device.Reader
	dropped device.Dropped
}

func readByHand(t *testing.T, interval time.Duration) *byHand {
	node := fake.NewNode(1)
	node.Driver = "580.82"
	node.GPUs[0].Fields = map[uint32]uint64{}
	options := backend.Options{Interval: interval, Also: func(string) bool { return true }}
	session := testkit.Must(backend.NewOver(node, options).Open())(t)
	t.Cleanup(session.Close)
	return &byHand{GPU: node.GPUs[0], t: t, reader: session.Readers()[0]}
}

func (g *byHand) read() device.Values {
	return testkit.Must(g.reader.Read(false, &g.dropped))(g.t).Values
}
func (g *byHand) afterXID() device.Values {
	return testkit.Must(g.reader.Read(true, &g.dropped))(g.t).Values
}

func TestSlowRowsAreNeverOlderThanHalfAMinute(t *testing.T) {
	for interval, want := range map[time.Duration]int{
		time.Second: 6, 5 * time.Second: 6, 12 * time.Second: 2, time.Minute: 1,
	} {
		g := readByHand(t, interval)
		g.read()
		g.Fields[nvml.FI_DEV_REMAPPED_UNC] = 1
		passes := 1
		for passes < 10 && testkit.Present(t, "readings", g.read(), "remapped_rows_total/uncorrected") == 0 {
			passes++
		}
		testkit.Equal(t, "passes at "+interval.String(), passes, want)
	}
}

func TestWhatHurriesASlowRow(t *testing.T) {
	const brake = "throttled_seconds_total/power_brake"
	g := readByHand(t, time.Second)
	g.read()
	g.Fields[nvml.FI_DEV_REMAPPED_PENDING] = 1
	g.Fields[powerBrake] = 2e9
	g.Busy.Store(80)
	usual := g.read()
	testkit.Equal(t, "utilization", usual["utilization_ratio"], 0.8)
	testkit.Equal(t, "the brake, while it is off", usual[brake], 0)

	g.GetCurrentClocksThrottleReasonsFunc = func() (uint64, nvml.Return) {
		return nvml.ClocksThrottleReasonHwPowerBrakeSlowdown, nvml.SUCCESS
	}
	testkit.Equal(t, "the brake, while it is on", g.read()[brake], 2)
	testkit.Equal(t, "remapping, after an XID", g.afterXID()["remap_pending"], 1)

	g.GetPcieReplayCounterFunc = func() (int, nvml.Return) { return 0, nvml.ERROR_UNKNOWN }
	_, present := g.afterXID()["pcie_errors_total/replay"]
	testkit.Equal(t, "a reading that failed is there", present, false)
	g.GetPcieReplayCounterFunc = func() (int, nvml.Return) { return 3, nvml.SUCCESS }
	testkit.Equal(t, "replays, in the pass after it", g.read()["pcie_errors_total/replay"], 3)
}

func TestLinksThatDoNotExistAreNotAskedAboutAgain(t *testing.T) {
	for _, links := range []uint64{0, 2} {
		g := readByHand(t, time.Second)
		g.Fields[nvml.FI_DEV_NVLINK_LINK_COUNT] = links
		g.GetNvLinkErrorCounterFunc = func(int, nvml.NvLinkErrorCounter) (uint64, nvml.Return) { return 1, nvml.SUCCESS }
		g.read()
		firstCalls := len(g.GetFieldValuesCalls())
		g.afterXID()

		testkit.Equal(t, "calls for 4 counters in 2 passes", len(g.GetNvLinkErrorCounterCalls()), int(links)*4*2)
		for _, call := range g.GetFieldValuesCalls()[firstCalls:] {
			for _, f := range call.FieldValues {
				aboutOneLink := f.FieldId == nvml.FI_DEV_NVLINK_GET_STATE || f.ScopeId > 0 && f.ScopeId < nvml.NVLINK_MAX_LINKS
				if aboutOneLink && uint64(f.ScopeId) >= links {
					t.Errorf("with %d links, field %d was asked of link %d", links, f.FieldId, f.ScopeId)
				}
			}
		}
	}
}

func TestALinkThatFallsSilentKeepsItsErrorsInTheSum(t *testing.T) {
	g := readByHand(t, time.Second)
	g.Fields[nvml.FI_DEV_NVLINK_LINK_COUNT] = 2
	var errors map[int]uint64 // by link
	g.GetNvLinkErrorCounterFunc = func(link int, _ nvml.NvLinkErrorCounter) (uint64, nvml.Return) {
		if count, answers := errors[link]; answers {
			return count, nvml.SUCCESS
		}
		return 0, nvml.ERROR_NOT_SUPPORTED
	}
	const replays = "nvlink_errors_total/replay"
	_, present := g.read()[replays]
	testkit.Equal(t, "a sum while all links are down", present, false)
	errors = map[int]uint64{0: 1, 1: 10}
	testkit.Equal(t, "the sum", g.afterXID()[replays], 11)
	errors = map[int]uint64{0: 2}
	testkit.Equal(t, "the sum without the second link", g.afterXID()[replays], 12)
}

// This is what an H100 does with driver 580.
func TestAFieldThatAnotherLeavesBlankIsAskedForAlone(t *testing.T) {
	g := readByHand(t, time.Second)
	g.Fields[nvml.FI_DEV_POWER_MAX_LIMIT] = 700000
	answer := g.GetFieldValuesFunc
	g.GetFieldValuesFunc = func(fields []nvml.FieldValue) nvml.Return {
		indexOf := func(id uint32) int {
			return slices.IndexFunc(fields, func(f nvml.FieldValue) bool { return f.FieldId == id })
		}
		ret := answer(fields)
		if i := indexOf(nvml.FI_DEV_POWER_MAX_LIMIT); i >= 0 && indexOf(nvml.FI_DEV_C2C_LINK_COUNT) >= 0 {
			fields[i] = nvml.FieldValue{FieldId: nvml.FI_DEV_POWER_MAX_LIMIT}
		}
		return ret
	}
	testkit.Equal(t, "the limit", g.read()["power_setting_watts/max"], 700)
}

func TestFieldsThatNVMLGivesWrongly(t *testing.T) {
	g := readByHand(t, time.Second)
	maps.Copy(g.Fields, map[uint32]uint64{
		nvml.FI_DEV_MEMORY_TEMP: 45, nvml.FI_DEV_ECC_SBE_VOL_TOTAL: 7, nvml.FI_DEV_REMAPPED_COR: 1<<64 - 1,
	})
	answer := g.GetFieldValuesFunc
	g.GetFieldValuesFunc = func(fields []nvml.FieldValue) nvml.Return {
		ret := answer(fields)
		for i, f := range fields {
			switch f.FieldId {
			case nvml.FI_DEV_MEMORY_TEMP, nvml.FI_DEV_ECC_SBE_VOL_TOTAL, nvml.FI_DEV_ECC_DBE_VOL_TOTAL:
				fields[i].ValueType = uint32(nvml.VALUE_TYPE_DOUBLE)
			}
		}
		return ret
	}
	got := g.read()
	testkit.Equal(t, "a temperature of the wrong type", got["temperature_celsius/memory"], 45)
	testkit.Equal(t, "a count of the wrong type", got["ecc_errors_total/corrected"], 7)
	for _, name := range []string{"ecc_errors_total/uncorrected", "remapped_rows_total/corrected"} {
		_, present := got[name]
		testkit.Equal(t, name+", which is left blank or marked, is there", present, false)
	}
	testkit.Equal(t, "dropped", g.dropped, device.Dropped{Impossible: 1})
}
