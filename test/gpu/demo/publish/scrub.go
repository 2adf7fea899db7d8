package main

import (
	"fmt"
	"path"
	"strconv"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
)

// scrub takes out of a process what tells of the machine, and moves it to a GPU with the given number.
// The library has already cut the paths in its stacks.
func scrub(p *gpulog.Process, gpu int) {
	delete(p.Facts, "TORCHELASTIC_RUN_ID")
	replace(p.Facts, "host", "demo")
	replace(p.Facts, "program", path.Base(p.Facts["program"]))
	replace(p.Facts, "script", path.Base(p.Facts["script"]))
	for _, site := range p.Sites {
		site.File = path.Base(site.File)
	}

	for _, facts := range p.Devices {
		delete(facts, "serial")
		replace(facts, "uuid", fmt.Sprintf("GPU-%08d-0000-0000-0000-000000000000", gpu))
		replace(facts, "index", strconv.Itoa(gpu))
		replace(facts, device.FactMinor, strconv.Itoa(gpu))
		replace(facts, device.FactBusID, fmt.Sprintf("00000000:%02X:00.0", gpu+1))
	}
}

// replace changes a fact, and adds none.
func replace(facts gpulog.Facts, key, value string) {
	if facts[key] != "" {
		facts[key] = value
	}
}
