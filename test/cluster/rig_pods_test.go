//go:build cgo && linux

package cluster

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// namespace is a Kubernetes namespace that one test has to itself.
type namespace struct {
	cluster *cluster
	name    string
}

var namespacesMade atomic.Int64

// newNamespace makes a namespace that is ready for pods, with labels of the form KEY=VALUE. When the test ends it is
// deleted, and shown first if the test failed.
func (c *cluster) newNamespace(t *testing.T, labels ...string) namespace {
	t.Helper()
	n := namespace{cluster: c, name: fmt.Sprintf("test-%d", namespacesMade.Add(1))}
	c.Kubectl(t, "create", "namespace", n.name)
	t.Cleanup(func() {
		c.showOnFailure(t, n.name)
		c.Kubectl(t, "delete", "namespace", n.name, "--wait=false")
		n.kubectl(t, "delete", "pods", "--all", "--now", "--wait=false") // to free their GPUs sooner
	})
	if len(labels) > 0 {
		c.Kubectl(t, append([]string{"label", "namespace", n.name}, labels...)...)
	}
	c.awaitNamespace(t, n.name)
	return n
}

// awaitNamespace waits for what the controllers add to a namespace, and its pods need.
func (c *cluster) awaitNamespace(t *testing.T, name string) {
	t.Helper()
	for _, object := range []string{"serviceaccounts/default", "configmaps/kube-root-ca.crt"} {
		c.await(t, object, func() error { return c.Get("/api/v1/namespaces/"+name+"/"+object, nil) })
	}
}

func (n namespace) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return testkit.Must(n.tryKubectl(t, "", args...))(t)
}

func (n namespace) tryKubectl(t *testing.T, input string, args ...string) (string, error) {
	t.Helper()
	return n.cluster.TryKubectl(t, input, append([]string{"--namespace=" + n.name}, args...)...)
}

// apply makes or changes the objects in a manifest.
func (n namespace) apply(t *testing.T, manifest string) {
	t.Helper()
	testkit.Must(n.tryKubectl(t, manifest, "apply", "--filename=-"))(t)
}

// admit returns what the API server would make of a pod, or why it would refuse it.
func (n namespace) admit(t *testing.T, manifest string) (pod, error) {
	t.Helper()
	var admitted pod
	output, err := n.tryKubectl(t, manifest, "create", "--dry-run=server", "--output=json", "--filename=-")
	if err == nil {
		err = json.Unmarshal([]byte(output), &admitted)
	}
	return admitted, err
}

func (n namespace) logs(t *testing.T, podName, containerName string) string {
	t.Helper()
	return n.kubectl(t, "logs", podName, "--container="+containerName)
}

// exec runs a command in a container, where it must succeed, and returns its standard output.
func (n namespace) exec(t *testing.T, podName, containerName string, command ...string) string {
	t.Helper()
	return n.kubectl(t, append([]string{"exec", podName, "--container=" + containerName, "--"}, command...)...)
}

// pods returns those that match a label selector, or all if it is empty.
func (n namespace) pods(t *testing.T, selector string) []pod {
	t.Helper()
	var list struct{ Items []pod }
	output := n.kubectl(t, "get", "pods", "--selector="+selector, "--output=json")
	testkit.Check(t, json.Unmarshal([]byte(output), &list))
	return list.Items
}

// awaitPod waits until a pod exists and meets a condition, and returns it.
func (n namespace) awaitPod(t *testing.T, name, what string, condition func(pod) bool) pod {
	t.Helper()
	var p pod
	n.cluster.await(t, fmt.Sprintf("pod %s: %s", name, what), func() error {
		p = pod{}
		if err := n.cluster.Get("/api/v1/namespaces/"+n.name+"/pods/"+name, &p); err != nil {
			return err
		}
		if !condition(p) {
			return fmt.Errorf("its status is %+v", p.Status)
		}
		return nil
	})
	return p
}

// awaitPhase waits for a phase such as Running or Succeeded. It ends the test at once if the pod ends in another.
func (n namespace) awaitPhase(t *testing.T, name, phase string) pod {
	t.Helper()
	p := n.awaitPod(t, name, phase, func(p pod) bool {
		return slices.Contains([]string{phase, "Succeeded", "Failed"}, p.Status.Phase)
	})
	if p.Status.Phase != phase {
		t.Fatalf("pod %s is not %s: %+v", name, phase, p.Status)
	}
	return p
}

// awaitLog waits until a container has written some text, and returns its whole log.
func (n namespace) awaitLog(t *testing.T, podName, containerName, text string) string {
	t.Helper()
	var log string
	n.cluster.await(t, fmt.Sprintf("%q from pod %s", text, podName), func() error {
		var err error
		log, err = n.tryKubectl(t, "", "logs", podName, "--container="+containerName)
		if err == nil && !strings.Contains(log, text) {
			return fmt.Errorf("it wrote %q", testkit.Tail(log, logBytes))
		}
		return err
	})
	return log
}

// pod has those of a Pod's fields that tests read.
type pod struct {
	Metadata struct {
		Name        string
		Labels      map[string]string
		Annotations map[string]string
	}
	Spec struct {
		InitContainers []container
		Containers     []container
	}
	Status struct {
		Phase                 string
		Message               string
		PodIP                 string
		QOSClass              string
		InitContainerStatuses []containerStatus
		ContainerStatuses     []containerStatus
	}
}

type container struct {
	Name  string
	Image string
}

type containerStatus struct {
	Name         string
	Ready        bool
	RestartCount int
	// State has one key: waiting, running or terminated.
	State map[string]struct {
		Reason   string
		ExitCode int
	}
}
