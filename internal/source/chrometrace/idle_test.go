package chrometrace_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// idle describes a trace's records of idle and elapsed time, in microseconds.
func (s *script) idle(t *testing.T) []string {
	got := testkit.Must(s.try())(t)
	var lines []string
	for _, i := range got.Idle {
		line := fmt.Sprintf("%d %s %s", i.Nanoseconds/1000, i.Reason, folded(got.Process, i.Stack, nameOf))
		if i.Calls > 0 {
			line += fmt.Sprintf(" ×%d", i.Calls)
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	for _, e := range got.Elapsed {
		testkit.Equal(t, "the last launch", e.LastLaunch, e.End)
		lines = append(lines, fmt.Sprintf("%d on device %d", e.Nanoseconds/1000, e.Device))
	}
	return lines
}

func TestAPauseIsWhereTheLaunchingThreadWas(t *testing.T) {
	var s script
	s.python(mainThread, 0, 9000, "train.py(1): main")
	s.launch(mainThread, 0, 95)
	s.python(mainThread, 1000, 4000, "data.py(1): load")
	s.python(mainThread, 2000, 2010, "data.py(9): brief")
	s.python(otherThread, 0, 9000, "log.py(1): unrelated")
	s.python(mainThread, 5000, 5100, "train.py(5): step")
	s.launch(mainThread, 5000, 10)

	testkit.Equal(t, "idle", s.idle(t), []string{
		"1795 elsewhere main", "3000 elsewhere main;load", "5 launching main", "110 launching main;step", "5015 on device 0",
	})
}

func TestAPauseAfterABackwardPassIsItsCallers(t *testing.T) {
	var s script
	s.python(mainThread, 0, 9000, "train.py(1): main")
	s.python(mainThread, 0, 1000, runBackward)
	s.launch(autogradThread, 0, 200)
	s.python(mainThread, 1000, 3000, "train.py(1): save")
	s.launch(mainThread, 3000, 10)

	testkit.Equal(t, "idle", s.idle(t), []string{
		"795 elsewhere main;MARK", "2000 elsewhere main;save", "5 launching main", "5 launching main;MARK",
		"3015 on device 0",
	})
}

func TestALoopOfItemIsSynchronising(t *testing.T) {
	var s script
	s.python(mainThread, 0, 9000, "train.py(1): main")
	for start := 0; start < 1000; start += 100 {
		s.launch(mainThread, start, 10)
		s.python(mainThread, start+30, start+70, "train.py(5): log")
		s.call(mainThread, start+30, start+35, "cudaMemcpyAsync")
		s.work(start+35, start+40)
		s.call(mainThread, start+40, start+50, "cudaStreamSynchronize")
	}
	s.call(otherThread, 0, 900, "cudaEventSynchronize")

	// Only the first two launches follow no synchronisation.
	testkit.Equal(t, "idle", s.idle(t), []string{
		"765 synchronising main;log ×10", "5 launching main", "20 launching main;log", "940 on device 0",
	})
}

func TestASynchronisationCostsAtMostAPause(t *testing.T) {
	var s script
	s.call(mainThread, 0, 1000, "cudaMemcpy")
	s.work(0, 1000)
	s.call(mainThread, 1000, 1000, "cudaStreamSynchronize")
	for i := range 5 {
		s.launch(mainThread, 2000+10*i, 5)
	}
	s.call(mainThread, 2050, 2060, "cudaDeviceSynchronize")

	testkit.Equal(t, "idle", s.idle(t), []string{
		"800 elsewhere", "200 synchronising  ×2", "25 launching", "2050 on device 0",
	})
}

func TestGapsBetweenQueuedKernelsAreNoPause(t *testing.T) {
	var s script
	s.call(mainThread, 0, 10, "cudaGraphLaunch")
	s.work(10, 1000)
	s.work(1002, 2000)
	s.work(1500, 1600) // on another stream
	s.work(2003, 3000)
	testkit.Equal(t, "idle", s.idle(t), []string{"15 launching", "3000 on device 0"})
}

func TestAKernelThatSeemsToStartBeforeItsLaunch(t *testing.T) {
	var s script
	s.launch(mainThread, 0, 200)
	s.call(mainThread, 5000, 5005, "cudaLaunchKernel")
	s.work(4990, 5100)
	testkit.Equal(t, "idle", s.idle(t), []string{"4785 elsewhere", "5 launching", "5100 on device 0"})
}

func TestEachDeviceHasItsOwnPauses(t *testing.T) {
	var s script
	s.launch(mainThread, 0, 200)
	s.device = 1
	s.launch(mainThread, 500, 100)
	s.device = 0
	s.launch(mainThread, 1000, 10)
	testkit.Equal(t, "idle", s.idle(t), []string{
		"5 launching", "795 elsewhere", "10 launching", "105 on device 1", "1015 on device 0",
	})
}

func TestWithNoHostEventsThereIsNoIdleTime(t *testing.T) {
	var s script
	s.work(0, 10)
	s.work(5000, 5010)
	testkit.Equal(t, "idle", s.idle(t), nil)
}

func TestPageableCopies(t *testing.T) {
	for name, want := range map[string]uint8{
		"Memcpy HtoD (Pageable -> Device)": 1,
		"Memcpy DtoH (Device -> Pageable)": 1,
		"Memcpy HtoD (Pinned -> Device)":   0,
	} {
		got := testkit.Must(read(strings.NewReader("[" + event("gpu_memcpy", name, 1) + "]")))(t)
		testkit.Equal(t, name, got.Work[0].Pageable, want)
	}
}
