package pipeline

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestAnotherHostsPageHasNothingOfPrivateWorkloads(t *testing.T) {
	p := New(Options{ServesTotals: true}, slog.New(slog.DiscardHandler))
	testkit.Check(t, p.Replay([]string{testkit.Path("test", "commands", "testdata", "devices.gpulog.gz")}))
	defer func() { testkit.Check(t, p.Close(FlushTime)) }()

	for _, withWorkloads := range []bool{true, false} {
		var page strings.Builder
		testkit.Check(t, p.servePage(&page, withWorkloads))
		testkit.Contains(t, page.String(), "NVIDIA H100")
		for _, private := range []string{">tiny", ">timers", `"name":"tiny"`} {
			testkit.Equal(t, private, strings.Contains(page.String(), private), withWorkloads)
		}
	}
}
