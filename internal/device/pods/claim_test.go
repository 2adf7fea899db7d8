package pods

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// slicesAt returns the ResourceSlices of a server that has one version of the API, in which wrap holds attributes.
func slicesAt(t *testing.T, version, wrap string) *Slices {
	device := func(name, attributes string) string {
		return fmt.Sprintf(`{"name": %q, `+wrap+`}`, name, attributes)
	}
	const mig = `"parentUUID": {"string": "GPU-b"}, "profile": {"string": "1g.10gb"}`
	list := fmt.Sprintf(`{"items": [{"spec": {"pool": {"name": "n1"}, "devices": [%s, %s, %s]}}]}`,
		device("gpu-0", `"uuid": {"string": "GPU-a"}, "index": {"int": 0}`),
		device("gpu-1-mig-1g10gb-19-0", mig+`, "uuid": {"string": "MIG-s"}`),
		device("gpu-1-mig-1g10gb-19-4", mig))

	var mux http.ServeMux
	mux.HandleFunc("/apis/resource.k8s.io/"+version+"/resourceslices", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(list))
	})
	api := httptest.NewServer(&mux)
	t.Cleanup(api.Close)
	return &Slices{API: &API{Server: api.URL, Node: "n1", Client: api.Client()}}
}

func claimed(resources ...*podresources.ClaimResource) []Allocation {
	claim := &podresources.DynamicResource{ClaimName: "c", ClaimNamespace: "ns", ClaimResources: resources}
	return fromClaims(&podresources.ContainerResources{DynamicResources: []*podresources.DynamicResource{claim}}, User{})
}

func byName(pool, device string) *podresources.ClaimResource {
	return &podresources.ClaimResource{DriverName: draDriver, PoolName: pool, DeviceName: device}
}

func byCDINames(names ...string) *podresources.ClaimResource {
	resource := &podresources.ClaimResource{}
	for _, name := range names {
		resource.CdiDevices = append(resource.CdiDevices, &podresources.CDIDevice{Name: name})
	}
	return resource
}

func allocation(uuid, pool, device string, mig MIGDevice) Allocation {
	claim := &Claim{Name: "c", Namespace: "ns", Driver: draDriver, Pool: pool, Device: device, MIG: mig}
	return Allocation{Device: uuid, Claim: claim}
}

func TestEachVersionOfDRA(t *testing.T) {
	for version, wrap := range map[string]string{
		"v1":       `"attributes": {%s}`,
		"v1beta2":  `"attributes": {%s}`,
		"v1beta1":  `"basic": {"attributes": {%s}}`,
		"v1alpha3": `"basic": {"attributes": {%s}}`,
	} {
		all := claimed(byName("n1", "gpu-0"), byName("n1", "gpu-1-mig-1g10gb-19-0"), byName("n1", "gpu-1-mig-1g10gb-19-4"),
			byName("n2", "gpu-0"))
		testkit.Check(t, slicesAt(t, version, wrap).resolve(t.Context(), all))
		testkit.Equal(t, version, all, []Allocation{
			allocation("GPU-a", "n1", "gpu-0", MIGDevice{}),
			allocation("MIG-s", "n1", "gpu-1-mig-1g10gb-19-0", MIGDevice{UUID: "MIG-s", Parent: "GPU-b", Profile: "1g.10gb"}),
			allocation("", "n1", "gpu-1-mig-1g10gb-19-4", MIGDevice{Parent: "GPU-b", Profile: "1g.10gb"}),
			allocation("", "n2", "gpu-0", MIGDevice{}),
		})
	}

	err := slicesAt(t, "v9", "%s").resolve(t.Context(), nil)
	testkit.Contains(t, fmt.Sprint(err), "no version of resource.k8s.io")
}

func TestAKubeletThatGivesOnlyCDINames(t *testing.T) {
	const claim = "k8s.gpu.nvidia.com/claim=dab5ab50-d59a-42a6-af16-cfd4628c0f7a"
	all := claimed(
		byCDINames("k8s.gpu.nvidia.com/device=common", "k8s.gpu.nvidia.com/device=gpu-0", claim+"-gpu-0"),
		byCDINames(claim),
		byCDINames("k8s.gpu.example.com/gpu=gpu-0"),
	)
	testkit.Check(t, slicesAt(t, "v1", `"attributes": {%s}`).resolve(t.Context(), all))
	testkit.Equal(t, "allocations", all, []Allocation{
		allocation("GPU-a", "n1", "gpu-0", MIGDevice{}),
		allocation("", "", "", MIGDevice{}),
	})
}
