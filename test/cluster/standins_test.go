//go:build cgo && linux

package cluster

import (
	"fmt"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const driverPodTemplate = `
apiVersion: v1
kind: Pod
metadata: { name: probe }
spec:
  restartPolicy: Never
  runtimeClassName: %s
  securityContext: { runAsUser: 1000680000 } # as OpenShift might assign
  volumes: [{ name: gke, hostPath: { path: %s } }]
  containers:
    - name: main
      image: %s
      command: [sh, -c, "launch 1 || true"]
      env: [%s]
      volumeMounts: [{ name: gke, mountPath: /usr/local/nvidia/lib64 }]
`

// Other tests would prove little if every container had the driver.
func TestWhichContainersGetTheDriver(t *testing.T) {
	const (
		allGPUs = "{ name: NVIDIA_VISIBLE_DEVICES, value: all }"
		noGPUs  = "{ name: NVIDIA_VISIBLE_DEVICES, value: void }"
		gkePath = "{ name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64 }"

		found   = "launched: 1"
		missing = "libcuda.so.1: cannot open shared object file"
	)
	c := sharedCluster(t)
	for name, test := range map[string]struct{ runtimeClass, env, want string }{
		"default runtime":       {"null", allGPUs, found},
		"no variable":           {"null", "", missing},
		"nvidia":                {"nvidia", allGPUs, found},
		"nvidia and void":       {"nvidia", noGPUs, missing},
		"plain":                 {"plain", allGPUs, missing},
		"plain and GKE's mount": {"plain", gkePath, found},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := c.newNamespace(t)
			n.apply(t, fmt.Sprintf(driverPodTemplate, test.runtimeClass, gkeDriverDir, workloadImage, test.env))
			n.awaitPhase(t, "probe", "Succeeded")
			testkit.Contains(t, n.logs(t, "probe", "main"), test.want)
		})
	}
}

func TestMonitorWithAnUnknownField(t *testing.T) {
	monitor := podMonitor{Spec: []byte(`{"podMetricsEndpoints": [{"port": "metrics", "proxyUrl": ""}]}`)}
	_, err := monitor.scrapeConfigs("")
	testkit.Contains(t, fmt.Sprint(err), `unknown field "proxyUrl"`)
}
