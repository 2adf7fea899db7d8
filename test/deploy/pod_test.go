//go:build cgo && linux

package deploy

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	injectLabel = `gpu-exporter/inject: "true"`
	library     = "/.gpulog/library/lib/libgpulog.so"

	simplePod = `{containers: [{name: main, image: i}]}`
)

// admit returns what the server makes of a pod, which it must accept. Labels and spec are YAML.
func (c cluster) admit(t *testing.T, namespace, labels, spec string) pod {
	t.Helper()
	return c.admitAnnotated(t, namespace, labels, "", spec)
}

func (c cluster) admitAnnotated(t *testing.T, namespace, labels, annotations, spec string) pod {
	t.Helper()
	return testkit.Must(c.tryToAdmit(t, namespace, labels, annotations, spec))(t)
}

func (c cluster) tryToAdmit(t *testing.T, namespace, labels, annotations, spec string) (pod, error) {
	const form = "apiVersion: v1\nkind: Pod\nmetadata: {name: p, labels: {%s}, annotations: {%s}}\nspec: %s"
	manifest := fmt.Sprintf(form, labels, annotations, spec)
	output, err := c.TryKubectl(t, manifest, "create", "-n", namespace, "--dry-run=server", "-o=json", "-f=-")
	if err != nil {
		return pod{}, err
	}

	answer := []byte(output)
	var admitted pod
	testkit.Check(t, json.Unmarshal(answer, &admitted))
	var whole struct{ Spec map[string]any }
	testkit.Check(t, json.Unmarshal(answer, &whole))
	admitted.wholeSpec = whole.Spec
	return admitted, nil
}

// pod has the parts that tests look at.
type pod struct {
	Metadata struct{ Labels, Annotations map[string]string }
	Spec     struct {
		InitContainers []container
		Containers     []container
		Volumes        []struct{ EmptyDir map[string]string }
	}
	Status struct{ QOSClass string }

	wholeSpec map[string]any
}

type amounts = map[string]string

type resources struct{ Requests, Limits amounts }

type container struct {
	Name            string
	RestartPolicy   string
	Env             []envVar
	Ports           []struct{ ContainerPort int }
	ReadinessProbe  any
	Resources       resources
	SecurityContext struct {
		RunAsUser, RunAsGroup int
		SeccompProfile        any
	}
	VolumeMounts []struct {
		MountPath string
		ReadOnly  bool
	}
}

type envVar struct {
	Name, Value string
	ValueFrom   map[string]map[string]any
}

// getenv returns the last plain value of a variable.
func (c container) getenv(name string) string {
	value := ""
	for _, v := range c.Env {
		if v.Name == name && v.ValueFrom == nil {
			value = v.Value
		}
	}
	return value
}

func (p pod) hasSidecar() bool {
	return slices.ContainsFunc(p.Spec.InitContainers, func(c container) bool { return c.Name == "gpu-exporter" })
}

func (p pod) skipped() string { return p.Metadata.Labels["gpu-exporter/skipped"] }

func (p pod) sidecar(t *testing.T) container {
	t.Helper()
	if !p.hasSidecar() {
		t.Fatalf("no sidecar in %+v", p)
	}
	return p.Spec.InitContainers[1]
}

// withLibrary returns the names of the containers that have it.
func (p pod) withLibrary() []string {
	var names []string
	for _, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		if c.getenv("CUDA_INJECTION64_PATH") == library {
			names = append(names, c.Name)
		}
	}
	return names
}
