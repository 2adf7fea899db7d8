package gpulog_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/vectors"
)

// fill adds names until one is refused, and returns the last that was not, its id, and their number.
func fill(add func(string) uint32, format string) (last string, id uint32, count int) {
	for ; ; count++ {
		name := fmt.Sprintf(format, count)
		next := add(name)
		if next == 0 {
			return last, id, count
		}
		last = name
		id = next
	}
}

func TestNoUseOfTheDictionaryStarvesAnother(t *testing.T) {
	for name, c := range vectors.Dictionaries() {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GPULOG_BUDGET", c.Budget)
			f := newTestFolder(t)
			w := f.newWriter(t, 4096)
			var recording bytes.Buffer
			recorder := gpulog.NewRecorder(&recording, 0)
			f.Drain(recorder)

			region, regionID, regions := fill(w.RegionName, c.Prefix+"request %d")
			kernel, kernelID, kernelCount := fill(w.Name, c.Prefix+"kernel %d")
			w.Name(fmt.Sprintf("%skernel %d", c.Prefix, kernelCount)) // it is counted once
			w.WriteRegion(&gpulog.Region{Name: regionID, Count: 1})
			w.Write(kernels(kernelID, 1))
			w.Write(line(gpulog.Warn))
			f.Drain(recorder)
			testkit.Check(t, recorder.Close())

			got := testkit.Must(read(recording.Bytes()))(t)
			testkit.Equal(t, "names", []int{regions, kernelCount}, []int{c.Regions, c.Kernels})
			testkit.Equal(t, "the last region", got.RegionNames, []string{region})
			testkit.Equal(t, "the last kernel", got.Names, []string{kernel})
			testkit.Equal(t, "lines", got.Messages(), []string{"2"})
			testkit.Equal(t, "lost names", got.Lost(gpulog.DictionaryFull), 2)
			testkit.Equal(t, "lost files", len(got.LostFiles), 0)
		})
	}
}

func TestALineWhoseSiteHasNoRoomIsCounted(t *testing.T) {
	const mostSites = 12288
	f := newTestFolder(t)
	w := f.newWriter(t, 2<<20)
	for id := range uint64(mostSites + 5) {
		b := line(gpulog.Warn)
		b.Logs[0].Site = newSite(2*id + 1)
		w.Write(b)
	}
	w.Write(kernels(w.Name("k"), 1))
	f.drain()

	testkit.Equal(t, "lines", f.got.Logged(), mostSites)
	testkit.Equal(t, "lost", f.got.Lost(gpulog.DictionaryFull), 5)
	testkit.Equal(t, "kernels", f.got.Names, []string{"k"})
}

func TestANameIsThereBeforeItsRecordWhileTheDictionaryGrows(t *testing.T) {
	const names = 3000
	f := newTestFolder(t)
	w := f.newWriter(t, 1<<20)
	stop := f.run(t, 1)
	var want []string
	for i := range names {
		want = append(want, fmt.Sprintf("%01000d", i))
		w.Write(kernels(w.Name(want[i]), 1))
	}
	stop()
	testkit.Equal(t, "names", f.got.Names, want)
}
