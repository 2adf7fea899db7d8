// Searches every order in which a few writers, the reader and the clock can take their steps. The writers run the real
// reserve() of reserve.cuh. Memory is sequentially consistent here, so this checks the protocol, and not the GPU's
// ordering of accesses.
//
// The argument names a scenario. It prints the fewest and the most records that any order drops, or what went wrong.
#include <algorithm>
#include <cstdio>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <unordered_set>

#include "reserve_shims.hpp"

using gpulog::detail::FULL_FOR_NS;
using gpulog::detail::NO_SPACE;

constexpr unsigned RING_WORDS = 8;
constexpr unsigned KEPT_FOR_ERRORS = RING_WORDS / 8;
constexpr unsigned MOST_WRITERS = 3;
constexpr unsigned MOST_STEPS = 200;  // in one call; more means that it never ends
constexpr u64 START_NS = 1000000;
constexpr u64 JUMP_NS = 2 * FULL_FOR_NS;  // by which the clock moves; it is also longer than the wait
constexpr unsigned WAIT_TICKS = 4;

enum class Reader { ANY_TIME, AT_ONCE, NEVER };
enum class Clock { STOPPED, JUMPS_ONCE, JUMPS_WHEN_ALL_SLEEP };

struct Scenario {
  std::vector<std::vector<Request>> writers;  // the calls that each makes, in order
  Reader reader = Reader::ANY_TIME;
  bool waits = false;  // as with GPULOG_WHEN_FULL=wait
  Clock clock = Clock::STOPPED;
  u64 start = 0;  // the first position
};

static void require(bool condition, const char *otherwise) {
  if (!condition) throw std::logic_error(otherwise);
}

// A point in a call of reserve(). The points form a tree, so that the real code runs only once for each.
struct Point {
  Request request;
  std::vector<u64> results;  // of the call's accesses so far
  Step step;
  std::map<u64, Point> after;  // by the result of the step

  explicit Point(Request request, std::vector<u64> results = {})
      : request(request), results(results), step(next_step(request, results)) {}

  Point *advance(u64 result) {
    if (!after.count(result)) {
      require(results.size() < MOST_STEPS, "a call never ends");
      std::vector<u64> longer = results;
      longer.push_back(result);
      after.emplace(result, Point(request, longer));
    }
    return &after.at(result);
  }
};

// All that differs between two moments of a run. It has no padding, so it is compared and hashed as bytes.
struct World {
  u64 words[WORDS];
  Point *points[MOST_WRITERS];  // null for a writer that has finished
  unsigned calls_made[MOST_WRITERS];
  // What reserve() has returned. Bit i stands for position start + i.
  unsigned written;
  unsigned frame_ends;
  unsigned ordinary_words;  // written for records that are not errors
  unsigned refused;
  unsigned clock_jumps;

  std::string_view bytes() const { return {(const char *)this, sizeof *this}; }
  bool operator==(const World &other) const { return bytes() == other.bytes(); }
};
static_assert(std::has_unique_object_representations_v<World>);

struct HashWorld {
  size_t operator()(const World &world) const { return std::hash<std::string_view>()(world.bytes()); }
};

// Performs an access, and returns what the writer sees of it.
static u64 perform(const Access &access, World &world) {
  const u64 mask = access.low_half ? 0xffffffff : ~0ULL;
  u64 &word = world.words[access.word];
  const u64 old = word & mask;
  u64 value = old;
  if (access.operation == Operation::ADD) value = old + access.operand;
  if (access.operation == Operation::MAX) value = std::max(old, access.operand);
  if (access.operation == Operation::EXCHANGE) value = access.operand;
  if (access.operation == Operation::COMPARE_AND_SWAP && old == access.expected) value = access.operand;
  word = (word & ~mask) | (value & mask);
  return access.has_result ? old : 0;
}

class Search {
 public:
  explicit Search(const Scenario &scenario) : scenario_(scenario) {
    state.control = &control;
    state.ring_words = RING_WORDS;
    state.wait_ticks = scenario.waits ? WAIT_TICKS : 0;
    for (const auto &requests : scenario.writers) first_points_.emplace_back(requests.begin(), requests.end());
  }

  void run() {
    visit(first_world());
    while (!pending_.empty()) {
      const World world = pending_.back();
      pending_.pop_back();
      expand(world);
    }
    printf("%u to %u dropped, in %zu states\n", fewest_dropped_, most_dropped_, seen_.size());
  }

 private:
  World first_world() {
    World world{};
    world.words[CLAIMED] = (unsigned)scenario_.start;
    world.words[HEAD] = scenario_.start;
    world.words[TAIL] = scenario_.start;
    world.words[LIMIT] = scenario_.start + RING_WORDS;
    world.words[CLOCK] = START_NS;
    for (unsigned writer = 0; writer < first_points_.size(); writer++) begin_call(world, writer);
    return world;
  }

  void visit(const World &world) {
    if (seen_.insert(world).second) pending_.push_back(world);
  }

  // Visits each world that one step leads to.
  void expand(const World &world) {
    std::vector<unsigned> awake;
    std::vector<unsigned> asleep;
    for (unsigned writer = 0; writer < MOST_WRITERS; writer++) {
      const Point *point = world.points[writer];
      if (!point) continue;
      if (point->step.access->operation == Operation::SLEEP) {
        asleep.push_back(writer);
      } else {
        awake.push_back(writer);
      }
    }
    if (awake.empty() && asleep.empty()) return check_end(world);

    const bool has_unread_frame = world.written >> offset(world.words[TAIL]) & 1;
    const bool can_read = has_unread_frame && scenario_.reader != Reader::NEVER;
    if (can_read) visit(after_reader(world));
    if (can_read && scenario_.reader == Reader::AT_ONCE) return;

    for (const unsigned writer : awake) visit(after_writer(world, writer));
    if (scenario_.clock == Clock::JUMPS_ONCE && !world.clock_jumps) visit(after_clock(world));

    // A sleep lasts until nothing else can happen. Otherwise a writer could wake and sleep again for ever.
    if (!awake.empty() || can_read) return;
    const World later = scenario_.clock == Clock::JUMPS_WHEN_ALL_SLEEP ? after_clock(world) : world;
    for (const unsigned writer : asleep) visit(after_writer(later, writer));
  }

  World after_writer(World world, unsigned writer) {
    Point *&point = world.points[writer];
    const u64 result = perform(*point->step.access, world);
    point = point->advance(result);
    if (!point->step.access) {
      end_call(world, point->request, point->step.position);
      begin_call(world, writer);
    }
    return world;
  }

  // The reader frees one frame.
  World after_reader(World world) {
    do {
      world.words[TAIL]++;
    } while (!(world.frame_ends >> offset(world.words[TAIL]) & 1));
    return world;
  }

  static World after_clock(World world) {
    world.words[CLOCK] += JUMP_NS;
    world.clock_jumps++;
    return world;
  }

  void begin_call(World &world, unsigned writer) {
    auto &calls = first_points_[writer];
    unsigned &made = world.calls_made[writer];
    if (made == calls.size()) {
      world.points[writer] = nullptr;
      return;
    }
    world.points[writer] = &calls[made];
    made++;
  }

  // The frame is written at once. A later write would only hold up the reader, which is free to wait anyway.
  void end_call(World &world, Request request, u64 position) {
    if (position == NO_SPACE) {
      world.refused++;
      return;
    }
    const u64 tail = world.words[TAIL];
    const bool is_free = position >= tail && position + request.span <= tail + RING_WORDS;
    require(is_free, "a frame overwrites one that has not been read");

    const unsigned frame = ((1U << request.span) - 1) << offset(position);
    require(!(world.written & frame), "two frames overlap");
    world.written |= frame;
    world.frame_ends |= 1U << offset(position + request.span);

    if (!request.is_error) world.ordinary_words += request.span;
    require(world.ordinary_words + KEPT_FOR_ERRORS <= offset(tail) + RING_WORDS, "the errors' share was used up");
  }

  void check_end(const World &world) {
    const u64 head = world.words[HEAD];
    require((unsigned)world.words[CLAIMED] == (unsigned)head, "credit was lost, or given back twice");
    require(world.written == (1U << offset(head)) - 1, "a position was taken but never written");
    require(world.words[DROPPED] == world.refused, "a drop was not counted");
    require(world.words[PUBLISHED] == world.refused, "the host was not shown the last count of drops");
    fewest_dropped_ = std::min(fewest_dropped_, world.refused);
    most_dropped_ = std::max(most_dropped_, world.refused);
  }

  unsigned offset(u64 position) const { return position - scenario_.start; }

  const Scenario &scenario_;
  std::deque<std::deque<Point>> first_points_;  // by writer and call
  std::unordered_set<World, HashWorld> seen_;
  std::vector<World> pending_;
  unsigned fewest_dropped_ = ~0U;
  unsigned most_dropped_ = 0;
};

static Request ordinary(unsigned span) { return {span, false}; }
static Request error(unsigned span) { return {span, true}; }

static std::map<std::string, Scenario> scenarios() {
  std::map<std::string, Scenario> all;
  all["three-writers"].writers = {{ordinary(4)}, {ordinary(6)}, {error(2)}};
  all["three-errors"].writers = {{error(4)}, {error(6)}, {error(4)}};
  all["two-laps"].writers = {{ordinary(4), ordinary(6)}, {error(2), ordinary(4), error(2)}};

  all["room-for-all"].writers = {{ordinary(2)}, {ordinary(3)}, {error(2)}};
  all["room-for-all"].reader = Reader::NEVER;

  all["errors-share"].writers = {{ordinary(7), ordinary(1), error(1)}};
  all["errors-share"].reader = Reader::NEVER;

  all["full-then-freed"].writers = {{ordinary(7), ordinary(7), ordinary(7)}, {error(4)}};
  all["full-then-freed"].clock = Clock::JUMPS_ONCE;

  // The first call can never fit, and marks the ring as full. Errors and waiting writers must look for themselves.
  all["errors-after-full"].writers = {{ordinary(RING_WORDS), error(6), error(6)}};
  all["errors-after-full"].reader = Reader::AT_ONCE;

  all["waiting-after-full"].writers = {{ordinary(RING_WORDS), ordinary(6), ordinary(6)}};
  all["waiting-after-full"].waits = true;

  all["cursors-wrap"].writers = {{ordinary(4), ordinary(4)}, {error(6), error(2)}};
  all["cursors-wrap"].start = (1ULL << 32) - RING_WORDS - 2;

  all["waiting"].writers = {{ordinary(4), ordinary(4)}, {ordinary(6), error(2)}};
  all["waiting"].waits = true;

  all["waiting-with-no-reader"].writers = {{ordinary(6), ordinary(6)}, {error(6)}};
  all["waiting-with-no-reader"].waits = true;
  all["waiting-with-no-reader"].reader = Reader::NEVER;
  all["waiting-with-no-reader"].clock = Clock::JUMPS_WHEN_ALL_SLEEP;
  return all;
}

int main(int, char **argv) {
  try {
    Search(scenarios().at(argv[1])).run();
  } catch (const std::logic_error &failure) {
    puts(failure.what());
    return 1;
  }
}
