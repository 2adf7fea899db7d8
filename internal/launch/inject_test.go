package launch

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestBlameSetsOneVariableAndNCCLsIsLeftAlone(t *testing.T) {
	added := func(blame bool) []string {
		c := Command{Args: []string{"python"}, Blame: blame, library: "/lib/libgpulog.so", Warn: func(string) {}}
		c.Inject("/logs")
		return c.env
	}
	plain := added(false)
	forBlame := slices.DeleteFunc(added(true), func(setting string) bool { return slices.Contains(plain, setting) })
	testkit.Equal(t, "added for blame", forBlame, []string{"GPULOG_BLAME=1"})
	testkit.Equal(t, "a variable of NCCL's is set", strings.Contains(strings.Join(plain, " "), "NCCL_"), false)
}
