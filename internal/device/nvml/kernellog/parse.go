//go:build linux

package kernellog

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/bus"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/xid"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// address is a PCI address without its function.
const address = `([[:xdigit:]]{4,8}:[[:xdigit:]]{2}:[[:xdigit:]]{2})`

// messages lists what is looked for. The first that matches counts.
var messages = []struct {
	has     string // a part of any match, which is quicker to look for
	pattern *regexp.Regexp
	report  func(groups []string) device.XIDReport
}{
	{
		has:     "NVRM: Xid",
		pattern: regexp.MustCompile(`NVRM: Xid \((?:PCI:)?` + address + `([^)]*)\): (\d{1,4})\b(.*)`),
		report:  gpuError,
	},
	{
		has:     "fallen off the bus",
		pattern: regexp.MustCompile(`NVRM: .*?GPU (?:at )?(?:PCI:)?` + address + `.*fallen off the bus`),
		report:  offTheBus,
	},
	{
		has:     "SXid",
		pattern: regexp.MustCompile(`(?:nvidia-nvswitch\d+: )?SXid \(PCI:` + address + `[^)]*\): (\d{1,6})\b(.*)`),
		report:  switchError,
	},
	{
		has:     "NVRM: loading",
		pattern: regexp.MustCompile(`NVRM: loading NVIDIA`),
		report:  func([]string) device.XIDReport { return mended("") },
	},
	{ // A reset leaves no message, so whoever makes one writes this.
		has:     "gpu-exporter: reset",
		pattern: regexp.MustCompile(`gpu-exporter: reset (?:all\b|` + address + `)`),
		report:  func(groups []string) device.XIDReport { return mended(groups[1]) },
	},
}

// parse finds a message anywhere in a line that has no stamp. After a stamp it must come first, because users can get
// text of their own, such as a file's name, into the kernel's other messages.
func parse(line []byte) (report device.XIDReport, found bool) {
	for _, m := range messages {
		if !bytes.Contains(line, []byte(m.has)) {
			continue
		}
		header := stamp.Find(line)
		message := string(line[len(header):])
		groups := m.pattern.FindStringSubmatch(message)
		if groups != nil && (header == nil || strings.HasPrefix(message, groups[0])) {
			return m.report(groups), true
		}
	}
	return report, false
}

// The parts of an error's message.
var (
	instance = regexp.MustCompile(`GPU-I:(\d{1,4})`)
	// Older drivers give no name.
	process = regexp.MustCompile(`^, pid='?(\d{1,9})'?(?:, name=([^,]*))?`)
	fatal   = regexp.MustCompile(`[ ,]Fatal[ ,]`)
	// A message that is about no channel names whichever process was calling the driver, the exporter too.
	channel = regexp.MustCompile(`(?i)\b(ch|chid|channel)\b`)
	// The recovery action goes from one of the resets to none.
	resetDone = regexp.MustCompile(`changed from 0x[146] .* to 0x0\b`)
)

func gpuError(groups []string) device.XIDReport {
	code := uint32(number(groups[3]))
	named := process.FindStringSubmatch(groups[4])
	details := process.ReplaceAllString(groups[4], "")

	report := xid.Report(code)
	if fatal.MatchString(details) {
		report = xid.FatalReport(code)
	}
	report.BusID = bus.ID(groups[1])
	report.Mended = code == xid.RecoveryAction && resetDone.MatchString(details)
	if id := instance.FindStringSubmatch(groups[2]); id != nil {
		report.Instance = device.InstanceID{IsSet: true, ID: number(id[1])}
	}
	if named != nil && channel.MatchString(details) {
		report.Process = device.User{PID: number(named[1]), Name: text.Label(strings.TrimSpace(named[2]))}
	}
	return report
}

func offTheBus(groups []string) device.XIDReport {
	report := xid.Report(xid.OffTheBus)
	report.BusID = bus.ID(groups[1])
	return report
}

// switchError keeps the driver's own words, since there are hundreds of codes.
func switchError(groups []string) device.XIDReport {
	report := device.XIDReport{
		OfSwitch: true,
		BusID:    bus.ID(groups[1]),
		Code:     uint32(number(groups[2])),
		Meaning:  text.Printable(strings.Trim(groups[3], ", \r")),
	}
	if fatal.MatchString(groups[3]) {
		report.Remedy = device.Reset
	}
	return report
}

// mended takes "" for all GPUs.
func mended(address string) device.XIDReport {
	report := device.XIDReport{Mended: true, Uncounted: true}
	if address != "" {
		report.BusID = bus.ID(address)
	}
	return report
}

// stamp matches the start of a line of /dev/kmsg, and gives the microseconds since boot.
var stamp = regexp.MustCompile(`^\d+,\d+,(\d{1,15}),[^;]*;`)

func stampOf(line []byte) (sinceBoot time.Duration, stamped bool) {
	groups := stamp.FindSubmatch(line)
	if groups == nil {
		return 0, false
	}
	return time.Duration(number(string(groups[1]))) * time.Microsecond, true
}

// number converts digits that a pattern has matched.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
