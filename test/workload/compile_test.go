package workload

import (
	"os/exec"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestFormatsAreCheckedAtCompileTime(t *testing.T) {
	t.Parallel()
	for call, says := range map[string]string{
		`GPULOG_INFO(0, "%d %d", 1)`:                       "needs more arguments",
		`GPULOG_INFO(0, "%*d", 1)`:                         "needs more arguments",
		`GPULOG_INFO(0, "%d", 1, 2)`:                       "too many arguments",
		`GPULOG_INFO(0, "%%d", 1)`:                         "too many arguments",
		`GPULOG_INFO(0, "%d", 1.5)`:                        "does not suit",
		`GPULOG_INFO(0, "%d", 1LL)`:                        "does not suit",
		`GPULOG_INFO(0, "%ld", 1)`:                         "does not suit",
		`GPULOG_INFO(0, "%*d", 1.5, 1)`:                    "does not suit",
		`GPULOG_INFO(0, "%n", big)`:                        "unknown conversion",
		`GPULOG_INFO(0, "100%")`:                           "unknown conversion",
		`GPULOG_INFO(0, "%g", big)`:                        "at most 1,024 bytes",
		`GPULOG_VALUE(0, "v", "text")`:                     "must be one number",
		`GPULOG_INFO(0, "%g %d", gpulog::list(big, 2), 1)`: "must be the last",
	} {
		source := testkit.File(t, "bad.cpp", "#include <gpulog.h>\ndouble big[129];\nvoid f() { "+call+"; }")
		out, _ := exec.Command(testkit.Program(t, "c++"), "-std=c++17", "-fsyntax-only", include, source).CombinedOutput()
		testkit.Contains(t, string(out), says)
	}
}

func TestCompiledOutNeedsNoLibrary(t *testing.T) {
	source := testkit.File(t, "off.cpp", `#include <gpulog.h>
		int main() {
			int evaluated = 0;
			gpulog_t log = gpulog_open();
			GPULOG_TIMER(log, "t");
			GPULOG_ERROR(log, "%d", ++evaluated);
			return evaluated;
		}`)
	program := source + ".out"
	testkit.Output(t, exec.Command(testkit.Program(t, "c++"),
		"-std=c++17", "-Wall", "-Werror", "-DGPULOG_DISABLE", include, source, "-o", program))
	testkit.Equal(t, "output", testkit.Output(t, exec.Command(program)), "")
}
