//go:build cgo && linux

package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// The files in testdata repeat some of these.
const (
	nodeName = "gpu-node"
	nodeIP   = "10.88.0.1"
	nodeCPUs = 64

	// apiServerIP is that of the Service "kubernetes". The server listens on it, so pods reach it with no kube-proxy.
	apiServerIP = "10.96.0.1"

	rigDir       = "/run/rig" // the stage
	stateDir     = "/var/lib/rig"
	logDir       = "/var/log/rig"
	gkeDriverDir = "/home/kubernetes/bin/nvidia/lib64"
)

// prepareNode makes the new namespaces look like a machine of their own. The working folder is the stage.
func prepareNode() error {
	if os.Getppid() != 1 {
		return fmt.Errorf("%s is set outside the node's namespaces", insideVariable)
	}
	for _, step := range []func() error{mountFolders, describeCPUs, setUpNetwork} {
		if err := step(); err != nil {
			return fmt.Errorf("preparing the node: %w", err)
		}
	}
	return nil
}

// mountFolders covers each folder that anything writes to with a tmpfs, which ends with the namespace.
func mountFolders() error {
	mounts := []struct {
		source, target, kind string
		flags                uintptr
	}{
		{target: "/", flags: unix.MS_REC | unix.MS_PRIVATE},
		{source: "proc", target: "/proc", kind: "proc"},
		{source: "run", target: "/run", kind: "tmpfs"},
		{source: ".", target: rigDir, flags: unix.MS_BIND},
		{source: "lib", target: "/var/lib", kind: "tmpfs"},
		{source: "log", target: "/var/log", kind: "tmpfs"},
		{source: "tmp", target: "/var/tmp", kind: "tmpfs"},
		{source: "tmp", target: "/tmp", kind: "tmpfs"},
		{source: "shm", target: "/dev/shm", kind: "tmpfs"},
		{source: "home", target: "/home", kind: "tmpfs"},
		{source: rigDir + "/driver", target: gkeDriverDir, flags: unix.MS_BIND},
		// The kubelet needs shared mounts. Those of the host are no longer their peers.
		{target: "/", flags: unix.MS_REC | unix.MS_SHARED},
	}
	for _, m := range mounts {
		if err := os.MkdirAll(m.target, 0o755); err != nil {
			return err
		}
		if err := unix.Mount(m.source, m.target, m.kind, m.flags, ""); err != nil {
			return fmt.Errorf("mounting %s: %w", m.target, err)
		}
	}
	return errors.Join(
		os.Mkdir(stateDir, 0o755),
		os.Mkdir(logDir, 0o755),
		os.Chdir(rigDir+"/repository/test/cluster"),
	)
}

// describeCPUs shows the kubelet nodeCPUs cores, so that the same pods fit on the node whatever the host.
func describeCPUs() error {
	const system = "/sys/devices/system"

	if err := unix.Mount("system", system, "tmpfs", 0, ""); err != nil {
		return fmt.Errorf("mounting %s: %w", system, err)
	}
	files := map[string]string{"cpu/online": fmt.Sprintf("0-%d", nodeCPUs-1)}
	for cpu := range nodeCPUs {
		files[fmt.Sprintf("cpu/cpu%d/topology/core_id", cpu)] = fmt.Sprint(cpu)
		files[fmt.Sprintf("cpu/cpu%d/topology/physical_package_id", cpu)] = "0"
	}
	for name, content := range files {
		if err := writeFile(filepath.Join(system, name), []byte(content+"\n")); err != nil {
			return err
		}
	}
	return nil
}

// setUpNetwork makes the pods' bridge. Nothing joins this network to the host's.
func setUpNetwork() error {
	ip := exec.Command("ip", "-batch", "-")
	ip.Stdin = strings.NewReader(strings.Join([]string{
		"link set lo up",
		"address add " + apiServerIP + "/32 dev lo",
		// A bridge with no address of its own takes one of a pod's, and changes it as pods come and go.
		"link add pods address 02:00:00:00:00:01 type bridge",
		"address add " + nodeIP + "/16 dev pods",
		"link set pods up\n",
	}, "\n"))
	if output, err := ip.CombinedOutput(); err != nil {
		return fmt.Errorf("ip: %w: %s", err, output)
	}
	return unix.Sethostname([]byte(nodeName))
}

// writeFile makes the file's folder too.
func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
