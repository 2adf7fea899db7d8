// The driver's calls that put work in a stream, as CUPTI's callbacks give them. test/agent/abi.cpp compares
// them with the toolkits' headers. Parameters are declared as far as we read them.
#ifndef GPULOG_CUPTI_LAUNCH_API_H
#define GPULOG_CUPTI_LAUNCH_API_H

#include <stddef.h>
#include <stdint.h>

// Each row has a function without its "cu" and the id of its callback; the suffix and the id of its twin, whose
// default stream is the thread's own; what reads its parameters; and which word of those is its stream, or 0.
#define GL_LAUNCH_CALLS(CALL)                                  \
  CALL(LaunchKernel, 307, _ptsz, 442, kernel, 5)               \
  CALL(LaunchCooperativeKernel, 477, _ptsz, 478, kernel, 5)    \
  CALL(LaunchKernelEx, 652, _ptsz, 653, configured, 0)         \
  CALL(GraphLaunch, 514, _ptsz, 515, graph, 1)                 \
  CALL(Memcpy, 305, _ptds, 408, linear, 0)                     \
  CALL(MemcpyAsync, 306, _ptsz, 418, linear, 3)                \
  CALL(MemcpyHtoD_v2, 276, _ptds, 397, linear, 0)              \
  CALL(MemcpyHtoDAsync_v2, 277, _ptsz, 421, linear, 3)         \
  CALL(MemcpyDtoH_v2, 278, _ptds, 398, linear, 0)              \
  CALL(MemcpyDtoHAsync_v2, 279, _ptsz, 422, linear, 3)         \
  CALL(MemcpyDtoD_v2, 280, _ptds, 399, linear, 0)              \
  CALL(MemcpyDtoDAsync_v2, 281, _ptsz, 423, linear, 3)         \
  CALL(MemcpyPeer, 318, _ptds, 409, peer, 0)                   \
  CALL(MemcpyPeerAsync, 319, _ptsz, 426, peer, 5)              \
  CALL(MemcpyDtoA_v2, 285, _ptds, 400, to_array, 0)            \
  CALL(MemcpyHtoA_v2, 292, _ptds, 402, to_array, 0)            \
  CALL(MemcpyHtoAAsync_v2, 293, _ptsz, 419, to_array, 4)       \
  CALL(MemcpyAtoD_v2, 284, _ptds, 401, from_array, 0)          \
  CALL(MemcpyAtoH_v2, 282, _ptds, 403, from_array, 0)          \
  CALL(MemcpyAtoHAsync_v2, 283, _ptsz, 420, from_array, 4)     \
  CALL(MemcpyAtoA_v2, 286, _ptds, 404, between_arrays, 0)      \
  CALL(Memcpy2D_v2, 287, _ptds, 405, rectangle, 0)             \
  CALL(Memcpy2DUnaligned_v2, 288, _ptds, 406, rectangle, 0)    \
  CALL(Memcpy2DAsync_v2, 289, _ptsz, 424, rectangle, 1)        \
  CALL(Memcpy3D_v2, 290, _ptds, 407, box, 0)                   \
  CALL(Memcpy3DAsync_v2, 291, _ptsz, 425, box, 1)              \
  CALL(Memcpy3DPeer, 320, _ptds, 410, box, 0)                  \
  CALL(Memcpy3DPeerAsync, 321, _ptsz, 427, box, 1)             \
  CALL(MemsetD8_v2, 249, _ptds, 411, set_8, 0)                 \
  CALL(MemsetD8Async, 216, _ptsz, 428, set_8, 3)               \
  CALL(MemsetD16_v2, 250, _ptds, 412, set_16, 0)               \
  CALL(MemsetD16Async, 218, _ptsz, 429, set_16, 3)             \
  CALL(MemsetD32_v2, 251, _ptds, 413, set_32, 0)               \
  CALL(MemsetD32Async, 220, _ptsz, 430, set_32, 3)             \
  CALL(MemsetD2D8_v2, 252, _ptds, 414, set_rectangle_8, 0)     \
  CALL(MemsetD2D8Async, 222, _ptsz, 431, set_rectangle_8, 5)   \
  CALL(MemsetD2D16_v2, 253, _ptds, 415, set_rectangle_16, 0)   \
  CALL(MemsetD2D16Async, 224, _ptsz, 432, set_rectangle_16, 5) \
  CALL(MemsetD2D32_v2, 254, _ptds, 416, set_rectangle_32, 0)   \
  CALL(MemsetD2D32Async, 226, _ptsz, 433, set_rectangle_32, 5)

// Those that came with CUDA 12.8 or later.
#define GL_LATER_LAUNCH_CALLS(CALL)                    \
  CALL(MemcpyBatchAsync, 776, _ptsz, 777, batch, 8)    \
  CALL(MemcpyBatchAsync_v2, 796, _ptsz, 797, batch, 7) \
  CALL(MemcpyWithAttributesAsync, 837, _ptsz, 838, linear, 4)

// Calls that are rare, and whose parameters we do not read. Only CUPTI's records count their work.
#define GL_RARE_LAUNCH_CALLS(CALL) \
  CALL(Launch, 115)                \
  CALL(LaunchGrid, 116)            \
  CALL(LaunchGridAsync, 117)       \
  CALL(LaunchCooperativeKernelMultiDevice, 480)

#define GL_LATER_RARE_LAUNCH_CALLS(CALL) \
  CALL(Memcpy3DBatchAsync, 778)          \
  CALL(Memcpy3DBatchAsync_ptsz, 779)     \
  CALL(Memcpy3DBatchAsync_v2, 798)       \
  CALL(Memcpy3DBatchAsync_v2_ptsz, 799)  \
  CALL(GraphLaunchWithArguments, 819)    \
  CALL(Memcpy3DWithAttributesAsync, 839) \
  CALL(Memcpy3DWithAttributesAsync_ptsz, 840)

// The usual ones.
enum { CALL_KERNEL = 307, CALL_KERNEL_PTSZ = 442, CALL_CONFIGURED_KERNEL = 652, CALL_CONFIGURED_KERNEL_PTSZ = 653 };

struct launch_shape {
  unsigned grid[3];
  unsigned block[3];
  unsigned shared;
};

struct kernel_parameters {
  void *function;
  struct launch_shape shape;
  void *stream;
};

struct launch_configuration {
  struct launch_shape shape;
  void *stream;
};

struct configured_parameters {
  const struct launch_configuration *configuration;
  void *function;
};

struct linear_parameters {
  const void *to;
  const void *from;
  size_t bytes;
};

struct peer_parameters {
  const void *to;
  void *unused0;
  const void *from;
  void *unused1;
  size_t bytes;
};

struct to_array_parameters {
  size_t unused[2];
  const void *from;
  size_t bytes;
};

struct from_array_parameters {
  const void *to;
  size_t unused[2];
  size_t bytes;
};

struct between_arrays_parameters {
  size_t unused[4];
  size_t bytes;
};

enum { SIDE_ON_HOST = 1, SIDE_ON_DEVICE, SIDE_IN_ARRAY, SIDE_ANYWHERE };

struct copy_side {
  int type;
  const void *on_host;
  const void *elsewhere;
};

struct rectangle_copy {
  size_t unused0[2];
  struct copy_side from;
  size_t unused1[4];
  struct copy_side to;
  size_t unused2[2];
  size_t row_bytes;
  size_t rows;
};

struct box_copy {
  size_t unused0[4];
  struct copy_side from;
  size_t unused1[8];
  struct copy_side to;
  size_t unused2[4];
  size_t row_bytes;
  size_t rows;
  size_t layers;
};

struct batch_parameters {
  const void *const *to;
  const void *const *from;
  const size_t *bytes;
  size_t count;
};

struct set_parameters {
  size_t unused[2];
  size_t elements;
};

struct set_rectangle_parameters {
  size_t unused[3];
  size_t columns;
  size_t rows;
};

#endif
