package workload

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// killRounds is how many times a test kills its victim.
func killRounds() int {
	if testkit.InCI() {
		return 1000
	}
	return 100
}

// randomDuration returns a whole number of microseconds below limit.
func randomDuration(random *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(random.IntN(int(limit.Microseconds()))) * time.Microsecond
}

// kill ends a command with SIGKILL, and waits for it.
func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

// counter is a producer that logs 0, 1, 2 and so on, and counts its calls in a file that the library knows nothing of.
type counter struct {
	cmd  *exec.Cmd
	file string
}

func startCounter(t *testing.T, dir string, pause time.Duration, env ...string) counter {
	file := filepath.Join(dir, "count")
	testkit.Check(t, os.WriteFile(file, make([]byte, 8), 0o600))

	env = append(env, "GPULOG_DIR="+dir)
	cmd := testkit.Command(env, host(t), "count", file, strconv.FormatInt(pause.Microseconds(), 10))
	testkit.Check(t, cmd.Start())
	return counter{cmd: cmd, file: file}
}

// kill returns the number of calls that had returned. One more may have written its record.
func (c counter) kill(t *testing.T) int {
	kill(c.cmd)
	count := testkit.Must(os.ReadFile(c.file))(t)
	return int(binary.NativeEndian.Uint64(count))
}

func TestKillingProducers(t *testing.T) {
	t.Parallel()
	dir := testkit.MemoryDir(t)
	folder := testkit.Must(gpulog.OpenFolder(dir, nil))(t)
	defer func() { _ = folder.Close() }()

	random := rand.New(rand.NewPCG(1, 2))
	total := 0
	for round := range killRounds() {
		got, written := drainAndKill(t, folder, dir, randomDuration(random, 15*time.Millisecond))
		counted := got.Logged() + got.Lost(gpulog.RingFull)
		allCounted := counted == written || counted == written+1
		deathSeen := written == 0 || slices.Equal(got.Exits, []gpulog.Exit{gpulog.Clean}) // nothing was left to write
		if !allCounted || !deathSeen || got.Lost(gpulog.Damaged) > 0 {
			t.Fatalf("round %d: %d written, %d read, losses %v, exits %v",
				round, written, got.Logged(), got.Losses, got.Exits)
		}
		total += written
	}
	testkit.Equal(t, "anything was written", total > 0, true)

	testkit.Eventually(t, "half-made files to go", func() bool {
		folder.Drain(gpulog.Sinks{})
		left := testkit.Must(filepath.Glob(dir + "/*.gpulog*"))(t)
		return len(left) == 0
	})
}

// drainAndKill lets a producer live for some time. It returns all that was read, and how many calls had returned.
func drainAndKill(t *testing.T, folder *gpulog.Folder, dir string, life time.Duration) (*testkit.Records, int) {
	got := &testkit.Records{}
	producer := startCounter(t, dir, 0, "GPULOG_HOST_RING=64K")
	end := time.Now().Add(life)
	for time.Now().Before(end) {
		folder.Drain(got)
		time.Sleep(100 * time.Microsecond)
	}
	written := producer.kill(t)

	// A child of this process that has yet to exec can hold a copy of the lock for a moment.
	testkit.Eventually(t, "the log to end", func() bool {
		folder.Drain(got)
		return folder.Stats().Open == 0
	})
	return got, written
}

// sequence is a sink that checks a counter's numbers across restarts of the exporter. None may come twice, and only a
// kill may lose any: the batch that was in hand, and what was still on its way to the recording.
type sequence struct {
	t     *testing.T
	next  uint64 // the number that is due
	kills uint64 // since the last number came
	lost  uint64
	// lagged counts the gaps of more than a batch for each kill. The recording's writer was behind, as on a busy machine.
	lagged int
}

func (s *sequence) Consume(b *gpulog.Batch) {
	const (
		batchWords     = 16 << 10
		frameWords     = 9 // 8 before the record, which has 1
		recordsInBatch = batchWords/frameWords + 1
	)
	for _, log := range b.Logs {
		number := log.Data[0]
		if number < s.next || number > s.next && s.kills == 0 {
			s.t.Fatalf("record %d came where %d was due, after %d kills", number, s.next, s.kills)
		}
		if number-s.next > s.kills*recordsInBatch {
			s.lagged++
		}
		s.lost += number - s.next
		s.next = number + 1
		s.kills = 0
	}
}

// readAndRemove reads what a killed exporter recorded. The file may be absent, or cut anywhere.
func readAndRemove(recording string, sink gpulog.Sink) {
	file, err := os.Open(recording)
	if err != nil {
		return
	}
	_ = gpulog.Read(file, sink)
	_ = file.Close()
	_ = os.Remove(recording)
}

func TestKillingTheExporter(t *testing.T) {
	t.Parallel()
	dir := testkit.MemoryDir(t)
	recording := filepath.Join(testkit.MemoryDir(t), "recording")
	producer := startCounter(t, dir, 500*time.Microsecond, "GPULOG_WHEN_FULL=wait")
	defer producer.kill(t)

	random := rand.New(rand.NewPCG(3, 4))
	numbers := &sequence{t: t}
	for range killRounds() {
		exporter := e2e.Command(t, nil, "serve", "--no-device", "--web.listen-address=127.0.0.1:0",
			"--interval=2ms", "--dir", dir, "--record", recording)
		testkit.Check(t, exporter.Start())
		time.Sleep(10*time.Millisecond + randomDuration(random, 70*time.Millisecond))
		kill(exporter)

		readAndRemove(recording, numbers)
		numbers.kills++
	}
	t.Logf("%d of %d records were lost", numbers.lost, numbers.next)
	testkit.Equal(t, "anything was read", numbers.next > 0, true)
	if numbers.lagged > killRounds()/20 {
		t.Errorf("%d of %d kills lost more than a batch", numbers.lagged, killRounds())
	}
}
