package device

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// listBusEvery is how often the PCI bus is listed. GPUs seldom come and go, and a host has hundreds of devices.
const listBusEvery = time.Minute

var errMissing = errors.New("the driver does not have the GPU")

// listBus renews the list of the GPUs on the bus, if it is due. Only poll's goroutine calls it.
func (m *Monitor) listBus() {
	if time.Since(m.busListed) < listBusEvery {
		return
	}
	m.busListed = time.Now()
	onBus := m.options.Backend.OnBus()

	m.mu.Lock()
	defer m.mu.Unlock()
	m.onBus = onBus
}

// takeCensus sees to it that each GPU on the bus has a slot, even if the driver does not have it. A GPU that has never
// answered cannot give its address, but the driver numbers GPUs in the order of their addresses. It needs m.mu.
func (m *Monitor) takeCensus() {
	addresses := m.unclaimedAddresses()
	for _, s := range m.slots {
		s.unlisted = !m.anyBusy() && !slices.Contains(m.workers, s.worker)
		switch {
		case s.gpu.UUID != "" || s.denied():
		case len(addresses) > 0:
			s.setAddress(addresses[0])
			addresses = addresses[1:]
		case s.worker == nil:
			s.withdraw()
		}
	}

	for _, address := range addresses {
		s := m.addSlot(m.freeIndex(), nil)
		s.watchdog.Stop()
		s.err = errMissing
		s.unlisted = true
		s.setAddress(address)
		m.options.Log.Error("A GPU is on the PCI bus, but no driver has it", "gpu", s.gpu.Index, "pci_bus_id", address)
	}
}

// unclaimedAddresses returns, in order, those on the bus that no GPU has given as its own.
func (m *Monitor) unclaimedAddresses() []string {
	unclaimed := maps.Clone(m.onBus)
	elsewhere := 0 // GPUs that answer, though not at an address on the bus, as in some virtual machines
	for _, s := range m.slots {
		address := s.gpu.Facts[FactBusID]
		_, isOnBus := unclaimed[address]
		switch {
		case s.gpu.UUID == "":
		case isOnBus:
			delete(unclaimed, address)
		case s.isUp():
			elsewhere++
		}
	}
	addresses := slices.Sorted(maps.Keys(unclaimed))
	return addresses[min(elsewhere, len(addresses)):]
}

func (m *Monitor) freeIndex() int {
	index := len(m.workers)
	for slices.ContainsFunc(m.slots, func(s *slot) bool { return s.gpu.Index == index }) {
		index++
	}
	return index
}

func (s *slot) setAddress(address string) {
	if s.gpu.Facts[FactBusID] != address {
		s.gpu.Facts = gpulog.Facts{FactBusID: address}
		s.changed = time.Now()
	}
}

// withdraw takes back a GPU that was only seen on the bus, and is not missing after all.
func (s *slot) withdraw() {
	s.err = ErrDenied
	s.changed = time.Now()
}

func (s *slot) isWithdrawn() bool { return s.worker == nil && s.denied() }
