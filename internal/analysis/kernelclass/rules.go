package kernelclass

// What a rule can make of a kernel.
var (
	unknown       = classes{Compute, Unrecognised}
	matrixProduct = classes{Compute, MatrixProduct}
	attention     = classes{Compute, Attention}
	convolution   = classes{Compute, Convolution}
	normalisation = classes{Compute, Normalisation}
	elementwise   = classes{Compute, Elementwise}
	reduction     = classes{Compute, Reduction}
	copying       = classes{Compute, Copying}
	communication = classes{Communication, Communicating}
	// fusedProduct may wait for other ranks, and no timer tells that from its work.
	fusedProduct = classes{Unknown, MatrixProduct}
)

// rules says what a kernel does. The first that a name meets decides. A name's own words count before those of its
// scopes and template arguments, and in a fused kernel the heaviest operation counts. See [phrase] for the spelling.
var rules = []rule{
	// Inductor lists the operators that a kernel's code came from, also those that it only prepares for, as in
	// triton_poi_fused_all_reduce. Its prefix says what the kernel is.
	is(normalisation, own.has(inductorPointwise, inductorReduction), own.has(norms)),
	is(normalisation, own.has(inductorReduction), own.has("mean"), own.has("rsqrt")), // an RMS norm, written out
	is(reduction, own.has(inductorReduction)),
	is(elementwise, own.has(inductorPointwise), own.has(arithmetic, operators)),
	is(copying, own.has(inductorPointwise), own.has(moves)),
	is(elementwise, own.has(inductorPointwise)),
	is(attention, own.has(inductorTemplate), own.has("flexattention flexdecoding")),
	is(matrixProduct, own.has(inductorTemplate), own.has(products)),
	is(convolution, own.has(inductorTemplate), own.has(convolutions)),
	is(unknown, own.has(inductorTemplate)),

	// XLA names a fusion for its last operators.
	is(reduction, own.has(xlaLoops), own.has("fusion"), own.has("reduce")),

	// Communication changes verdicts, so it takes a word that can only mean other devices. Reduce, gather, scatter,
	// broadcast, dispatch, combine, barrier, send and p2p all have local meanings too.
	is(communication, path.has("nccl* rccl* msccl* nvshmem* rocshmem*")),
	is(reduction, own.has("warpallreduce blockallreduce")),
	is(unknown, path.has(collectives, betweenDevices, "a2a ep"), own.has(localSteps)),
	is(fusedProduct, outermost.has(collectives), outermost.has(products)),
	is(fusedProduct, outermost.has("aggemm gemmrs gemmar megamoe")),
	is(communication, own.has(collectives, "multimem barrieronstream userbuffers")),
	is(communication, path.has(betweenDevices, "a2a"), own.has(exchanges)),
	is(communication, scope.has("ep"), own.has(exchanges)),
	is(communication, scope.has("internode intranode symmetricmemory deepep")),

	// Launchers, whose template arguments are the operation.
	is(reduction, own.has("multitensorapply"), nested.has("lpnorm lpmax l2norm maxnorm")),
	is(normalisation, own.has(launchers), nested.has(norms)),
	is(copying, own.has(launchers), nested.has("copy indexkernel indexput tensorassign flip")),
	is(elementwise, own.has(launchers)),

	// The kernel's own name.
	is(copying, own.has(cacheWrites, "addpadding removepadding nocast")),
	is(attention, own.has(attentions)),
	is(convolution, own.has(convolutions)),
	is(matrixProduct, own.has(products, "splitkreduce reducesplitk")),
	is(convolution, own.has(convolutionPasses)),
	is(matrixProduct, own.has(expertLayers)),
	is(copying, own.has("moepermute moeunpermute sortchunks")),
	is(reduction, own.has("topk")), // with a softmax or not
	is(normalisation, own.has(norms)),
	is(normalisation, own.has("norm"), own.has("fwd bwd forward backward fused rope quant")),
	is(unknown, own.has("sort* chunkscan selectivescan trsm")),
	is(reduction, own.has(reductions)),
	is(elementwise, own.has(arithmetic)),
	is(copying, own.has(moves)),
	is(elementwise, own.has(xlaLoops), own.has("fusion", operators)),

	// Its template arguments and scopes. CUTLASS builds attention and convolutions from the parts of a GEMM.
	is(attention, nested.has(attentions)),
	is(convolution, nested.has(convolutions)),
	is(matrixProduct, nested.has(products, "reducesplitk")),
	is(convolution, nested.has(convolutionPasses)),
	is(normalisation, nested.has(norms)),
	is(reduction, nested.has("parallelreduce parallelscan reduceagent scanagent")),
	is(attention, scope.has(attentions, "flash")),
	is(convolution, scope.has(convolutions)),
	is(matrixProduct, scope.has(products)),
	is(normalisation, scope.has(norms, "norm")),
}
