// A library whose builds differ only in NAME, so that one has its code just where another had.
__attribute__((noipa)) static void NAME(void (*launch)(const char *)) {
  launch("plugin");
  __asm__ volatile("");
}

void enter(void (*launch)(const char *)) {
  NAME(launch);
  __asm__ volatile("");
}
