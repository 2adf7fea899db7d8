// Package bus finds NVIDIA's GPUs on the PCI bus, without their driver.
package bus

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

// Bus is a host's PCI bus. The zero one has no GPU.
type Bus struct {
	Root string // the folder that holds sys, proc and dev
	// WholeNode says that this process is meant to have all GPUs. Otherwise those that the driver has taken count only
	// if their device files can be opened: a container or a job may have been given only some.
	WholeNode bool
}

// ID returns a PCI address, such as 0000:1b:00.0 or 0000:1b:00, as NVML writes it.
func ID(address string) string {
	var domain, bus, slot uint32
	_, _ = fmt.Sscanf(address, "%x:%x:%x", &domain, &bus, &slot)
	return IDOf(domain, bus, slot)
}

// IDOf does the same for an address's parts.
func IDOf(domain, bus, slot uint32) string { return fmt.Sprintf("%08X:%02X:%02X.0", domain, bus, slot) }

const (
	nvidia = "0x10de"
	// displayClass starts the class of a GPU, with a display or without. NVSwitches are bridges.
	displayClass = "0x03"
	// widestSlot is the most lanes that a real slot has. Virtual ones claim more.
	widestSlot = 16
)

// GPUs returns those that this process ought to find in NVML, by their [ID].
func (b Bus) GPUs() map[string]device.BusGPU {
	if b.Root == "" {
		return nil
	}
	folder := filepath.Join(b.Root, "sys/bus/pci/devices")
	entries, _ := os.ReadDir(folder)

	gpus := map[string]device.BusGPU{}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if isGPU(path) && b.isOurs(path) {
			gpus[ID(entry.Name())] = device.BusGPU{SlotLanes: slotLanes(path)}
		}
	}
	return gpus
}

func isGPU(path string) bool {
	if read(path, "vendor") != nvidia || !strings.HasPrefix(read(path, "class"), displayClass) {
		return false
	}
	isVirtualFunction := link(path, "physfn") != ""
	return !isVirtualFunction
}

// The drivers that keep a GPU for a virtual machine.
var passthrough = regexp.MustCompile(`vfio|pci-stub|pciback`)

// The lines of the driver's file about a GPU.
var (
	excluded = regexp.MustCompile(`GPU Excluded:\s*Yes`)
	minor    = regexp.MustCompile(`Device Minor:\s*(\d+)`)
)

func (b Bus) isOurs(path string) bool {
	driver := link(path, "driver")
	if driver != "nvidia" {
		return !passthrough.MatchString(driver)
	}

	information := read(b.Root, "proc/driver/nvidia/gpus", filepath.Base(path), "information")
	if excluded.MatchString(information) {
		return false
	}
	if b.WholeNode {
		return true
	}
	// Access asks the cgroup too, and unlike opening the file it does not start the GPU.
	number := minor.FindStringSubmatch(information)
	return number != nil && unix.Access(filepath.Join(b.Root, "dev/nvidia"+number[1]), unix.R_OK|unix.W_OK) == nil
}

// slotLanes returns the width of the port that a GPU hangs on, or 0.
func slotLanes(path string) int {
	target, _ := filepath.EvalSymlinks(path)
	lanes, _ := strconv.Atoi(read(filepath.Dir(target), "max_link_width"))
	if lanes > widestSlot {
		return 0
	}
	return lanes
}

// read returns a small file's text, or "".
func read(path ...string) string {
	content, _ := os.ReadFile(filepath.Join(path...))
	return strings.TrimSpace(string(content))
}

// link returns the last part of what a symbolic link points to, or "".
func link(path ...string) string {
	target, err := os.Readlink(filepath.Join(path...))
	if err != nil {
		return ""
	}
	return filepath.Base(target)
}
