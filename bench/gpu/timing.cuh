// How the benchmarks take their times.
#pragma once
#include <algorithm>
#include <vector>

#include "../../test/gpu/programs/common.cuh"

// Takes one measurement.
using Measure = std::function<double()>;

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

inline double percent_more(double value, double baseline) { return 100 * (value / baseline - 1); }

inline cudaEvent_t new_event() {
  cudaEvent_t event;
  CHECK(cudaEventCreate(&event));
  return event;
}

// Returns the microseconds that some launches take on the default stream, by the device's clock.
inline double device_microseconds(const std::function<void()> &launches) {
  static const cudaEvent_t start = new_event();
  static const cudaEvent_t stop = new_event();
  spin<<<1, 1>>>(50 * MICROSECOND);  // so that the launches are queued before the clock starts
  CHECK(cudaEventRecord(start));
  launches();
  CHECK(cudaEventRecord(stop));
  CHECK(cudaEventSynchronize(stop));

  float milliseconds;
  CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
  return milliseconds * 1e3;
}

// Returns the seconds from before some launches until the host has seen them finish.
inline double wall_seconds(const std::function<void()> &launches) {
  const double start = seconds();
  launches();
  CHECK(cudaDeviceSynchronize());
  return seconds() - start;
}

// Takes the measures in turn, round after round, and returns the median of each. An extra first round warms up.
inline std::vector<double> interleaved(int rounds, const std::vector<Measure> &measures) {
  for (const Measure &measure : measures) measure();

  std::vector<std::vector<double>> results(measures.size());
  for (int round = 0; round < rounds; round++) {
    for (size_t i = 0; i < measures.size(); i++) results[i].push_back(measures[i]());
  }

  std::vector<double> medians;
  for (const auto &values : results) medians.push_back(median(values));
  return medians;
}

inline double median_of(int rounds, const Measure &measure) { return interleaved(rounds, {measure})[0]; }
