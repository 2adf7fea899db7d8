package kube

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	// WaitLimit is how long [Await] waits. A cluster on a small, busy machine can stall for minutes.
	WaitLimit    = 5 * time.Minute
	pollInterval = 250 * time.Millisecond
)

// Await calls check until it returns no error. After WaitLimit it ends the test with the last one.
func Await(t testing.TB, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(WaitLimit)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s: %v", what, err)
		}
		time.Sleep(pollInterval)
	}
}

// Command returns a call of a client, such as kubectl or helm, which keeps away from the developer's own files.
func (s *Server) Command(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	home := filepath.Dir(s.Kubeconfig)
	env := []string{"KUBECONFIG=" + s.Kubeconfig, "HOME=" + home, "XDG_CACHE_HOME=" + home}
	return testkit.Command(env, testkit.Program(t, name), args...)
}

// Helm runs helm, which must succeed, and returns its output and its warnings.
func (s *Server) Helm(t testing.TB, args ...string) string {
	t.Helper()
	return testkit.Output(t, s.Command(t, "helm", args...))
}

// Kubectl runs kubectl, which must succeed, and returns its output without its warnings.
func (s *Server) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	return testkit.Must(s.TryKubectl(t, "", args...))(t)
}

// KubectlOn is Kubectl for a command that takes a manifest, such as create.
func (s *Server) KubectlOn(t testing.TB, manifest string, args ...string) string {
	t.Helper()
	return testkit.Must(s.TryKubectl(t, manifest, slices.Concat(args, []string{"--filename=-"})...))(t)
}

// TryKubectl runs kubectl with some standard input. The error holds what it wrote to standard error.
func (s *Server) TryKubectl(t testing.TB, input string, args ...string) (string, error) {
	t.Helper()
	var complaints strings.Builder
	cmd := s.Command(t, "kubectl", args...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, &complaints)
	}
	return string(output), err
}

// Get decodes the JSON at a path of the API into object, unless that is nil. It costs far less than a run of kubectl,
// so it suits polls.
func (s *Server) Get(path string, object any) error {
	certificate, err := os.ReadFile(s.Certificate)
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	client := http.Client{
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true},
		Timeout:   WaitLimit,
	}

	request, err := http.NewRequest(http.MethodGet, s.url+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	return Decode(response, object)
}

// Decode closes a response, and decodes its JSON into object, unless that is nil. Any status but 200 is an error.
func Decode(response *http.Response, object any) error {
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %s", response.Request.URL.Path, response.Status, body)
	}
	if object == nil {
		return nil
	}
	return json.Unmarshal(body, object)
}
