// Has the symbols of a Python that the library must not read, as its macros choose, and launches.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

void stacks_start(void);
uint32_t stacks_here(void);

void PyGILState_GetThisThreadState(void) { abort(); }
const char *Py_GetVersion(void) { return TEXT; }
#ifdef NUMBER
const unsigned long Py_Version = NUMBER;
#endif
#ifdef FUNCTION
void FUNCTION(void) {}
#endif

int main(void) {
  stacks_start();
  printf("{\"Label\": \"launch\", \"ID\": %u}\n", stacks_here());
  return 0;
}
