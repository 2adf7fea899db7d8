// Times the walker under DEPTH distinct native functions.
extern "C" void start_stacks();
extern "C" void time_new_frames();
extern "C" void time_new_stack();
extern "C" void time_known_stack(bool python);

template <int depth>
__attribute__((noipa)) void call(void (*action)()) {
  if constexpr (depth > 0) {
    call<depth - 1>(action);
  } else {
    action();
  }
  asm volatile("");  // so that it is no tail call
}

int main() {
  start_stacks();
  call<DEPTH>(time_new_frames);
  call<DEPTH>(time_new_stack);
  call<DEPTH>([] { time_known_stack(false); });
}
