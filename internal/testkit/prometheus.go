package testkit

import (
	"net/http"
	"os/exec"
	"testing"
)

// StartPrometheus starts a real server on loopback, with its data in dir. It returns once that answers queries.
func StartPrometheus(t testing.TB, dir, configPath string, flags ...string) (url string, server *Process) {
	t.Helper()
	address := Address(t)
	flags = append(flags, "--web.listen-address", address, "--storage.tsdb.path", dir, "--config.file", configPath)
	server = Start(t, exec.Command(Program(t, "prometheus"), flags...))

	url = "http://" + address
	Eventually(t, "Prometheus to be ready", func() bool {
		response, err := http.Get(url + "/-/ready")
		if err != nil {
			return false
		}
		_ = response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
	return url, server
}
