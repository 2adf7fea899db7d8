package dcgm

import (
	"cmp"
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

// The labels of the fields that are made from XIDs.
const (
	errorCodeLabel    = "err_code"
	errorMessageLabel = "err_msg"
	xidLabel          = "xid"
	windowLabel       = "window_size_in_ms"
)

// xidNameList has a comment, and then a line for each value of err_msg: the codes that have it, a tab, and the value.
//
//go:embed xids.txt
var xidNameList string

// xidNames has the values of err_msg by those of err_code.
var xidNames = sync.OnceValue(func() map[string]string {
	names := map[string]string{}
	for _, line := range strings.Split(xidNameList, "\n")[1:] {
		codes, name, _ := strings.Cut(line, "\t")
		for code := range strings.FieldsSeq(codes) {
			names[code] = name
		}
	}
	return names
})

// silencingXIDs are those after which a GPU stops answering: it is off the bus, or its firmware has hung.
var silencingXIDs = []uint32{79, 119, 120}

// lastXIDOf gives the last XID in a window, or else 0. A GPU that is down cannot be said to have no error:
// it keeps the XID that silenced it, or else has no value.
func lastXIDOf(s *subject, window time.Duration) []sample {
	var last device.XID
	if all := s.gpu.XIDsOf(s.part); len(all) > 0 {
		last = all[len(all)-1]
	}

	switch {
	case time.Since(last.Time) <= window:
	case s.gpu.Up():
		last = device.XID{}
	case !slices.Contains(silencingXIDs, last.Code):
		return nil
	}

	code := codeText(last.Code)
	name := cmp.Or(xidNames()[code], "Unknown Error")
	return []sample{{value: float64(last.Code), labels: []string{errorCodeLabel, code, errorMessageLabel, name}}}
}

func recentXIDCounts(s *subject, window time.Duration) []sample {
	counts := map[uint32]int{}
	for _, x := range s.gpu.XIDsOf(s.part) {
		if time.Since(x.Time) <= window {
			counts[x.Code]++
		}
	}
	return withWindow(xidSamples(counts), window)
}

func xidSamples(counts map[uint32]int) []sample { return countSamples(counts, xidLabel, codeText) }

func codeText(code uint32) string { return strconv.FormatUint(uint64(code), 10) }
