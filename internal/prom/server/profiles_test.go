package server

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// withProfiles returns a server whose profiles are their lengths. They take a part of that time.
func withProfiles(divisor time.Duration) *Server {
	s := New(gauges("a"), quiet)
	profiler := func(ctx context.Context, length time.Duration, deliver func([]byte)) {
		select {
		case <-time.After(length / divisor):
			deliver([]byte(length.String()))
		case <-ctx.Done():
		}
	}
	s.ServeProfiles(profiler, profiler)
	return s
}

func TestSecondsOfAProfile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := withProfiles(1)
		for query, want := range map[string]string{"": "30s", "?seconds=1&pod=a": "1s", "?seconds=600": "10m0s"} {
			testkit.Equal(t, query, get(s, profilePath+query, nil).Body.String(), want)
		}
		for _, bad := range []string{"", "0", "-1", "601", "1.5", "10s", "99999999999999999999"} {
			response := get(s, profilePath+"?seconds="+bad, nil)
			testkit.Equal(t, bad, response.Code, http.StatusBadRequest)
			testkit.Contains(t, response.Body.String(), `a whole number from 1 to 600, not "`+bad+`"`)
		}
		testkit.Contains(t, get(s, profilePath+"?seconds=%zz", nil).Body.String(), "the query cannot be read")
		testkit.Equal(t, "for the page", get(s, flamePath+"?seconds=5", nil).Body.String(), "5s")
	})
}

// askForProfile does not wait for the answer.
func askForProfile(ctx context.Context, s *Server) {
	go s.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, profilePath, nil))
	synctest.Wait()
}

func TestAClientThatLeavesMakesRoomForAnotherProfile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := withProfiles(1)
		leaving, leave := context.WithCancel(t.Context())
		askForProfile(leaving, s)
		for range maxProfiles - 1 {
			askForProfile(t.Context(), s)
		}
		testkit.Equal(t, "one too many", get(s, profilePath, nil).Code, http.StatusTooManyRequests)
		testkit.Contains(t, get(s, "/metrics", nil).Body.String(), "\na 0\n")

		leave()
		synctest.Wait()
		testkit.Equal(t, "in its place", get(s, profilePath, nil).Body.String(), "30s")
	})
}

func TestStalledClientsAreClosedBeforeOneThatAwaitsAProfile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := withProfiles(1)
		waiting := connect(t, s, nil)
		askForProfile(waiting.connection, s)
		for range 2 * maxConnections {
			time.Sleep(time.Millisecond)
			connect(t, s, nil)
		}
		testkit.Equal(t, "it is open", s.connections.all[waiting.conn] != nil, true)
	})
}

func getFrom(s *Server, path, address string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodGet, path, nil)
	request.RemoteAddr = address
	response := httptest.NewRecorder()
	s.ServeHTTP(response, request)
	return response
}

func TestLocalProfilesStayOnTheHost(t *testing.T) {
	s := withProfiles(1000)
	s.KeepLocal(nil)
	for address, want := range map[string]int{"127.0.0.1:1": http.StatusOK, "192.0.2.1:1": http.StatusForbidden} {
		for _, path := range []string{profilePath, flamePath} {
			testkit.Equal(t, address+path, getFrom(s, path, address).Code, want)
		}
	}
}

func TestAProfileOutlastsTheTimeouts(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		server := httptest.NewUnstartedServer(nil)
		server.Config = withProfiles(1).HTTP()
		server.Config.ReadTimeout = 700 * time.Millisecond
		server.Config.WriteTimeout = 700 * time.Millisecond
		server.EnableHTTP2 = http2
		server.StartTLS()

		response := testkit.Must(server.Client().Get(server.URL + profilePath + "?seconds=1"))(t)
		testkit.Equal(t, response.Proto, string(testkit.Must(io.ReadAll(response.Body))(t)), "1s")
		testkit.Check(t, response.Body.Close())
		server.Close()
	}
}
