package kube

import (
	"fmt"
	"strings"
	"testing"
)

// MonitoringAPI is the path of the Prometheus Operator's objects.
const MonitoringAPI = "/apis/monitoring.coreos.com/v1/"

// operatorCRD stands in for one of the Prometheus Operator's, and has no schema. It takes a kind and its plural.
const operatorCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// AddMonitoringKinds lets the server store the chart's objects for the Prometheus Operator.
func (s *Server) AddMonitoringKinds(t testing.TB) {
	t.Helper()
	for _, kind := range []string{"PodMonitor", "PrometheusRule"} {
		plural := strings.ToLower(kind) + "s"
		s.KubectlOn(t, fmt.Sprintf(operatorCRD, kind, plural), "create")
		Await(t, plural, func() error { return s.Get(MonitoringAPI+plural, nil) })
	}
}
