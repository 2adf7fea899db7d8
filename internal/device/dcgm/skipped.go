package dcgm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/device/nvml"
)

// The reasons that do not follow from a field's name.
const (
	unknownField = "it is not in this release's list of DCGM's fields"
	needsNVML    = "this build cannot load NVML"
	notRead      = "it is not read"
	textAsNumber = "it is text, so give it the type label"
)

// unserved gives the reasons for all other fields of DCGM that are skipped. The first that matches a spelling holds.
var unserved = []struct {
	spelling *regexp.Regexp
	reason   string
}{
	{regexp.MustCompile(`^SYSTEM_(FIELD_UNKNOWN|\w+_LAST_ID|(INTERNAL|NVSWITCH)_FIRST_ID)$`),
		"it marks a range of DCGM's ids, and has no value"},
	{regexp.MustCompile(`^DEV_NVSWITCH_`), "it is an NVSwitch's, and only GPUs are read"},
	{regexp.MustCompile(`^DEV_CONNECTX_`), "it is a network adapter's, and only GPUs are read"},
	{regexp.MustCompile(`^DEV_(CPU|SYSIO|MODULE)_`), "it is a Grace CPU's, and only GPUs are read"},
	{regexp.MustCompile(`^DEV_VGPU_`), "it is about the virtual GPUs that a hypervisor hosts, which are not read"},
	{regexp.MustCompile(`^DEV_DIAG_`), "it is a result of DCGM's own diagnostics"},
	{regexp.MustCompile(`^IMEX_`), "it comes from the IMEX daemon, which is not asked"},
	{regexp.MustCompile(`^(BIND_UNBIND_EVENT|DEV_GPU_NVLINK_ERRORS)$`), "it is a record of events that DCGM keeps itself"},
	{regexp.MustCompile(`^(SYNC_BOOST|DEV_PCIE_.X_THROUGHPUT)$`), "DCGM itself no longer gives it a value"},
	{regexp.MustCompile(`^DEV_NVLINK_(PPCNT_|PPRM_|GET_STATE)|_PER_LINK`),
		"DCGM gives it to each NVLink as a device of its own, and only GPUs have series here"},
	{regexp.MustCompile(`^DEV_P2P_NVLINK_STATUS$`), "the state of each pair of GPUs is not read"},
	{regexp.MustCompile(`^DEV_CUDA_VISIBLE_DEVICES_STR$`), "it only repeats the labels UUID and GPU_I_ID"},
	{regexp.MustCompile(`^GPU_TOPOLOGY_|^DEV_(MIG_\w+|SUPPORTED_CLOCKS|ACCOUNTING_DATA|(ENC|FBC)_\w+|\w+_PROFILE_MASK)$`),
		"DCGM gives it as a structure, which no metric can hold"},
}

// whySkipped returns the reason for a field that a set has skipped.
func whySkipped(name string) string {
	names := spellings()[strings.ToUpper(name)]
	if names == nil {
		return unknownField
	}
	for _, spelling := range names {
		if reason, listed := underivedFields[spelling]; listed {
			return reason
		}
		if nvml.DCGMFields()[spelling].Fact != "" {
			return textAsNumber
		}
	}
	if !nvml.Available {
		return needsNVML
	}
	for _, group := range unserved {
		if slices.ContainsFunc(names, group.spelling.MatchString) {
			return group.reason
		}
	}
	return notRead
}
