// Package bus finds NVIDIA's GPUs on the PCI bus, without their driver.
package bus

// Bus is a host's PCI bus. The zero one has no GPU.
type Bus struct {
	Root string // the folder that holds sys, proc and dev
}
