package device

import (
	"context"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// maxSwitchSeries bounds the series of switches' errors. Further codes are counted together, as 0.
const maxSwitchSeries = 256

// switchErrors counts the errors of a node's NVSwitches.
type switchErrors struct {
	mu     sync.Mutex
	counts map[switchError]*switchCount
}

type switchError struct {
	busID string
	code  uint32
}

type switchCount struct {
	errors int
	since  time.Time
}

func (s *switchErrors) add(report XIDReport, log *slog.Logger) {
	level := slog.LevelWarn
	if report.Remedy >= Reset {
		level = slog.LevelError
	}
	log.Log(context.Background(), level, "An NVSwitch reported an error",
		"pci_bus_id", report.BusID, "sxid", report.Code, "meaning", report.Meaning)

	s.mu.Lock()
	defer s.mu.Unlock()
	key := switchError{busID: report.BusID, code: report.Code}
	if s.counts[key] == nil && len(s.counts) >= maxSwitchSeries {
		key = switchError{}
	}
	if s.counts[key] == nil {
		s.counts[key] = &switchCount{since: time.Now()}
	}
	s.counts[key].errors++
}

func (s *switchErrors) collect(ch chan<- prometheus.Metric) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, count := range s.counts {
		series := sxidErrors.Sample(float64(count.errors), key.busID, strconv.FormatUint(uint64(key.code), 10))
		series.Created = timestamppb.New(count.since)
		ch <- series
	}
}
