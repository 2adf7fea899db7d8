//go:build cgo && linux

package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/kube"
)

// cluster is one node with its control plane, and a Prometheus. It serves all tests, and ends with the last.
type cluster struct {
	*kube.Server

	crash atomic.Pointer[error] // set once a component has ended

	releaseMutex     sync.Mutex
	hasSharedRelease bool // the chart is installed as sharedCluster leaves it
}

var (
	startOnce  sync.Once
	theCluster *cluster // nil if it did not start
)

// runningCluster returns the cluster, which the first call starts. Tests use sharedCluster or exclusiveCluster.
func runningCluster(t *testing.T) *cluster {
	t.Helper()
	t.Cleanup(func() { showComponentsOnFailure(t) })
	startOnce.Do(func() { theCluster = startCluster(t) })
	if theCluster == nil {
		t.Fatal("the cluster did not start: an earlier test says why")
	}
	return theCluster
}

func startCluster(t *testing.T) *cluster {
	c := &cluster{}
	c.start(t, exec.Command("containerd", "--config="+testdata("containerd.toml")))
	c.loadImages(t)
	c.startControlPlane(t)
	c.start(t, exec.Command("kubelet",
		"--config="+testdata("kubelet.yaml"), "--kubeconfig="+c.Kubeconfig, "--node-ip="+nodeIP))
	c.startPrometheus(t)

	c.await(t, "the node", func() error { return c.checkNode("cpu", nodeCPUs) })
	c.startDevicePlugin(t)
	c.await(t, "the node's GPUs", func() error { return c.checkNode(gpuResource, nodeGPUs) })
	c.awaitNamespace(t, "default")
	return c
}

func (c *cluster) startControlPlane(t *testing.T) {
	c.Server = kube.Start(t, kube.Options{
		Dir:     stateDir,
		Address: apiServerIP + ":443",
		Flags:   []string{"--kubelet-preferred-address-types=InternalIP"},
		Start:   func(cmd *exec.Cmd) { c.start(t, cmd) },
	})

	// The controllers look for new kinds of object only twice a minute, so the CRDs come first.
	c.AddMonitoringKinds(t)
	c.Kubectl(t, "create", "--filename="+testdata("runtime-classes.yaml"))

	c.start(t, exec.Command("kube-scheduler", "--kubeconfig="+c.Kubeconfig, "--leader-elect=false", "--secure-port=0"))
	c.start(t, exec.Command("kube-controller-manager",
		"--kubeconfig="+c.Kubeconfig,
		"--leader-elect=false",
		"--secure-port=0",
		"--service-account-private-key-file="+c.AccountsKey,
		"--root-ca-file="+c.Certificate,
		"--flex-volume-plugin-dir="+stateDir+"/volume-plugins",
		"--node-monitor-grace-period=1h", // a kubelet on a busy machine is slow, and not lost
	))
}

// checkNode returns an error unless the node takes pods, and has so much of a resource.
func (c *cluster) checkNode(resource string, want int) error {
	var node struct {
		Spec   struct{ Taints []struct{ Key string } }
		Status struct{ Allocatable map[string]string }
	}
	if err := c.Get("/api/v1/nodes/"+nodeName, &node); err != nil {
		return err
	}
	if len(node.Spec.Taints) > 0 || node.Status.Allocatable[resource] != fmt.Sprint(want) {
		return fmt.Errorf("it is %+v", node)
	}
	return nil
}

// start starts a component, with its log in logDir. Nothing stops it but the end of the namespaces.
func (c *cluster) start(t *testing.T, cmd *exec.Cmd) {
	name := filepath.Base(cmd.Path)
	log := testkit.Must(os.Create(filepath.Join(logDir, name)))(t)
	defer log.Close()
	cmd.Stdout = log
	cmd.Stderr = log
	testkit.Check(t, cmd.Start())

	go func() {
		_ = cmd.Wait()
		crash := fmt.Errorf("%s has ended: %s", name, cmd.ProcessState)
		c.crash.CompareAndSwap(nil, &crash)
	}()
}

// await calls check until it returns no error. It ends the test after some minutes, or when a component has ended.
func (c *cluster) await(t *testing.T, what string, check func() error) {
	t.Helper()
	kube.Await(t, what, func() error {
		if crash := c.crash.Load(); crash != nil {
			t.Fatalf("waiting for %s: %v", what, *crash)
		}
		return check()
	})
}

func testdata(name string) string { return testkit.Path("test", "cluster", "testdata", name) }
