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

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: example relax.ptx")
	}
	if err := errors.Join(relax(os.Args[1]), meter.Shutdown()); err != nil {
		log.Fatal(err)
	}
}

func relax(ptx string) error {
	const cells = 1 << 16
	runtime.LockOSThread()
	cu.Init(0)
	cu.CtxCreate(cu.CTX_SCHED_AUTO, 0).SetCurrent()
	kernel, stream, m := cu.ModuleLoad(ptx).GetFunction("relax"), cu.StreamCreate(), cu.MemAlloc(4*cells)
	cu.MemsetD32(m, 0, cells)

	handle, err := mumax.Log()
	timer, other := mumax.NewMeter("relax", stream, 0)
	if err := errors.Join(err, other); err != nil {
		return err
	}
	for step := range int32(10) {
		timer.SetStep(int64(step))
		err := timer.Start(context.Background())
		cu.LaunchKernel(kernel, cells/256, 1, 1, 256, 1, 1, 0, stream, []unsafe.Pointer{unsafe.Pointer(&handle), unsafe.Pointer(&m), unsafe.Pointer(&step)})
		if err := errors.Join(err, timer.Stop()); err != nil {
			return err
		}
	}
	seconds, err := timer.Read(meter.DeviceTime)
	fmt.Printf("The last step took %.1f µs on the GPU.\n", seconds*1e6)
	return err
}
