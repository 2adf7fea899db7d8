package stacks_test

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	script     = "train.py:20 <module>; "
	callModule = "+torch/nn/modules/module.py:1775 Module._wrapped_call_impl; " +
		"+torch/nn/modules/module.py:1786 Module._call_impl; "
	linear       = callModule + "+torch/nn/modules/linear.py:134 Linear.forward"
	block        = callModule + "model.py:42 Block.forward"
	callBackward = script + "+torch/_tensor.py:625 Tensor.backward; +torch/autograd/__init__.py:354 backward; " +
		"+torch/autograd/graph.py:841 _engine_run_backward"
	loader = script + "+torch/utils/data/dataloader.py:732 _BaseDataLoaderIter.__next__; "
	runpy  = "?<frozen runpy>:198 _run_module_as_main; "
	vllm   = "+vllm/model_executor/models/llama.py:90 LlamaMLP.forward; " + callModule +
		"+vllm/model_executor/custom_op.py:44 CustomOp.forward; +vllm/activation.py:75 SiluAndMul.forward_cuda; " +
		"+torch/_ops.py:1243 OpOverloadPacket.__call__"
	solver = "!libc.so.6 __libc_start_main; !solver main; !solver _ZN6Solver4stepEPf.constprop.0; "
)

func TestAStackIsNamedByTheUsersLine(t *testing.T) {
	for _, c := range []struct{ want, stack string }{
		{"train.py:20", script},
		{"train.py:20, in DataLoader", loader + "-queue.py:180 Queue.get; -threading.py:359 Condition.wait"},
		{"data.py:8, in DataLoader", loader + "data.py:8 Images.__getitem__; " + linear},
		{"train.py:20, in Linear", script + callModule + "+torch/nn/modules/container.py:250 Sequential.forward; " + linear},
		{"model.py:42, in Block > Linear", script + callModule + "model.py:70 GPT.forward; " + block + "; " + linear},
		{"model.py:42, in Block", script + block + "; +torch/nn/functional.py:2905 layer_norm"},
		{"model.py:7, in Block", script + block + "; model.py:7 rotate"},
		{"model.py:42, in Block > BatchNorm", script + block + "; +torch/nn/modules/batchnorm.py:193 _BatchNorm.forward"},
		{"ops.py:9, in Block", block + "; +torch/autograd/function.py:581 Function.apply; ops.py:9 _Fused.forward"},
		{"model.py:3, in Net", script + callModule + "model.py:3 make.<locals>.Net.forward"},
		{
			"train.py:20, in LlamaMLP > Linear",
			script + "+transformers/modeling_layers.py:93 GradientCheckpointingLayer.__call__; " +
				"+transformers/models/llama/modeling_llama.py:155 LlamaMLP.forward; " + linear,
		},
		{
			"net.py:11, in MLP > Dense",
			script + "+flax/linen/module.py:1216 Module._call_wrapped_method; net.py:11 MLP.__call__; " +
				"+flax/linen/linear.py:287 Dense.__call__; +jax/_src/interpreters/pxla.py:1362 ExecuteReplicated.__call__",
		},
		{"train.py:5", script + "train.py:5 Trainer.__call__"},

		{"train.py:20, in backward", callBackward},
		{"train.py:20, in backward", callBackward + "; backward"},
		{"ops.py:14, in backward", callBackward + "; backward; ops.py:14 _Fused.backward"},
		{"model.py:42, in backward > Block > Linear", callBackward + "; backward; " + block + "; " + linear},
		{"backward", "backward"},
		{"after train.py:20, in backward", callBackward + "; backward; after"},
		{"", "after"},

		{
			"train.py:20, in AdamW.step",
			script + "+torch/optim/optimizer.py:517 Optimizer.profile_hook_step.<locals>.wrapper; " +
				"+torch/optim/adamw.py:247 AdamW.step; +torch/optim/adam.py:953 adam",
		},
		{"train.py:20, in torch.save", script + "+torch/serialization.py:967 save; +torch/serialization.py:1268 _save"},
		{"train.py:20, in torch.cuda.synchronize", script + "+torch/cuda/__init__.py:1083 synchronize"},
		{
			"train.py:20, in torch.nn.functional.cross_entropy",
			script + "+torch/utils/_device.py:103 DeviceContext.__torch_function__; +torch/nn/functional.py:3458 cross_entropy",
		},
		{
			"train.py:20, in torch.distributed.all_reduce", // as Python 3.10 names them
			script + "+torch/distributed/c10d_logger.py:81 wrapper; +torch/distributed/distributed_c10d.py:2935 all_reduce",
		},
		{"train.py:20, in jax.block_until_ready", script + "+jax/_src/api.py:3117 block_until_ready"},
		{
			"train.py:20, in Optimizer.zero_grad",
			script + "+torch/_dynamo/eval_frame.py:1044 DisableContext.__call__.<locals>._fn; " +
				"+torch/optim/optimizer.py:1035 Optimizer.zero_grad",
		},
		{"train.py:20, in subprocess.run", script + "-subprocess.py:550 run"},
		{"train.py:20, in torch.compile", script + "+torch/_dynamo/eval_frame.py:414 OptimizedModule.__call__; ?c.py:9 f"},

		{"vllm/activation.py:75, in SiluAndMul", "vllm:8 <module>; " + vllm},
		{"vllm/activation.py:75, in SiluAndMul", runpy + vllm + "; ?c4.py:9 call"},
		{"train:8, in Linear", "train:8 <module>; " + linear},
		{"<string>:1, in Linear", runpy + "?<string>:1 <module>; " + linear},
		{"torch/utils/data/pin.py:9, in DataLoader", "-threading.py:1012 Thread.run; +torch/utils/data/pin.py:9 pin"},
		{
			"…/layers/quantization/utils/marlin.py:3",
			"+vllm/model_executor/layers/quantization/utils/marlin.py:3 apply",
		},

		{"step in solver", solver + "!solver _Z5saxpyPf; !libcudart.so.12 cudaLaunchKernel; !libcuda.so.1 0x2f10"},
		{
			"step in solver",
			solver + "!solver _Z5saxpyPf; !solver _Z24__device_stub__Z5saxpyPfPf; " +
				"!solver _Z16cudaLaunchKernelIcE9cudaErrorPKT_; !solver libcudart_static_4d8b33; !solver 0x7a10",
		},
		{"step in solver", solver + "!libcublas.so.12 cublasSgemm_v2; !libcublasLt.so.12 0x99"},
		{"step in solver", solver + "!solver _ZN6thrust4sortIPfEEvT_S2_; !solver _ZN3cub6launchEv"},
		{"relax in solver", solver + "!solver _Z5relaxIfEiPT_; !solver cudaMemcpy"},
		{"cubic in solver", solver + "!solver cubic; !libcuda.so.1 cuLaunchKernel"},
		{"0x1f40 in solver", "!libc.so.6 __libc_start_main; !solver 0x1f40; !libcudart-9335f6a2.so.12 cudaLaunchKernel"},
		{"", "!libcuda.so.1 0x2f10"},
	} {
		p := gpulog.NewProcess(nil)
		p.Intern("_Z5saxpyPf")
		lines := stacks.NewLines(p)
		if got := lines.Of(testkit.Stack(p, c.stack)); got != c.want {
			t.Errorf("got %q, want %q, for %s", got, c.want, c.stack)
		}
		lines.Close()
	}
}

func TestAStackThatComesLateIsNamedThen(t *testing.T) {
	p := gpulog.NewProcess(nil)
	lines := stacks.NewLines(p)
	defer lines.Close()

	if got := lines.Of(1); got != "" {
		t.Errorf("an unknown stack is %q", got)
	}
	want := stacks.Line{Label: "train.py:20", File: "train.py", Function: "<module>", Number: 20}
	if got := lines.Line(testkit.Stack(p, script)); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestALabelIsShortAndPrintable(t *testing.T) {
	long := strings.Repeat("é\x1b[2J\n\xff", 200)
	for _, code := range []gpulog.Code{gpulog.OwnCode, gpulog.NativeCode} {
		p := gpulog.NewProcess(nil)
		function := gpulog.Function{File: long, Name: long + ".forward", Code: code}
		stack := p.InternStack(0, gpulog.Frame{Function: function, Line: 1 << 31})
		stack = p.InternStack(stack, gpulog.Frame{Function: gpulog.Function{Code: gpulog.AfterMark}})

		lines := stacks.NewLines(p)
		label := lines.Of(stack)
		lines.Close()
		isPrintable := !strings.ContainsFunc(label, func(r rune) bool { return !strconv.IsPrint(r) })
		if length := utf8.RuneCountInString(label); length < 80 || length > 110 || !isPrintable || !utf8.ValidString(label) {
			t.Errorf("the label of %v code is %q", code, label)
		}
	}
}
