//go:build cgo && linux

package deploy

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// strictNamespace admits only pods that meet the restricted Pod Security Standard.
const strictNamespace = `
apiVersion: v1
kind: Namespace
metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: restricted}}
`

const restrictedPod = `{containers: [{name: main, image: i, securityContext: {
  runAsNonRoot: true, runAsUser: 1000, allowPrivilegeEscalation: false,
  capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}`

func TestOnARealAPIServer(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	c.KubectlOn(t, strictNamespace, "create")

	testkit.Contains(t, testkit.Output(t, c.installChart(t)), "give its pods or its namespace the label")
	setFailurePolicy(t, c, "Fail") // so that an error in an expression shows
	awaitInjection(t, c, true)
	runParts(t, c, []part{
		{"injection", checkInjection},
		{"opting in", checkOptingIn},
		{"names", checkNames},
		{"annotations", checkAnnotations},
		{"ports", checkPorts},
		{"a mesh", checkMesh},
		{"users", checkUsers},
		{"envFrom", checkEnvFrom},
		{"fit", checkFit},
		{"a large pod", checkLargePod},
		{"examples", checkExamples},
	})

	setFailurePolicy(t, c, "Ignore")
	runParts(t, c, []part{
		{"helm template", checkTemplateIsInstall},
		{"bad values", checkBadValues},
		{"credentials", checkCredentials},
		{"a private registry", checkPrivateRegistry},
		{"presets", checkPresets},
		{"every option", checkEveryOption},
		{"another policy", checkAnotherPolicy},
	})

	// Without the kubelet's socket, the DaemonSet's pods are restricted too.
	testkit.Output(t, c.installChart(t, "--set=sidecar.inject=false,node.pods=false"))
	awaitInjection(t, c, false)
	nodePod := c.Kubectl(t, "get", "-n=gpu-exporter", "daemonset/gpu-exporter", "-o=jsonpath={.spec.template.spec}")
	c.admit(t, "strict", "", nodePod)
}

type part struct {
	name  string
	check func(*testing.T, cluster)
}

func runParts(t *testing.T, c cluster, parts []part) {
	for _, p := range parts {
		t.Run(p.name, func(t *testing.T) { p.check(t, c) })
	}
}

func setFailurePolicy(t *testing.T, c cluster, policy string) {
	c.Kubectl(t, "patch", "mutatingadmissionpolicy/gpu-exporter-sidecar",
		`--patch={"spec":{"failurePolicy":"`+policy+`"}}`)
}

// awaitInjection waits for the server to apply a change of the admission policy.
func awaitInjection(t *testing.T, c cluster, want bool) {
	testkit.Eventually(t, "the policy", func() bool {
		return c.admit(t, "strict", injectLabel, restrictedPod).hasSidecar() == want
	})
}

func checkExamples(t *testing.T, c cluster) {
	for _, example := range []struct {
		folder, specPath, workload, container string
	}{
		{folder: "vllm", specPath: "{.spec.template.spec}", workload: "vllm", container: "vllm"},
		{folder: "cronjob", specPath: "{.spec.jobTemplate.spec.template.spec}", workload: "evaluate", container: "evaluate"},
		{
			folder:    "pytorchjob",
			specPath:  "{.spec.pytorchReplicaSpecs.Worker.template.spec}",
			workload:  "train",
			container: "pytorch",
		},
	} {
		built := runTool(t, "kubectl", "kustomize", testkit.Path("deploy", "examples", example.folder))
		testkit.Contains(t, built, injectLabel)

		// A local annotate is a way to have kubectl print one part of a manifest.
		spec := c.KubectlOn(t, built, "annotate", "--local", "a=b", "-o=jsonpath="+example.specPath)
		p := c.admit(t, "default", injectLabel, spec)
		checkSidecar(t, p, example.workload)
		testkit.Equal(t, "one installer and one sidecar", len(p.Spec.InitContainers), 2)
		testkit.Equal(t, "the container's name", p.Spec.Containers[0].Name, example.container)
	}

	c.Kubectl(t, "apply", "--dry-run=server", "-k", testkit.Path("deploy", "examples", "vllm"))
	c.Kubectl(t, "apply", "--dry-run=server", "-f", testkit.Path("deploy", "manifests"))
}
