// The readings of host.cpp's "regions", in Go.
package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"github.com/gpuexporter/gpu-exporter/gpulog/meter"
)

func main() {
	ctx := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"})
	request, _ := meter.New("request", meter.HostTime)
	inner, _ := meter.New("inner", meter.HostTime)
	request.SetStep(7)
	err := errors.Join(request.Start(ctx), request.SetAttribute("model", "m\"1\n"), inner.Start(request.Context(ctx)))
	time.Sleep(20 * time.Millisecond)
	err = errors.Join(err, inner.Stop(), request.Stop(), meter.Shutdown())
	seconds, other := request.Read(meter.HostTime)
	if err = errors.Join(err, other); err != nil {
		panic(err)
	}
	fmt.Printf("%.9f\n", seconds)
}
