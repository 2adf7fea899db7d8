package library

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// linkPrefix begins the variables GPULOG_LINK.CONTAINER.N, each of which may be that container's CUDA_INJECTION64_PATH.
const linkPrefix = "GPULOG_LINK."

// LinkContainers makes prefix/containers/CONTAINER/libgpulog.so lead to the value with the highest N.
//
// A container's envFrom may name another tool, which must win. An admission policy cannot read that, and a variable
// that it sets would beat it. So it sets the link's path, and gives the installer each value that the container may
// have.
func LinkContainers(prefix string, environment []string) error {
	var failures []error
	for container, target := range linkTargets(environment) {
		failures = append(failures, link(filepath.Join(prefix, "containers", container, Name), target))
	}
	return errors.Join(failures...)
}

func linkTargets(environment []string) map[string]string {
	targets := map[string]string{}
	highest := map[string]int{}
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		name, isLink := strings.CutPrefix(name, linkPrefix)
		container, digits, _ := strings.Cut(name, ".")
		number, err := strconv.Atoi(digits)
		if isLink && err == nil && number >= highest[container] {
			highest[container] = number
			targets[container] = value
		}
	}
	return targets
}

// link makes none for an empty target, by which a container asks for no tool.
func link(path, target string) error {
	if err := os.RemoveAll(path); err != nil || target == "" {
		return err
	}
	if !filepath.IsAbs(target) {
		return fmt.Errorf("CUDA_INJECTION64_PATH=%s from envFrom is not an absolute path: set it in env", target)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.Symlink(target, path)
}
