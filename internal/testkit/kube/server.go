// Package kube starts a real Kubernetes API server for tests, and runs its clients.
package kube

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// ServiceRange holds the addresses of Services. The first is that of the Service "kubernetes".
const ServiceRange = "10.96.0.0/24"

const kubeconfigTemplate = `
apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: admin, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: admin}}]
`

// Options say how to start a server. With none, it is on loopback, and ends with the test.
type Options struct {
	Dir     string          // for its data and keys
	Address string          // host and port
	Flags   []string        // more for kube-apiserver
	Start   func(*exec.Cmd) // starts etcd and kube-apiserver
}

// Server is an API server with RBAC and MutatingAdmissionPolicy, and with no controllers and no kubelet.
type Server struct {
	// Paths.
	Kubeconfig  string // of an administrator
	Certificate string
	AccountsKey string // signs the tokens of service accounts

	url   string
	token string
}

// Start starts etcd and an API server, and waits until that is ready.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	dir := options.Dir
	if dir == "" {
		dir = t.TempDir()
	}
	start := options.Start
	if start == nil {
		start = func(cmd *exec.Cmd) { testkit.Start(t, cmd) }
	}
	address := cmp.Or(options.Address, testkit.Address(t))
	host, port, err := net.SplitHostPort(address)
	testkit.Check(t, err)

	s := &Server{
		Kubeconfig:  filepath.Join(dir, "kubeconfig"),
		Certificate: filepath.Join(dir, "apiserver.crt"),
		AccountsKey: filepath.Join(dir, "accounts.key"),
		url:         "https://" + address,
		token:       rand.Text(),
	}
	tokens := filepath.Join(dir, "tokens")
	writeSecret(t, tokens, s.token+",admin,1,system:masters\n")
	writeSecret(t, s.AccountsKey, newKey(t))
	writeSecret(t, s.Kubeconfig, fmt.Sprintf(kubeconfigTemplate, s.url, s.Certificate, s.token))

	etcd := "http://" + testkit.Address(t)
	start(exec.Command(testkit.Program(t, "etcd"),
		"--data-dir="+filepath.Join(dir, "etcd"),
		"--unsafe-no-fsync",
		"--listen-client-urls="+etcd,
		"--advertise-client-urls="+etcd,
		"--listen-peer-urls=http://"+testkit.Address(t),
	))
	flags := []string{
		"--etcd-servers=" + etcd,
		"--bind-address=" + host,
		"--advertise-address=" + host,
		"--secure-port=" + port,
		"--cert-dir=" + dir,
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=" + ServiceRange,
		"--allow-privileged",
		"--authorization-mode=RBAC",
		"--token-auth-file=" + tokens,
		"--service-account-issuer=test",
		"--service-account-key-file=" + s.AccountsKey,
		"--service-account-signing-key-file=" + s.AccountsKey,
		"--feature-gates=MutatingAdmissionPolicy=true",
		"--runtime-config=admissionregistration.k8s.io/v1beta1=true",
	}
	start(exec.Command(testkit.Program(t, "kube-apiserver"), append(flags, options.Flags...)...))

	Await(t, "the API server", func() error { return s.Get("/readyz", nil) })
	return s
}

func newKey(t testing.TB) string {
	key := testkit.Must(rsa.GenerateKey(rand.Reader, 2048))(t)
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}

func writeSecret(t testing.TB, path, content string) {
	testkit.Check(t, os.WriteFile(path, []byte(content), 0o600))
}
