package chrometrace_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestEndlessInputKeepsTheEventsBeforeIt(t *testing.T) {
	const tooLarge = "over the limit of 16 MiB"
	events := `{"traceEvents":[` + event("kernel", "k", 1)

	for _, c := range []struct{ then, unit, fault string }{
		{then: `,{"name":"`, unit: "a", fault: tooLarge},
		{then: `,`, unit: " ", fault: tooLarge},
		{then: `],"`, unit: "a", fault: tooLarge},
		{then: `],"other":{"a":[`, unit: `"some text that is long",`, fault: tooLarge},
		{then: `]}`, unit: " ", fault: tooLarge},
		{then: `,`, unit: "[", fault: "the nesting is over the limit of 10,000 levels"},
	} {
		got, err := read(testkit.Endless(events+c.then, c.unit))
		testkit.Contains(t, fmt.Sprint(err), c.fault)
		testkit.Equal(t, "kernels", got.Names, []string{"k"})
		testkit.Equal(t, "losses", got.Lost(gpulog.Damaged), 1)
	}
}

func TestOtherMembersMayBeOfAnySize(t *testing.T) {
	large := `"` + strings.Repeat("a", 9<<20) + `"`
	trace := fmt.Sprintf(`{"list": [%s, %[1]s], "object": {"a": %[1]s, "b": %[1]s}, %s}`, large, eventsOf(1))
	testkit.Equal(t, "kernels", len(testkit.Must(read(strings.NewReader(trace)))(t).Work), 1)
}

func TestNumberedAnnotationsLeaveRoomForKernels(t *testing.T) {
	var trace strings.Builder
	for i := range gpulog.MaxNames {
		trace.WriteString(event("user_annotation", fmt.Sprint("request ", i), i) + ",")
	}

	got, err := read(strings.NewReader("[" + trace.String() + event("kernel", "k", 1) + "]"))
	testkit.Contains(t, fmt.Sprint(err), "the names of annotations are over the limit of 50000")
	testkit.Equal(t, "regions", len(got.Regions), gpulog.MaxNames)
	testkit.Equal(t, "at the limit", got.RegionNames[49999:50001], []string{"request 49999", gpulog.Other})
	testkit.Equal(t, "kernels", got.Names, []string{"k"})
}

func TestLongNamesAreCutAndBoundedTogether(t *testing.T) {
	trace := testkit.Generated("[", func(i int) string {
		return event("kernel", fmt.Sprint(i, strings.Repeat("a", 17000)), i) + ","
	})
	got, err := read(io.LimitReader(trace, 18<<20))
	testkit.Contains(t, fmt.Sprint(err), "the names of kernels are over the limit of 65535, or of 16 MiB")
	testkit.Equal(t, "the last that fits", len(got.Names[1023]), 16<<10)
	testkit.Equal(t, "the next", got.Names[1024], gpulog.Other)
}
