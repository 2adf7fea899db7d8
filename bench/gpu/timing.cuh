#pragma once
#include <algorithm>
#include <vector>

#include "../../test/gpu/programs/common.cuh"

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

// Returns the microseconds that some launches take on the default stream.
inline double on_device(const std::function<void()> &launches) {
  static cudaEvent_t start, stop;
  if (!start) cudaEventCreate(&start), cudaEventCreate(&stop);
  spin<<<1, 1>>>(50000);  // so that the launches are queued before the clock starts
  CHECK(cudaEventRecord(start));
  launches();
  CHECK(cudaEventRecord(stop));
  CHECK(cudaEventSynchronize(stop));
  float ms;
  CHECK(cudaEventElapsedTime(&ms, start, stop));
  return ms * 1e3;
}

// Takes the variants in turn, round after round, and returns the median of each.
inline std::vector<double> interleaved(int rounds, const std::vector<std::function<double()>> &variants) {
  std::vector<std::vector<double>> samples(variants.size());
  for (int round = -1; round < rounds; round++) {
    for (size_t i = 0; i < variants.size(); i++) {
      const double value = variants[i]();
      if (round >= 0) samples[i].push_back(value);
    }
  }
  std::vector<double> medians;
  for (const auto &s : samples) medians.push_back(median(s));
  return medians;
}
