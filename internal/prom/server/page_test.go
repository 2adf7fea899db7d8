package server

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestThePageHasLocalWorkloadsOnlyOnTheHost(t *testing.T) {
	s := New(gauges("a"), quiet)
	s.ServePage(func(w io.Writer, withWorkloads bool) error {
		_, err := fmt.Fprint(w, withWorkloads)
		return err
	})
	testkit.Equal(t, "with none local", getFrom(s, "/", "192.0.2.1:1").Body.String(), "true")
	testkit.Equal(t, "type", get(s, "/", nil).Header().Get("Content-Type"), "text/html; charset=utf-8")
	testkit.Equal(t, "another path", get(s, "/other", nil).Code, http.StatusNotFound)

	s.KeepLocal(nil)
	testkit.Equal(t, "on the host", getFrom(s, "/", "127.0.0.1:1").Body.String(), "true")
	testkit.Equal(t, "elsewhere", getFrom(s, "/", "192.0.2.1:1").Body.String(), "false")
}
