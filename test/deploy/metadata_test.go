//go:build cgo && linux

package deploy

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/prometheus/common/config"

	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// nodeAPI returns the API server as node n1 sees it, with only the right to list pods.
func (c cluster) nodeAPI(t *testing.T) *pods.API {
	c.Kubectl(t, "create", "serviceaccount", "node")
	c.Kubectl(t, "create", "clusterrole", "list-pods", "--verb=list", "--resource=pods")
	c.Kubectl(t, "create", "clusterrolebinding", "list-pods", "--clusterrole=list-pods", "--serviceaccount=default:node")
	token := strings.TrimSpace(c.Kubectl(t, "create", "token", "node"))

	client := testkit.Must(config.NewClientFromConfig(config.HTTPClientConfig{
		Authorization: &config.Authorization{Type: "Bearer", Credentials: config.Secret(token)},
		TLSConfig:     config.TLSConfig{CAFile: c.Certificate},
	}, "test"))(t)
	server := c.Kubectl(t, "config", "view", "-o=jsonpath={.clusters[0].cluster.server}")
	return &pods.API{Server: server, Node: "n1", Client: client}
}

// namingCases returns the metadata of pods that try each naming label with each kind of ending, and against the others.
func namingCases() (cases []string) {
	keys := []string{
		"gpu-exporter/workload", "ray.io/cluster", "leaderworkerset.sigs.k8s.io/name", "jobset.sigs.k8s.io/jobset-name",
		"training.kubeflow.org/job-name", "volcano.sh/job-name", "batch.kubernetes.io/job-name", "app.kubernetes.io/name",
		"app",
	}
	add := func(labels, annotations string) {
		cases = append(cases, fmt.Sprintf("labels: {%s, %s}, annotations: {%s}", injectLabel, labels, annotations))
	}
	for i, key := range keys {
		for _, ending := range []string{"", "-29876543", "-x7k2p", "-raycluster-x7k2p", "-29876543-raycluster-x7k2p"} {
			add(key+": a"+ending, "")
			add(key+": a"+ending+", ray.io/serve: ''", "")
		}
		for _, later := range keys[i+1:] {
			add(key+": a, "+later+": b-29876543", "")
			add(key+": a-29876543, "+later+": b", "")
		}
	}
	add("other: x", "")
	add("ray.io/cluster: '', app: a, batch.kubernetes.io/job-name: b", "gpu-exporter/workload: ''")
	add("gpu-exporter/workload: a", `gpu-exporter/workload: 'Llama 3, "70B"'`)
	return cases
}

func TestANodeNamesWorkloadsAsTheAdmissionPolicyDoes(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	c.KubectlOn(t, strictNamespace, "create")
	testkit.Output(t, c.installChart(t))
	awaitInjection(t, c, true)
	api := c.nodeAPI(t)

	const form = "---\napiVersion: v1\nkind: Pod\nmetadata: {name: %s, %s}\n" +
		"spec: {nodeName: %s, containers: [{name: main, image: i}]}\n"
	manifests := fmt.Sprintf(form, "elsewhere", "labels: {app: a}", "n2")
	held := []pods.Allocation{{User: pods.User{Namespace: "default", Pod: "elsewhere"}}}
	for i, metadata := range namingCases() {
		name := fmt.Sprint("p", i)
		manifests += fmt.Sprintf(form, name, metadata, "n1")
		held = append(held, pods.Allocation{User: pods.User{Namespace: "default", Pod: name}})
	}
	c.KubectlOn(t, manifests, "create")

	var described []pods.Allocation
	testkit.Eventually(t, "the server's cache to have the last pod", func() bool {
		kubelet := func(context.Context) ([]pods.Allocation, error) { return held, nil }
		described = testkit.Must(pods.NewDescriber(api, kubelet).List(t.Context()))(t)
		return described[len(held)-1].Metadata != nil
	})
	testkit.Equal(t, "another node's pod", described[0].Metadata, nil)

	for _, a := range described[1:] {
		var stored json.RawMessage
		testkit.Check(t, c.Get("/api/v1/namespaces/default/pods/"+a.Pod, &stored))
		var p pod
		testkit.Check(t, json.Unmarshal(stored, &p))
		p.sidecar(t)
		testkit.Contains(t, string(stored), `"uid":"`+a.Metadata.UID+`"`)
		testkit.Equal(t, "labels", a.Metadata.Labels, p.Metadata.Labels)
		testkit.Equal(t, fmt.Sprint(p.Metadata), a.Metadata.Workload, p.Spec.Containers[0].getenv("GPULOG_WORKLOAD"))
	}
}
