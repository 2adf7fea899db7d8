//go:build cgo && linux

package nvml

import (
	"cmp"
	"fmt"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/bus"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// textSource says how NVML gives a fact.
type textSource func(*reader) (string, nvml.Return)

// fact is something that a GPU says about itself in words, with DCGM's name for it.
type fact struct {
	name string
	dcgm string
	from textSource
}

// facts are read once in a session.
var facts = []fact{
	{name: device.FactDriver, dcgm: "DRIVER_VERSION", from: systemText(nvml.Interface.SystemGetDriverVersion)},
	{name: "nvml", dcgm: "NVML_VERSION", from: systemText(nvml.Interface.SystemGetNVMLVersion)},
	{name: device.FactName, dcgm: "DEV_NAME", from: deviceText(nvml.Device.GetName)},
	{name: "uuid", dcgm: "DEV_UUID", from: deviceText(nvml.Device.GetUUID)},
	{name: "serial", dcgm: "DEV_SERIAL", from: deviceText(nvml.Device.GetSerial)},
	{name: "vbios", dcgm: "DEV_VBIOS_VERSION", from: deviceText(nvml.Device.GetVbiosVersion)},
	{name: "inforom_image", dcgm: "DEV_INFOROM_IMAGE_VER", from: deviceText(nvml.Device.GetInforomImageVersion)},
	{name: "inforom_oem", dcgm: "DEV_OEM_INFOROM_VER", from: inforom(nvml.INFOROM_OEM)},
	{name: "inforom_ecc", dcgm: "DEV_ECC_INFOROM_VER", from: inforom(nvml.INFOROM_ECC)},
	{name: "inforom_power", dcgm: "DEV_POWER_INFOROM_VER", from: inforom(nvml.INFOROM_POWER)},
	{name: "brand", dcgm: "DEV_BRAND", from: deviceText(brand)},
	{name: device.FactBusID, dcgm: "DEV_PCI_BUSID", from: deviceText(busID)},
	{name: device.FactMinor, dcgm: "DEV_MINOR_NUMBER", from: numberText(nvml.Device.GetMinorNumber)},
}

func (r *reader) readFact(f fact) {
	if value, ret := f.from(r); ret == nvml.SUCCESS {
		r.facts[f.name] = text.Label(value)
	}
}

func systemText(get func(nvml.Interface) (string, nvml.Return)) textSource {
	return func(r *reader) (string, nvml.Return) { return get(r.lib) }
}

func deviceText(get func(nvml.Device) (string, nvml.Return)) textSource {
	return func(r *reader) (string, nvml.Return) { return get(r.handle) }
}

func inforom(object nvml.InforomObject) textSource {
	return deviceText(func(d nvml.Device) (string, nvml.Return) { return d.GetInforomVersion(object) })
}

func busID(d nvml.Device) (string, nvml.Return) {
	pci, ret := d.GetPciInfo()
	return bus.IDOf(pci.Domain, pci.Bus, pci.Device), ret
}

var brands = map[nvml.BrandType]string{
	nvml.BRAND_QUADRO:         "Quadro",
	nvml.BRAND_TESLA:          "Tesla",
	nvml.BRAND_NVS:            "NVS",
	nvml.BRAND_GRID:           "Grid",
	nvml.BRAND_GEFORCE:        "GeForce",
	nvml.BRAND_TITAN:          "Titan",
	nvml.BRAND_NVIDIA:         "NVIDIA",
	nvml.BRAND_NVIDIA_RTX:     "NVIDIA RTX",
	nvml.BRAND_QUADRO_RTX:     "Quadro RTX",
	nvml.BRAND_GEFORCE_RTX:    "GeForce RTX",
	nvml.BRAND_TITAN_RTX:      "Titan RTX",
	nvml.BRAND_NVIDIA_VAPPS:   "NVIDIA Virtual Applications",
	nvml.BRAND_NVIDIA_VPC:     "NVIDIA Virtual PC",
	nvml.BRAND_NVIDIA_VCS:     "NVIDIA Virtual Compute Server",
	nvml.BRAND_NVIDIA_VWS:     "NVIDIA RTX Virtual Workstation",
	nvml.BRAND_NVIDIA_VGAMING: "NVIDIA vGaming",
}

func brand(d nvml.Device) (string, nvml.Return) {
	b, ret := d.GetBrand()
	return cmp.Or(brands[b], "Unknown"), ret
}

// release is the start of a driver's version, such as 580.82.
type release struct{ major, minor int }

// parseRelease gives zero, which is before any release, for what it cannot read.
func parseRelease(version string) release {
	var r release
	_, _ = fmt.Sscanf(version, "%d.%d", &r.major, &r.minor)
	return r
}

func (r release) atLeast(other release) bool {
	return cmp.Or(cmp.Compare(r.major, other.major), cmp.Compare(r.minor, other.minor)) >= 0
}
