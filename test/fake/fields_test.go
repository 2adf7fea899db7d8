package fake

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	backend "github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/fakes"
)

// echoing is a GPU whose every value shows what was asked for.
const echoing = "nvml.driver=58082 gpu0.echo=1 gpu0.links=18 gpu0.millijoules=8300 "

// mappedFields returns the fields to which DCGM 4.6 gives an id of NVML's, with their values on that GPU.
func mappedFields() map[string]float64 {
	const noScope, allLinks = 0, 99
	want := map[string]float64{}
	// inOrder adds fields whose ids follow each other.
	inOrder := func(id, scope int, format, names string) {
		for i, name := range strings.Fields(names) {
			want["DCGM_FI_DEV_"+fmt.Sprintf(format, name)] = float64(100*(id+i) + scope)
		}
	}
	inOrder(1, noScope, "ECC_%s", `MODE PENDING SBE_VOL_TOTAL DBE_VOL_TOTAL SBE_AGG_TOTAL DBE_AGG_TOTAL
		SBE_VOL_L1 DBE_VOL_L1 SBE_VOL_L2 DBE_VOL_L2 SBE_VOL_DEV DBE_VOL_DEV SBE_VOL_REG DBE_VOL_REG SBE_VOL_TEX DBE_VOL_TEX`)
	inOrder(18, noScope, "ECC_%s", `SBE_AGG_L1 DBE_AGG_L1 SBE_AGG_L2 DBE_AGG_L2 SBE_AGG_DEV DBE_AGG_DEV
		SBE_AGG_REG DBE_AGG_REG SBE_AGG_TEX DBE_AGG_TEX`)
	inOrder(30, noScope, "PAGE_RETIRED_%s", "DBE_TOTAL PENDING")
	inOrder(74, noScope, "%s_VIOLATION",
		"POWER THERMAL SYNC_BOOST BOARD_LIMIT LOW_UTIL RELIABILITY TOTAL_APP_CLOCKS TOTAL_BASE_CLOCKS")
	inOrder(74, noScope, "CLOCKS_EVENT_REASON_%s_NS", "SW_POWER_CAP")
	inOrder(76, noScope, "CLOCKS_EVENT_REASON_%s_NS", "SYNC_BOOST")
	inOrder(83, noScope, "%s", "TOTAL_ENERGY_CONSUMPTION")
	inOrder(142, noScope, "ROW_REMAP_%s", "CORRECTABLE_TOTAL UNCORRECTABLE_TOTAL PENDING FAILED")
	inOrder(160, noScope, "NVLINK_%s_TOTAL", "ECC_ERROR REPLAY RECOVERY CRC_ERROR")
	inOrder(170, noScope, "%s", "C2C_LINK_QUANTITY C2C_LINK_STATUS C2C_MAX_BANDWIDTH PCIE_CORRECTABLE_ERROR_TOTAL")
	inOrder(201, allLinks, "NVLINK_%s_TOTAL", "TX_PACKET TX_BYTES RX_PACKET RX_BYTES")
	inOrder(206, allLinks, "NVLINK_%s", `RX_PACKET_MALFORMED_TOTAL RX_PACKET_DROPPED_TOTAL RX_ERROR_TOTAL
		RX_REMOTE_ERROR_TOTAL RX_GENERAL_ERROR_TOTAL INTEGRITY_ERROR_TOTAL COUNT_TX_DISCARDS
		RECOVERY_SUCCESSFUL_TOTAL RECOVERY_FAILED_TOTAL RECOVERY_EVENT_TOTAL`)
	inOrder(219, allLinks, "NVLINK_%s", "EFFECTIVE_ERROR_TOTAL EFFECTIVE_BER_RAW RX_SYMBOL_ERROR_TOTAL SYMBOL_BER_RAW")
	inOrder(230, noScope, "%s", "GPU_RECOVERY_ACTION")
	inOrder(231, noScope, "C2C_LINK_%s", "ERROR_INTR ERROR_REPLAY ERROR_REPLAY_B2B POWER_STATE")
	inOrder(235, allLinks, "NVLINK_COUNT_FEC_HISTORY_%s", "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15")
	inOrder(251, noScope, "PWR_SMOOTHING_%s", `ENABLED PRIV_LVL IMM_RAMP_DOWN_ENABLED APPLIED_TMP_CEIL APPLIED_TMP_FLOOR
		MAX_PERCENT_TMP_FLOOR_SETTING MIN_PERCENT_TMP_FLOOR_SETTING HW_CIRCUITRY_PERCENT_LIFETIME_REMAINING
		MAX_NUM_PRESET_PROFILES PROFILE_PERCENT_TMP_FLOOR PROFILE_RAMP_UP_RATE PROFILE_RAMP_DOWN_RATE
		PROFILE_RAMP_DOWN_HYST_VAL ACTIVE_PRESET_PROFILE ADMIN_OVERRIDE_PERCENT_TMP_FLOOR ADMIN_OVERRIDE_RAMP_UP_RATE
		ADMIN_OVERRIDE_RAMP_DOWN_RATE ADMIN_OVERRIDE_RAMP_DOWN_HYST_VAL`)
	inOrder(269, noScope, "CLOCKS_EVENT_REASON_%s_SLOWDOWN_NS", "SW_THERM HW_THERM HW_POWER_BRAKE")

	// From driver 520 on, DCGM reads one link's errors by a call of their own.
	totalIDs := map[string]int{"REPLAY": 52, "RECOVERY": 59, "CRC_FLIT": 38, "CRC_DATA": 45}
	for counter, name := range []string{"REPLAY", "RECOVERY", "CRC_FLIT", "CRC_DATA"} {
		inOrder(totalIDs[name], noScope, "NVLINK_%s_ERROR_TOTAL", name)
		for link := range 12 {
			want[fmt.Sprintf("DCGM_FI_DEV_NVLINK_%s_ERROR_L%d_TOTAL", name, link)] = float64(100*(counter+1) + link)
		}
	}
	return want
}

func countersFile(t *testing.T, kind string, names []string) string {
	var rows strings.Builder
	for _, name := range names {
		fmt.Fprintf(&rows, "%s, %s,\n", name, kind)
	}
	return testkit.File(t, "counters.csv", rows.String())
}

// expectFields starts an exporter of some fields, and compares them once it has read the GPU.
func expectFields(t *testing.T, script string, want map[string]float64) *e2e.Exporter {
	t.Helper()
	fakesOnly(t)
	file := countersFile(t, "gauge", slices.Collect(maps.Keys(want)))
	e, _ := withDevices(t, script, "serve", "--no-drain", "-f", file)
	e.AwaitSum(t, "gpu_device_up", 1)
	expectSums(t, e, want)
	return e
}

func expectSums(t *testing.T, e *e2e.Exporter, want map[string]float64) {
	t.Helper()
	metrics := e.Scrape(t)
	got := map[string]float64{}
	for name := range want {
		got[name] = absent
		if value, present := metrics.Sum(name); present {
			got[name] = value
		}
	}
	testkit.Equal(t, "metrics", got, want, cmpopts.EquateApprox(1e-12, 0))
}

// absent stands for a metric that has no series.
const absent = -999

func TestEachMappedFieldHasItsIDScopeAndFactor(t *testing.T) {
	t.Parallel()
	want := mappedFields()
	testkit.Equal(t, "fields", len(want), 163)
	expectFields(t, echoing, want)
}

func TestFieldsThatAreWorkedOut(t *testing.T) {
	t.Parallel()
	const fifteenInTenToTheTwelve = 15<<8 | 12
	script := fmt.Sprintf("gpu0.field202=%d gpu0.field3=%d gpu0.field222=%d", 1<<62, 1<<40, fifteenInTenToTheTwelve)
	expectFields(t, echoing+script, map[string]float64{
		"DCGM_FI_DEV_NVLINK_TX_BYTES_TOTAL":                        1 << 62,
		"DCGM_FI_DEV_ECC_SBE_VOL_TOTAL":                            1 << 40,
		"DCGM_FI_DEV_NVLINK_SYMBOL_BER_RATIO":                      15e-12,
		"DCGM_FI_DEV_NVLINK_REPLAY_ERROR_L17_TOTAL":                117,
		"DCGM_FI_DEV_GPU_APP_THROTTLE_SECONDS_TOTAL":               8000e-9,
		"DCGM_FI_DEV_C2C_MAX_BANDWIDTH_BYTES_PER_SECOND":           17200e6,
		"DCGM_FI_DEV_PWR_SMOOTHING_MAX_TMP_FLOOR_RATIO":            256,
		"DCGM_FI_DEV_PWR_SMOOTHING_PROFILE_RAMP_DOWN_HYST_SECONDS": 26.3,
		"DCGM_FI_DEV_COUNT":                                        1,
		"DCGM_FI_CUDA_DRIVER_VERSION":                              13000,
		"DCGM_FI_DEV_MIG_MODE":                                     0,
	})
}

func TestRenumberedFieldsAreAbsentOnOlderDrivers(t *testing.T) {
	t.Parallel()
	want := mappedFields()
	for name := range want {
		if strings.Contains(name, "SMOOTHING") || strings.Contains(name, "SLOWDOWN") {
			want[name] = absent
		}
	}
	expectFields(t, echoing+"nvml.driver=58065", want)
}

func TestOnlyFieldsThatAreAskedForAreRead(t *testing.T) {
	t.Parallel()
	asked := func(name string, value float64) []string {
		e := expectFields(t, echoing+"nvml.trace=1", map[string]float64{name: value})
		e.Stop(syscall.SIGINT)
		lines := regexp.MustCompile(`asked for field \d+`).FindAllString(e.Out.String(), -1)
		slices.Sort(lines)
		return slices.Compact(lines)
	}
	native := asked("DCGM_FI_DEV_GPU_TEMP", 40)
	withOneMore := asked("DCGM_FI_DEV_ECC_DBE_AGG_REG", 2500)
	more := slices.DeleteFunc(withOneMore, func(line string) bool { return slices.Contains(native, line) })
	testkit.Equal(t, "beyond the native metrics' fields", more, []string{"asked for field 25"})
	testkit.Equal(t, "a field with no metric is read", slices.Contains(native, "asked for field 235"), false)
}

func TestTheOldestDriverIsNotAskedForWhatItLacks(t *testing.T) {
	fakesOnly(t)
	skipIfSanitized(t)
	t.Parallel()
	old := fakes.Builder{Dir: t.TempDir(), Compiler: testkit.Program(t, "gcc")}
	testkit.Check(t, old.Build(fakes.Target{
		Output:  filepath.Base(fakes.NVML),
		Sources: []string{"nvml/*.c", "machine/*.c"},
		Except:  "recent.c",
		Flags:   []string{"-shared"},
	}))

	var names []string
	for name := range backend.DCGMFields() {
		names = append(names, "DCGM_FI_"+name)
	}
	env := []string{
		"LD_LIBRARY_PATH=" + old.Dir,
		"FAKE_SCRIPT=nvml.driver=51047 gpus=2 gpu0.links=2 gpu0.fabric_state=3 gpu0.sram_exceeded=1 gpu1.mig=1",
	}
	for _, kind := range []string{"gauge", "label"} {
		e := e2e.Start(t, env, "serve", "--no-drain", "-f", countersFile(t, kind, names))
		e.AwaitSum(t, "gpu_device_up", 2)
		testkit.Equal(t, "the fabric", e.Scrape(t).By("gpu_device_fabric_state"), map[string]float64{})
		testkit.Equal(t, "exit code", e.Stop(syscall.SIGINT), 0)
	}
}
