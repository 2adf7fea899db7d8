// Reads the frames of testdata/vectors.txt and prints how they were sealed, for the host's test and the GPU's.
#pragma once
#include <gpulog.h>

#include <cstdio>
#include <cstdlib>

constexpr gpulog_u64 VECTOR_RING_WORDS = 16;

// One frame, and a ring to store it in.
struct TestVector {
  gpulog_u64 pos;
  unsigned kind;
  unsigned words;  // in the body
  gpulog_u64 body[VECTOR_RING_WORDS];
  gpulog_u64 ring[VECTOR_RING_WORDS];
};

// Reads "position kind words body..." in hex, and empties the ring. It returns false at the end of the input.
inline bool read_vector(TestVector &frame) {
  frame = {};
  if (scanf("%llx %x %x", &frame.pos, &frame.kind, &frame.words) != 3) return false;
  for (unsigned i = 0; i < frame.words; i++) {
    if (scanf("%llx", &frame.body[i]) != 1) exit(1);
  }
  return true;
}

// Prints the checksum and the header that are in the ring.
inline void print_seal(const TestVector &frame) {
  const gpulog_u64 checksum = frame.ring[frame.pos % VECTOR_RING_WORDS];
  const gpulog_u64 header = frame.ring[(frame.pos + 1) % VECTOR_RING_WORDS];
  printf("%016llx %016llx\n", checksum, header);
}
