//go:build cgo && linux

package nvml

import (
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// askedFacts are read only for DCGM's fields. They are read with the slow rows, since a GPU can join its fabric late.
func askedFacts() []fact {
	asked := []fact{
		{name: "process", dcgm: "PROCESS_NAME", from: systemText(processName)},
		{name: "fabric_cluster", dcgm: "DEV_FABRIC_CLUSTER_UUID", from: fabricCluster},
		{name: "infiniband_guid", dcgm: "DEV_PLATFORM_INFINIBAND_GUID", from: platformText(infinibandGUID)},
		{name: "chassis_serial", dcgm: "DEV_PLATFORM_CHASSIS_SERIAL_NUMBER", from: platformText(chassisSerial)},
	}
	for _, word := range affinityWords() { // a label needs all 64 bits, and a reading keeps only 53
		asked = append(asked, fact{name: strings.ToLower(word.dcgm), dcgm: word.dcgm, from: numberText(word.get)})
	}
	return asked
}

// refreshAskedFacts makes a new map, since earlier reads have handed on the old one.
func (r *reader) refreshAskedFacts() {
	r.facts = maps.Clone(r.facts)
	for _, fact := range askedFacts() {
		if r.isAskedFor(fact.name) {
			r.readFact(fact)
		}
	}
}

func numberText(get func(nvml.Device) (int, nvml.Return)) textSource {
	return func(r *reader) (string, nvml.Return) {
		n, ret := get(r.handle)
		return strconv.Itoa(n), ret
	}
}

func processName(lib nvml.Interface) (string, nvml.Return) {
	return lib.SystemGetProcessName(os.Getpid())
}

func fabricCluster(r *reader) (string, nvml.Return) {
	info, ret := r.readFabric()
	if ret == nvml.SUCCESS && info.State == nvml.GPU_FABRIC_STATE_NOT_SUPPORTED {
		return "", nvml.ERROR_NOT_SUPPORTED
	}
	id := info.ClusterUuid
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]), ret
}

func platformText(part func(nvml.PlatformInfo) string) textSource {
	return func(r *reader) (string, nvml.Return) {
		if !r.has(platformFunction) {
			return "", nvml.ERROR_FUNCTION_NOT_FOUND
		}
		info, ret := r.handle.GetPlatformInfo()
		return part(info), ret
	}
}

// infinibandGUID is empty on a GPU that has none.
func infinibandGUID(info nvml.PlatformInfo) string {
	guid := binary.NativeEndian.Uint64(info.IbGuid[:])
	if guid == 0 {
		return ""
	}
	return fmt.Sprintf("0x%016x", guid)
}

// chassisSerial is empty on a GPU that has none, whose bytes are all 0 or all 0xff.
func chassisSerial(info nvml.PlatformInfo) string {
	serial, _, _ := strings.Cut(string(info.ChassisSerialNumber[:]), "\x00")
	return strings.ToValidUTF8(serial, "")
}
