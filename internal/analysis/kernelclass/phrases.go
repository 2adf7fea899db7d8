package kernelclass

// The phrases that the rules ask for.
const (
	inductorPointwise = "tritonpoi tritonfor"
	inductorReduction = "tritonred tritonper tritonspl"
	inductorTemplate  = "tritontem"
	xlaLoops          = "loop input wrapped"

	collectives = `allreduce* allgather* reducescatter* alltoall* all2all sendrecv crossdevicereduce
		pushsend pushrecv pullsend pullrecv`
	betweenDevices = "internode intranode crossdevice crossgpu multigpu symmmem symmetricmemory mnnvl nvlink rdma"
	// exchanges communicate if they are said to be between devices.
	exchanges = "dispatch combine notify barrier sync signal send recv put broadcast"
	// localSteps come before or after an exchange, and wait for nobody.
	localSteps = "prepare preprocess* sanitize layout prologue epilogue pack unpack permute unpermute init"

	launchers = "elementwisekernel elementwisegridstride multitensorapply"

	attentions = `attention attn attend *fmha* mha mmha mla mqa sdpa flashfwd flashbwd flashattn* pagedkv raggedkv
		batchprefill batchdecode singleprefill singledecode mergestate* reducesegments deltarule dotdoo convertdq`
	cacheWrites = "andcache storekv* appendpagedkv* kvbuffer"

	convolutions = `conv convolution convolve implicitgemm igemmfwd igemmbwd igemmwrw winograd* scudnn hcudnn
		im2col im2d2col col2im`
	// convolutionPasses are also said of a linear layer's products.
	convolutionPasses = "fprop dgrad wgrad"

	// cuBLAS calls its products nvjet, and Tensile by their indexes.
	products = `*gemm* *gemv* matmul matrixmul* mulmat matvec mm bmm addmm baddbmm spmm spmv csrmm csrmv dotgeneral
		nvjet cijk marlin wvsplitk*`
	expertLayers = "fusedmoekernel fmoe mfmamoe"

	norms = `layernorm* rmsnorm* batchnorm* groupnorm* instancenorm* qknorm qnorm normalize normalization
		softmax lnfwd lnbwd bnfw bnbw gammabeta rowwisemoments`

	reductions = `reduce reduction sum mean argmax argmin amax absmax nrm2 lpnorm dotkernel scan cumsum prefixsum histogram
		pool pooling maxpool avgpool adaptiveaverage embeddingbackward nllloss crossentropy`

	arithmetic = `elementwise pointwise add mul multiply subtract divide scale scal *axpy axpby fill clamp
		activation relu gelu silu swiglu geglu sigmoid tanh dropout rope rotary
		cast convert quant quantize dequant dequantize adam adamw sgd`
	// operators are arithmetic only in the name of a fusion.
	operators = "sub div neg negate pow exp log sqrt rsqrt sin cos abs maximum minimum where select compare eq ne lt gt"

	moves = `copy memcpy memset clone cat concat concatenate stack slice pad transpose permute unpermute
		gather scatter indexselect embedding broadcast tonhwc tonchw tofoldednhwc tensortransform`
)
