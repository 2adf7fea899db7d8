//go:build cgo && linux

package fake

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// PCIDevice is what a host's files say of one device.
type PCIDevice struct {
	Address   string // such as 0000:1a:00.0
	Vendor    string // NVIDIA by default
	Class     string // a GPU by default
	Driver    string // "" for none
	SlotLanes int
	Virtual   bool // it is a virtual function
	Excluded  bool // the driver was told to leave it alone
	Hidden    bool // its device file is not there, as in a container that was not given it
}

// OnBus returns n GPUs that the driver has taken, on consecutive buses. A [Node]'s start at 0x1a.
func OnBus(firstBus, n int) []PCIDevice {
	var devices []PCIDevice
	for i := range n {
		devices = append(devices, PCIDevice{Address: fmt.Sprintf("0000:%02x:00.0", firstBus+i), Driver: "nvidia"})
	}
	return devices
}

// Root returns a folder whose sys, proc and dev show some devices.
func Root(t testing.TB, devices ...PCIDevice) string {
	root := files{t: t, folder: t.TempDir()}
	for minor, d := range devices {
		port := fmt.Sprint("sys/devices/port", minor)
		own := filepath.Join(port, d.Address)
		root.write(own+"/vendor", cmp.Or(d.Vendor, "0x10de"))
		root.write(own+"/class", cmp.Or(d.Class, "0x030200"))
		root.link("sys/bus/pci/devices/"+d.Address, own)
		if d.SlotLanes != 0 {
			root.write(port+"/max_link_width", fmt.Sprint(d.SlotLanes))
		}
		if d.Driver != "" {
			root.link(own+"/driver", "sys/bus/pci/drivers/"+d.Driver)
		}
		if d.Virtual {
			root.link(own+"/physfn", port)
		}

		excluded := map[bool]string{false: "No", true: "Yes"}[d.Excluded]
		root.write("proc/driver/nvidia/gpus/"+d.Address+"/information",
			fmt.Sprintf("Device Minor: \t %d\nGPU Excluded:\t %s", minor, excluded))
		if !d.Hidden {
			root.write(fmt.Sprint("dev/nvidia", minor), "")
		}
	}
	return root.folder
}

type files struct {
	t      testing.TB
	folder string
}

// prepare makes a file's folder, and returns its path.
func (f files) prepare(name string) string {
	path := filepath.Join(f.folder, name)
	testkit.Check(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
	return path
}

func (f files) write(name, line string) {
	testkit.Check(f.t, os.WriteFile(f.prepare(name), []byte(line+"\n"), 0o644))
}

func (f files) link(name, target string) {
	testkit.Check(f.t, os.Symlink(filepath.Join(f.folder, target), f.prepare(name)))
}
