package agent

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// replay launches what a program did on an H200. A line has a stratum, its kind and direction, and the
// milliseconds since the line before. Those are the device's, and stand in for the host's.
func (p *program) replay(t *testing.T, name string) {
	t.Helper()
	file := testkit.Must(os.Open(source("launches/" + name + ".txt.gz")))(t)
	defer file.Close()
	p.hostCost = 0
	p.deviceCost = time.Nanosecond

	lines := bufio.NewScanner(testkit.Must(gzip.NewReader(file))(t))
	for lines.Scan() {
		fields := strings.Fields(lines.Text())
		number := func(i int) int { return testkit.Must(strconv.Atoi(fields[i]))(t) }
		p.sleep(time.Duration(number(3)) * ms)
		p.launch(fmt.Sprint("stratum", fields[0]), gpulog.WorkKind(number(1)), gpulog.Direction(number(2)))
	}
	testkit.Check(t, lines.Err())
}

func TestStepsOfRealPrograms(t *testing.T) {
	for name, milliseconds := range map[string]float64{ // by each program's own clock
		"resnet_training":   28.00,
		"train_ok":          39.97,
		"train_item":        51.19,
		"decoding":          15.18,
		"compiled_decoding": 3.011,
		"flax_training":     5.306,
		"piecewise_graphs":  0.7544,
		// These two are the means of one kernel's intervals. The first loop started its clock two fast steps after its
		// rhythm began, and the second had none.
		"train_starve":   138.1,
		"small_training": 23.6,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProgram()
			p.replay(t, name)
			_, mean := stepsIn(totalsOf(t, p.batches(t)))
			testkit.Near(t, "a step's milliseconds", 1000*mean, milliseconds, 0.02)
		})
	}
}
