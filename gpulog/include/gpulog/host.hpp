// C++ wrappers of host.h: meters, and reading a program's own log.
#ifndef GPULOG_HOST_HPP
#define GPULOG_HOST_HPP

#include <cstring>
#include <exception>
#include <stdexcept>

#include "host.h"

namespace gpulog {

// A call that failed. Its status is a gpulog_status.
class Error : public std::runtime_error {
 public:
  explicit Error(int status) : std::runtime_error(gpulog_error(status)), status(status) {}
  int status;
};

// Owns a gpulog_meter. Each method is the gpulog_meter_ function of the same name, and throws Error if that fails.
class Meter {
 public:
  explicit Meter(const char *name, unsigned what = GPULOG_HOST_TIME) {
    check(gpulog_meter_create(&meter_, name, what));
  }
  Meter(const Meter &) = delete;
  Meter &operator=(const Meter &) = delete;
  ~Meter() { gpulog_meter_destroy(meter_); }

  void start(void *stream = nullptr) { check(gpulog_meter_start(meter_, stream)); }
  void stop() { check(gpulog_meter_stop(meter_)); }
  void parent(const char *traceparent) { check(gpulog_meter_parent(meter_, traceparent)); }
  void step(long long step) { check(gpulog_meter_step(meter_, step)); }
  void attribute(const char *key, const char *value) { check(gpulog_meter_attribute(meter_, key, value)); }
  void opencl(void *first, void *last, long long step = -1) { check(gpulog_meter_opencl(meter_, first, last, step)); }
  double read(unsigned what = GPULOG_HOST_TIME) {
    double value = 0;
    check(gpulog_meter_read(meter_, what, &value));
    return value;
  }

 private:
  friend class Scope;

  static void check(int status) {
    if (status != GPULOG_OK) throw Error(status);
  }

  gpulog_meter *meter_ = nullptr;
};

// Runs a meter until the end of the scope. If the stop fails, the meter's read says so.
class Scope {
 public:
  explicit Scope(Meter &meter, void *stream = nullptr) : meter_(meter) { meter.start(stream); }
  Scope(const Scope &) = delete;
  Scope &operator=(const Scope &) = delete;
  ~Scope() { gpulog_meter_stop(meter_.meter_); }

 private:
  Meter &meter_;
};

// Returns argument i of a record as the type that it was logged as.
template <class T>
T get(const gpulog_record &record, unsigned i) {
  if (i >= record.args || record.arg[i].bytes != sizeof(T)) throw Error(GPULOG_INVALID);
  T value;
  std::memcpy(static_cast<void *>(&value), record.arg[i].data, sizeof value);
  return value;
}

namespace detail {

// Lets gpulog_read() call a C++ function. An exception must not unwind through the library, so the first is kept.
template <class F>
struct ReadCallback {
  F &function;
  std::exception_ptr thrown;

  static void call(const gpulog_record *record, void *context) {
    auto &self = *static_cast<ReadCallback *>(context);
    try {
      self.function(*record);
    } catch (...) {
      if (!self.thrown) self.thrown = std::current_exception();
    }
  }
};

}  // namespace detail

// Calls function(const gpulog_record &) for each new record, and returns the number dropped so far.
template <class F>
gpulog_u64 read(F function) {
  detail::ReadCallback<F> callback{function, nullptr};
  gpulog_u64 dropped = 0;
  const int status = gpulog_read(callback.call, &callback, &dropped);
  if (callback.thrown) std::rethrow_exception(callback.thrown);
  if (status != GPULOG_OK) throw Error(status);
  return dropped;
}

}  // namespace gpulog
#endif
