// Runs the device's reserve() on the host, one access to shared memory at a time.
//
// A call of reserve() depends only on what its accesses return. So to learn what it does next, this runs it again from
// its start, gives it the results that it has had so far, and stops it at the first access beyond those.
#pragma once

#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <vector>

#include "gpulog/types.hpp"

using u64 = gpulog_u64;

// The words that the writers and the reader share, and the clock.
enum Word { CLAIMED, LIMIT, HEAD, FULL_AT, STALL, DROPPED, TAIL, PUBLISHED, CLOCK, WORDS };

enum class Operation { LOAD, ADD, MAX, EXCHANGE, COMPARE_AND_SWAP, SLEEP };

// One indivisible access to a shared word.
struct Access {
  Operation operation;
  Word word;
  bool low_half;  // it concerns only the low 32 bits
  u64 operand;
  u64 expected;     // for COMPARE_AND_SWAP
  bool has_result;  // false if the caller cannot see the old value
};

// reserve() reads its settings from these. Of their shared words only the addresses are used.
inline gpulog_control control;
inline gpulog_state state;

inline Word word_at(const void *address) {
  if (address == &state.claimed) return CLAIMED;
  if (address == &state.limit) return LIMIT;
  if (address == &state.head) return HEAD;
  if (address == &state.full_at) return FULL_AT;
  if (address == &state.stall) return STALL;
  if (address == &state.dropped[GPULOG_RING_FULL]) return DROPPED;
  if (address == &control.tail) return TAIL;
  if (address == &control.dropped[GPULOG_RING_FULL]) return PUBLISHED;
  throw std::logic_error("reserve() uses a word that the search does not know");
}

// The results that the running call is still to be given, last first.
inline std::vector<u64> results_left;

// Returns the next known result, or throws the access if there is none.
inline u64 replay(const Access &access) {
  if (results_left.empty()) throw access;
  const u64 result = results_left.back();
  results_left.pop_back();
  return result;
}

template <class T>
T read_modify_write(Operation operation, const T *address, T operand) {
  return replay({operation, word_at(address), sizeof(T) == 4, operand, 0, true});
}

template <class T>
void modify(Operation operation, T *address, T operand, T expected = 0) {
  replay({operation, word_at(address), sizeof(T) == 4, operand, expected, false});
}

// CUDA's own functions. Those whose results reserve() ignores return nothing, which keeps the search smaller.
template <class T>
T atomicAdd(T *address, T operand) {
  return read_modify_write(Operation::ADD, address, operand);
}
inline unsigned atomicExch(unsigned *address, unsigned value) {
  return read_modify_write(Operation::EXCHANGE, address, value);
}
inline void atomicSub(unsigned *address, unsigned operand) { modify(Operation::ADD, address, -operand); }
inline void atomicMax(u64 *address, u64 operand) { modify(Operation::MAX, address, operand); }
inline void atomicCAS(u64 *address, u64 expected, u64 value) {
  modify(Operation::COMPARE_AND_SWAP, address, value, expected);
}
inline void __nanosleep(unsigned) { replay({Operation::SLEEP, CLOCK, false, 0, 0, false}); }

// What intrinsics.cuh would define. Its guard keeps the real file out.
#define GPULOG_INTRINSICS_CUH
#define GPULOG_INLINE inline

inline u64 now() { return replay({Operation::LOAD, CLOCK, false, 0, 0, true}); }
inline u64 load(const u64 *word) { return read_modify_write(Operation::LOAD, word, 0ULL); }
inline unsigned load_low(const u64 *word) { return read_modify_write(Operation::LOAD, (const unsigned *)word, 0U); }
template <class T>
T *as_global(T *pointer) {
  return pointer;
}

#include "gpulog/reserve.cuh"

// The arguments of one call, which is for one record.
struct Request {
  unsigned span;
  bool is_error;
};

// What a call does next: an access, or else it returns a position.
struct Step {
  std::optional<Access> access;
  u64 position;
};

inline Step next_step(Request request, const std::vector<u64> &results) {
  constexpr unsigned retries = 1;
  results_left.assign(results.rbegin(), results.rend());
  try {
    return {std::nullopt, gpulog::detail::reserve<retries, retries>(&state, request.span, request.is_error, 1)};
  } catch (const Access &access) {
    return {access, 0};
  }
}
