package launch

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestWhichSignalsArePassedOnAndWhen(t *testing.T) {
	const realTime = syscall.Signal(40)
	own := func(s syscall.Signal) heldSignal { return heldSignal{number: s} }
	seen := func(s syscall.Signal) heldSignal { return heldSignal{number: s, witnessed: true} }
	type timeline map[int]heldSignal // by millisecond

	for name, c := range map[string]struct {
		signals        timeline
		senderRunsTill int
		want           []string
	}{
		"to run alone":          {signals: timeline{0: own(15), 30: own(15)}, want: []string{"15 at 100", "15 at 130"}},
		"to the job":            {signals: timeline{0: own(15), 90: seen(15)}},
		"the witness first":     {signals: timeline{0: seen(15), 90: own(15)}},
		"the job, and then run": {signals: timeline{0: seen(15), 1: own(15), 2: own(15)}, want: []string{"15 at 102"}},
		"run, and then the job": {signals: timeline{0: own(15), 1: own(15), 2: seen(15)}},
		"another signal":        {signals: timeline{0: own(15), 1: seen(2)}, want: []string{"15 at 100"}},
		"the witness long ago":  {signals: timeline{0: seen(15), 200: own(15)}, want: []string{"15 at 300"}},
		"a slow sender":         {signals: timeline{0: own(15), 700: seen(15)}, senderRunsTill: 700},
		"a stop that was undone": {
			signals: timeline{0: own(syscall.SIGTSTP), 1: own(syscall.SIGCONT), 2: seen(syscall.SIGCONT)},
		},
		"two senders": {
			signals: timeline{0: {number: 15, sender: 7}, 1: own(15), 2: seen(15)},
			want:    []string{"15 at 100"},
		},
		"a sender for each process": {signals: timeline{0: {number: 15, sender: 7}, 50: seen(15)}},
		"real-time ones queue": {
			signals: timeline{0: own(realTime), 1: own(realTime), 2: seen(realTime)},
			want:    []string{"40 at 101"},
		},
		"a sender that never rests": {
			signals: timeline{0: own(15), 30: own(15)}, senderRunsTill: 9999,
			want: []string{"15 at 1000", "15 at 1030"},
		},
	} {
		var held heldSignals
		var got []string
		for ms := range 2000 {
			now := time.UnixMilli(int64(ms))
			if s, ok := c.signals[ms]; ok {
				held.add(s, now)
			}
			limit := holdTime
			if ms < c.senderRunsTill {
				limit = holdTimeRunning
			}
			s, due := held.release(now, func(int) time.Duration { return limit })
			if due && !s.witnessed {
				got = append(got, fmt.Sprintf("%d at %d", s.number, ms))
			}
		}
		testkit.Equal(t, name, got, c.want)
	}
}
