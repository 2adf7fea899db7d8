package dcgm_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	clockRow       = "DCGM_FI_DEV_SM_CLOCK, gauge, Unlike DCGM_FI_DEV_MEM_CLOCK, that of the SMs."
	temperatureRow = "DCGM_FI_DEV_GPU_TEMP, gauge, Temperature"
)

func TestRowsOnOneLineAreRefused(t *testing.T) {
	for _, joint := range []string{" ", "", `\n`, ", "} {
		_, err := dcgm.Parse(strings.NewReader(clockRow + joint + temperatureRow))
		testkit.Contains(t, fmt.Sprint(err),
			"line 1: the row of DCGM_FI_DEV_GPU_TEMP is inside the help of DCGM_FI_DEV_SM_CLOCK")
	}
}

func TestPastedAndJoinedRows(t *testing.T) {
	content := strings.ReplaceAll(clockRow, " ", "\u00a0") + "\n\ufeff" + temperatureRow
	var rows []string
	for _, f := range testkit.Must(dcgm.Parse(strings.NewReader(content)))(t).Fields {
		rows = append(rows, strings.Join([]string{f.Name, f.Type, f.Help}, ", "))
	}
	testkit.Equal(t, "rows", rows, []string{clockRow, temperatureRow})
}
