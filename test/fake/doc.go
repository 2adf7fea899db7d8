// Package fake tests the injected library, from a kernel's launch to /metrics, against a fake CUDA
// driver, CUPTI and NVML. With -gpu the same scenarios run against the real ones. README.md says
// which rules the fakes keep, and how to script them.
package fake
