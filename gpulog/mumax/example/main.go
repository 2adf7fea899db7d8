// Command example loads relax.cu's PTX, which is its argument, and launches it through cu.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"unsafe"

	"github.com/mumax/3/cuda/cu"

	"github.com/gpuexporter/gpu-exporter/gpulog/meter"
	"github.com/gpuexporter/gpu-exporter/gpulog/mumax"
)

const (
	cells        = 1 << 16
	cellBytes    = 4
	blockThreads = 256
	steps        = 10
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: example relax.ptx")
	}
	err := relax(os.Args[1])
	err = errors.Join(err, meter.Shutdown())
	if err != nil {
		log.Fatal(err)
	}
}

func relax(ptx string) error {
	runtime.LockOSThread() // a CUDA context is current on one thread
	cu.Init(0)
	cu.CtxCreate(cu.CTX_SCHED_AUTO, 0).SetCurrent()
	kernel := cu.ModuleLoad(ptx).GetFunction("relax")
	stream := cu.StreamCreate()
	values := cu.MemAlloc(cells * cellBytes)
	cu.MemsetD32(values, 0, cells)

	handle, err := mumax.Log()
	if err != nil {
		return err
	}
	timer, err := mumax.NewMeter("relax", stream, 0)
	if err != nil {
		return err
	}

	for step := range int32(steps) {
		timer.SetStep(int64(step))
		if err := timer.Start(context.Background()); err != nil {
			return err
		}
		args := []unsafe.Pointer{unsafe.Pointer(&handle), unsafe.Pointer(&values), unsafe.Pointer(&step)}
		cu.LaunchKernel(kernel, cells/blockThreads, 1, 1, blockThreads, 1, 1, 0, stream, args)
		if err := timer.Stop(); err != nil {
			return err
		}
	}

	seconds, err := timer.Read(meter.DeviceTime)
	if err != nil {
		return err
	}
	fmt.Printf("The last step took %.1f µs on the GPU.\n", seconds*1e6)
	return nil
}
