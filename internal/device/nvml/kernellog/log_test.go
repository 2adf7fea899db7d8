//go:build linux

package kernellog

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// fromH100 is what driver 580.178 logged of its start, an illegal address and a failed assertion.
const fromH100 = `4,300,620071,-;NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  580.178.04  Release Build
4,400,40296376,-;NVRM: GPU at PCI:0000:00:06: GPU-00000000-0000-0000-0000-000000000000
4,402,40296388,-;NVRM: Xid (PCI:0000:00:06): 31, pid=705, name=python3, channel 0x0000000a, intr 00000000. MMU Fault:
4,403,48922693,-;NVRM: Xid (PCI:0000:00:06): 43, pid=748, name=python3, channel 0x0000000a
`

func open(t testing.TB, content string) *Log {
	log := testkit.Must(Open(testkit.File(t, "kmsg", content), pods.Host{Proc: t.TempDir()}))(t)
	t.Cleanup(log.Close)
	return log
}

func summarise(reports []device.XIDReport) (lines []string) {
	for _, r := range reports {
		lines = append(lines, fmt.Sprintf("%v|%s|%d|%d|%s", r.Mended, r.BusID, r.Code, r.Process.PID, r.Process.Name))
	}
	return lines
}

var inH100 = []string{"true||0|0|", "false|00000000:00:06.0|31|705|python3", "false|00000000:00:06.0|43|748|python3"}

func TestThePastIsDatedByItsStamps(t *testing.T) {
	past := open(t, fromH100).Past()
	testkit.Equal(t, "reports", summarise(past), inH100)
	testkit.Equal(t, "between the errors", past[2].Time.Sub(past[1].Time), 8626305*time.Microsecond)
}

func TestOtherFormsOfTheLog(t *testing.T) {
	asSyslog := ""
	for line := range strings.Lines(fromH100) {
		_, message, _ := strings.Cut(line, ";")
		asSyslog += "Jan  4 16:45:11 node kernel: [   40.296388] " + message
	}
	for name, content := range map[string]string{
		"syslog's":          asSyslog,
		"CRLF":              strings.ReplaceAll(fromH100, "\n", "\r\n"),
		"empty lines":       strings.ReplaceAll(fromH100, "\n", "\n\n"),
		"with callers":      strings.ReplaceAll(fromH100, ",-;", ",-,caller=T705;"),
		"after a huge line": strings.Repeat("x", 10*maxMessage) + "\n" + fromH100,
	} {
		reports, _ := open(t, content).Next()
		testkit.Equal(t, name, summarise(reports), inH100)
	}
	testkit.Equal(t, "errors that may be from an earlier boot", len(open(t, asSyslog).Past()), 0)
}

func FuzzParse(f *testing.F) {
	for line := range strings.Lines(fromH100) {
		f.Add([]byte(line))
	}
	f.Add([]byte("SXid (PCI:0000:c4:00.0): 20034, Fatal, \x1b\xff"))
	f.Fuzz(func(t *testing.T, line []byte) {
		report, _ := parse(line)
		text := report.BusID + report.Meaning + report.Process.Name
		testkit.Equal(t, "valid text", utf8.ValidString(text), true)
	})
}

// BenchmarkPast reads a full log of the largest usual size, in which one message in a hundred is an error.
func BenchmarkPast(b *testing.B) {
	hundred := strings.Repeat("6,1,1,-;cni0: port 3(veth0a1b2c3d) entered forwarding state\n", 96) + fromH100
	content := strings.Repeat(hundred, 16<<20/len(hundred))
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		b.StopTimer()
		log := open(b, content)
		b.StartTimer()
		log.Past()
	}
}
