// Prints the median nanoseconds of calls in host code, and of what a program would do without them.
#include <gpulog.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

using Clock = std::chrono::steady_clock;

constexpr int rounds = 21;
constexpr int calls_in_round = 10000;
constexpr int pause_microseconds = 20000;  // before each round, for the exporter to empty the ring

template <class Call>
static void print_median(const char *name, Call call) {
  double nanoseconds[rounds];
  for (double &each_call : nanoseconds) {
    usleep(pause_microseconds);
    const auto start = Clock::now();
    for (int i = 0; i < calls_in_round; i++) call(i);
    const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
    each_call = elapsed.count() / calls_in_round;
  }

  std::sort(nanoseconds, nanoseconds + rounds);
  printf("%s %.1f\n", name, nanoseconds[rounds / 2]);
}

// NVTX's own headers would need a toolkit. This is the part of them that hands out the slots of push and pop.
namespace nvtx {
constexpr int core_module = 1;
constexpr int push_slot = 9;
constexpr int pop_slot = 11;

int (*push)(const char *);
int (*pop)();

int get_table(int module, void ****table, unsigned *size) {
  static void *unused;
  static void **slots[pop_slot + 1];
  std::fill(std::begin(slots), std::end(slots), &unused);
  slots[push_slot] = reinterpret_cast<void **>(&push);
  slots[pop_slot] = reinterpret_cast<void **>(&pop);
  *table = slots;
  *size = std::size(slots);
  return module == core_module;
}

const void *get_export(unsigned) {
  static const struct {
    size_t size;
    decltype(&get_table) get;
  } callbacks = {sizeof callbacks, get_table};
  return &callbacks;
}
}  // namespace nvtx

extern "C" int InitializeInjectionNvtx2(const void *(*get_export)(unsigned));

static void time_ranges() {
  InitializeInjectionNvtx2(nvtx::get_export);
  print_median("range", [](int) {
    nvtx::push("model.layers.12.self_attn");
    nvtx::pop();
  });

  // As PyTorch's emit_nvtx() names them.
  std::vector<std::string> names;
  for (int i = 0; i < calls_in_round; i++) {
    names.push_back("aten::addmm, seq = " + std::to_string(i) + ", op_id = " + std::to_string(100000 + i));
  }
  print_median("operator-range", [&](int i) {
    nvtx::push(names[i].c_str());
    nvtx::pop();
  });
}

int main() {
  gpulog::Meter meter("m");
  print_median("meter", [&](int) { gpulog::Scope scope(meter); });
  print_median("two-clock-readings", [](int) {
    Clock::now();
    Clock::now();
  });

  time_ranges();

  FILE *null = fopen("/dev/null", "w");
  print_median("line", [](int i) { GPULOG_INFO(nullptr, "%g at %d", 0.1 * i, i); });
  print_median("fprintf", [&](int i) { fprintf(null, "%g at %d\n", 0.1 * i, i); });
}
