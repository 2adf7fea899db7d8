//go:build cgo && linux

package cluster

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// nvidiaRuntime is the name under which containerd runs this binary in place of runc.
const nvidiaRuntime = "nvidia-container-runtime"

// runNVIDIARuntime stands in for NVIDIA's wrapper of runc. It returns only if it fails.
func runNVIDIARuntime(args []string) error {
	bundleFlag := slices.Index(args, "--bundle")
	if slices.Contains(args, "create") && bundleFlag >= 0 {
		if err := addDriver(filepath.Join(args[bundleFlag+1], "config.json")); err != nil {
			return err
		}
	}
	runc := rigDir + "/bin/runc"
	return syscall.Exec(runc, append([]string{runc}, args...), os.Environ())
}

// addDriver edits a container's OCI spec. If it asks for GPUs, it gets the driver's libraries where the loader looks.
func addDriver(specPath string) error {
	text, err := os.ReadFile(specPath)
	if err != nil {
		return err
	}
	var container struct{ Process struct{ Env []string } }
	if err := json.Unmarshal(text, &container); err != nil {
		return err
	}
	if !asksForGPUs(container.Process.Env) {
		return nil
	}

	var spec map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber() // some of its integers do not fit in a float
	if err := decoder.Decode(&spec); err != nil {
		return err
	}
	libraries, err := os.ReadDir(rigDir + "/driver")
	if err != nil {
		return err
	}
	mounts, _ := spec["mounts"].([]any)
	for _, library := range libraries {
		mounts = append(mounts, map[string]any{
			"type":        "bind",
			"source":      filepath.Join(rigDir, "driver", library.Name()),
			"destination": filepath.Join("/usr/lib", library.Name()),
			"options":     []string{"bind", "ro"},
		})
	}
	spec["mounts"] = mounts

	text, err = json.Marshal(spec)
	if err != nil {
		return err
	}
	return os.WriteFile(specPath, text, 0o644)
}

func asksForGPUs(env []string) bool {
	for _, setting := range slices.Backward(env) {
		if devices, found := strings.CutPrefix(setting, visibleDevices+"="); found {
			return devices != "" && devices != "void"
		}
	}
	return false
}
