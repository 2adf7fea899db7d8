// The readings of host.cpp's "regions", in Go.
package main

import (
	"context"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"github.com/gpuexporter/gpu-exporter/gpulog/meter"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	headers := propagation.MapCarrier{"traceparent": "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}
	ctx := propagation.TraceContext{}.Extract(context.Background(), headers)

	request, err := meter.New("request", meter.HostTime)
	check(err)
	inner, err := meter.New("inner", meter.HostTime)
	check(err)

	request.SetStep(7)
	check(request.Start(ctx))
	check(request.SetAttribute("model", "m\"1\n"))
	check(inner.Start(request.Context(ctx)))
	time.Sleep(20 * time.Millisecond)
	check(inner.Stop())
	check(request.Stop())
	check(meter.Shutdown())

	seconds, err := request.Read(meter.HostTime)
	check(err)
	fmt.Printf("%.9f\n", seconds)
}
