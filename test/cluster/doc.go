// Package cluster tests the chart and the image on a real Kubernetes node, with the fakes of test/fake as its GPUs.
package cluster
