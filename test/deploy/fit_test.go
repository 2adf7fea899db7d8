//go:build cgo && linux

package deploy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func guaranteed(a amounts) resources { return resources{Requests: a, Limits: a} }

// fitCase is a pod that the server admits with no label.
type fitCase struct {
	limitRanges []string // the items of each
	spec        string

	want    resources // of our containers
	skipped string    // or why there are none
}

func fitCases() map[string]fitCase {
	const (
		eight     = `containers: [{name: main, image: i, resources: {limits: {cpu: 8, memory: 64Gi}}}]`
		sized     = `{` + eight + `}`
		podLevel  = `{resources: {limits: {cpu: 8, memory: 64Gi}}, ` + eight + `}`
		roomy     = `{resources: {requests: {cpu: 9, memory: 65Gi}, limits: {cpu: 9, memory: 65Gi}}, ` + eight + `}`
		least     = `{type: Container, min: {cpu: 500m, memory: 256Mi}}`
		ownThings = `{volumes: [{name: v}], initContainers: [{name: own, image: i, resources: {limits: {cpu: 8}}}],
			containers: [{name: main, image: i, resources: {limits: {cpu: 1}}, envFrom: [{configMapRef: {name: c}}],
			env: [{name: GPULOG_DIR, value: /mine}], volumeMounts: [{name: v, mountPath: /v}]}]}`
	)
	usual := guaranteed(amounts{"cpu": "250m", "memory": "128Mi"})
	raised := guaranteed(amounts{"cpu": "500m", "memory": "256Mi"})

	return map[string]fitCase{
		"Guaranteed": {spec: sized, want: usual},
		"BestEffort": {
			spec: `{containers: [{name: main, image: i, resources: {limits: {nvidia.com/gpu: 1}}}]}`,
		},
		"pod-level resources": {spec: podLevel},
		"a limit on storage": {
			spec: `{containers: [{name: main, image: i, resources: {limits: {ephemeral-storage: 10Mi}}}]}`,
			want: resources{Requests: amounts{"ephemeral-storage": "0"}, Limits: amounts{"ephemeral-storage": "1Gi"}},
		},
		"BestEffort, with zeros": {spec: `{containers: [{name: main, image: i, resources: {requests: {cpu: 0}}}]}`},
		"no rules":               {limitRanges: []string{""}, spec: sized, want: usual},
		"a default request of GPUs": {
			limitRanges: []string{`{type: Container, defaultRequest: {nvidia.com/gpu: 1}}`},
			spec:        `{containers: [{name: main, image: i, resources: {limits: {nvidia.com/gpu: 1}}}]}`,
			want:        guaranteed(amounts{"nvidia.com/gpu": "0"}),
		},
		"a minimum": {limitRanges: []string{least}, spec: sized, want: raised},
		"a maximum": {
			limitRanges: []string{`{type: Container, max: {cpu: 100m, memory: 1Gi}}`}, spec: simplePod,
			want: guaranteed(amounts{"cpu": "100m", "memory": "128Mi"}),
		},
		"two LimitRanges": {
			limitRanges: []string{`{type: Container, min: {cpu: 500m}}`, `{type: Container, min: {cpu: 300m, memory: 256Mi}}`},
			spec:        sized, want: raised,
		},
		"a ratio": {
			limitRanges: []string{`{type: Container, maxLimitRequestRatio: {cpu: 1}}`},
			spec:        sized, want: usual,
		},
		"a default of GPUs": {
			limitRanges: []string{`{type: Container, max: {nvidia.com/gpu: 8}}`}, spec: sized,
			want: guaranteed(amounts{"cpu": "250m", "memory": "128Mi", "nvidia.com/gpu": "0"}),
		},
		"a default request of storage": {
			limitRanges: []string{`{type: Container, min: {ephemeral-storage: 1Mi}}`}, spec: simplePod,
			want: resources{Requests: amounts{"ephemeral-storage": "1Mi"}},
		},
		"limits on claims": {
			limitRanges: []string{`{type: PersistentVolumeClaim, max: {storage: 1Gi}}`},
			spec:        sized, want: usual,
		},
		"just room in the pod": {
			limitRanges: []string{`{type: Pod, max: {cpu: 8250m}}`},
			spec:        sized, want: usual,
		},
		"pod-level resources and room": {
			limitRanges: []string{least},
			spec:        roomy, want: resources{Requests: raised.Requests},
		},

		"no room in the pod": {
			limitRanges: []string{`{type: Pod, max: {cpu: 8249m}}`},
			spec:        sized, skipped: "no-room",
		},
		"no room beside its init": {
			limitRanges: []string{`{type: Pod, max: {cpu: 8}}`},
			spec:        ownThings, skipped: "no-room",
		},
		"no room once raised": {
			limitRanges: []string{`{type: Pod, max: {cpu: 8300m}}`, least},
			spec:        sized, skipped: "no-room",
		},
		"pod-level resources, no room": {limitRanges: []string{least}, spec: podLevel, skipped: "no-room"},
		"a GPU for every container": {
			limitRanges: []string{`{type: Container, min: {nvidia.com/gpu: 1}, max: {nvidia.com/gpu: 1}}`},
			spec:        sized, skipped: "no-room",
		},
		"too little memory": {
			limitRanges: []string{`{type: Container, max: {memory: 16Mi}}`},
			spec:        simplePod, skipped: "no-room",
		},
		"huge pages alone": {
			limitRanges: []string{`{type: Container, max: {hugepages-2Mi: 1Gi}}`},
			spec:        podLevel, skipped: "no-room",
		},
		"a Windows node": {
			spec: `{nodeSelector: {kubernetes.io/os: windows}, containers: [{name: main, image: i}]}`, skipped: "not-linux",
		},
		"a ratio of GPUs": {
			limitRanges: []string{`{type: Container, maxLimitRequestRatio: {nvidia.com/gpu: 1}}`},
			spec:        `{containers: [{name: main, image: i, resources: {limits: {nvidia.com/gpu: 1}}}]}`, skipped: "no-room",
		},

		"our volume's name": {
			spec: `{volumes: [{name: gpulog}], containers: [{name: main, image: i}]}`, skipped: "names-taken",
		},
		"our container's name": {
			spec: `{containers: [{name: gpu-exporter-install, image: i}]}`, skipped: "names-taken",
		},
		"our folder": {
			spec: `{volumes: [{name: v}],
				containers: [{name: main, image: i, volumeMounts: [{name: v, mountPath: /.gpulog}]}]}`,
			skipped: "names-taken",
		},
		"Windows": {spec: `{os: {name: windows}, containers: [{name: main, image: i}]}`, skipped: "not-linux"},
		"all our ports": {
			spec:    `{containers: [{name: main, image: i, args: ["9402,9403,9404,9405,9406,9407,9408,9409"]}]}`,
			skipped: "no-free-port",
		},
	}
}

// limitedNamespace returns a new namespace, once the server's cache has its LimitRanges.
func (c cluster) limitedNamespace(t *testing.T, limitRanges []string) string {
	const form = "apiVersion: v1\nkind: LimitRange\nmetadata: {name: l%d}\nspec: {limits: [%s]}"
	if len(limitRanges) == 0 {
		return "default"
	}
	namespace := c.namespace(t, "")
	for i, item := range limitRanges {
		c.KubectlOn(t, fmt.Sprintf(form, i, item), "create", "-n", namespace)
	}

	// The cache takes changes in order, so a later one shows that it has those.
	later := c.namespace(t, "")
	c.KubectlOn(t, fmt.Sprintf(form, 0, `{type: Pod, max: {memory: 1Gi}}`), "create", "-n", later)
	testkit.Eventually(t, "the LimitRanges", func() bool {
		const full = `{containers: [{name: main, image: i, resources: {limits: {memory: 1Gi}}}]}`
		p, err := c.tryToAdmit(t, later, injectLabel, "", full)
		return err == nil && p.skipped() != ""
	})
	return namespace
}

// A pod that is admitted with no label is admitted with it, in the same class. If it gets no sidecar, it gets nothing.
func checkFit(t *testing.T, c cluster) {
	for name, f := range fitCases() {
		t.Run(name, func(t *testing.T) {
			namespace := c.limitedNamespace(t, f.limitRanges)
			plain := c.admit(t, namespace, "", f.spec)
			labelled := c.admit(t, namespace, injectLabel, f.spec)
			testkit.Equal(t, "class", labelled.Status.QOSClass, plain.Status.QOSClass)
			testkit.Equal(t, "skipped", labelled.skipped(), f.skipped)

			if f.skipped != "" {
				testkit.Equal(t, "spec", labelled.wholeSpec, plain.wholeSpec)
				testkit.Equal(t, "it says why", strings.HasSuffix(labelled.Metadata.Annotations["gpu-exporter/skipped"], "."), true)
				return
			}
			testkit.Equal(t, "the sidecar's resources", labelled.sidecar(t).Resources, f.want)
			testkit.Equal(t, "the installer's", labelled.Spec.InitContainers[0].Resources, f.want)
		})
	}

	unlimited := c.admit(t, "default", injectLabel, simplePod).sidecar(t)
	testkit.Equal(t, "the memory of a sidecar with no limit", unlimited.getenv("GPU_EXPORTER_MEMORY_LIMIT"), "134217728")
}

// The server bounds what an expression may cost.
func checkLargePod(t *testing.T, c cluster) {
	var env, containers []string
	for i := range 300 {
		env = append(env, fmt.Sprintf("{name: SETTING_%d, value: some text}", i))
	}
	for i := range 12 {
		const form = `{name: c%d, image: i, args: [%s], env: [%s], resources: {limits: {cpu: 1}},
			envFrom: [{configMapRef: {name: a}}, {secretRef: {name: b}}]}`
		containers = append(containers, fmt.Sprintf(form, i, strings.Repeat("x", 20_000), strings.Join(env, ",")))
	}
	spec := "{containers: [" + strings.Join(containers, ",") + "]}"

	testkit.Equal(t, "a sidecar", c.admit(t, "default", injectLabel, spec).hasSidecar(), true)
	full := c.limitedNamespace(t, []string{`{type: Pod, max: {cpu: 12}}`})
	testkit.Equal(t, "with no room", c.admit(t, full, injectLabel, spec).wholeSpec, c.admit(t, full, "", spec).wholeSpec)
}
