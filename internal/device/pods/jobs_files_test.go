package pods

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func listJobs(t *testing.T, file string) ([]string, error) {
	all, err := Jobs(filepath.Dir(file)).List(t.Context())
	var jobs []string
	for _, a := range all {
		jobs = append(jobs, a.Device+" "+a.Job)
	}
	return jobs, err
}

func TestJobFilesAsPeopleWriteThem(t *testing.T) {
	for _, content := range []string{
		"77\n78", "77\r78\r", " 77 78 \n\n", "# written by the prolog\r77 # alice\n78\n",
		"\xff\xfe7\x007\x00\r\x00\n\x007\x008\x00",
	} {
		file := testkit.File(t, "0", content)
		testkit.Check(t, os.WriteFile(file+"~", []byte("5\n"), 0o600))
		testkit.Equal(t, fmt.Sprintf("%q", content), testkit.Must(listJobs(t, file))(t), []string{"0 77", "0 78"})
	}
}

func TestAJobFileOverItsLimitGivesNoPartOfAnID(t *testing.T) {
	jobs, err := listJobs(t, testkit.File(t, "0", "77\n"+strings.Repeat("\n", maxJobFile-5)+"123456\n"))
	testkit.Contains(t, fmt.Sprint(err), "0: the file is over the limit")
	testkit.Equal(t, "jobs", jobs, []string{"0 77"})
}

func TestALinkAmongJobFilesIsReported(t *testing.T) {
	file := testkit.File(t, "0", "77\n")
	testkit.Check(t, os.Symlink(file, filepath.Join(filepath.Dir(file), "1")))
	jobs, err := listJobs(t, file)
	testkit.Contains(t, fmt.Sprint(err), "1: it is a link")
	testkit.Equal(t, "jobs", jobs, []string{"0 77"})
}
