// C++ faces for meters and for reading a program's own log.
#ifndef GPULOG_HOST_HPP
#define GPULOG_HOST_HPP

#include <cstring>
#include <exception>
#include <stdexcept>

#include "host.h"

namespace gpulog {

class Error : public std::runtime_error {
 public:
  explicit Error(int status) : std::runtime_error(gpulog_error(status)), status(status) {}
  int status;
};

// Its methods throw Error.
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

// Calls f(const gpulog_record &) for each new record, and returns the number dropped so far.
template <class F>
gpulog_u64 read(F f) {
  struct Call {
    F &f;
    std::exception_ptr thrown;  // must not cross the library, which holds a lock
  } call{f, nullptr};
  gpulog_u64 dropped = 0;
  int status = gpulog_read(
      [](const gpulog_record *record, void *context) {
        auto &c = *static_cast<Call *>(context);
        try {
          c.f(*record);
        } catch (...) {
          if (!c.thrown) c.thrown = std::current_exception();
        }
      },
      &call, &dropped);
  if (call.thrown) std::rethrow_exception(call.thrown);
  if (status != GPULOG_OK) throw Error(status);
  return dropped;
}

}  // namespace gpulog
#endif
