// Stands between a program and the library, as the driver does.
#include <stdint.h>

uint32_t driver_launch(uint32_t (*callback)(void)) {
  volatile uint32_t stack = callback();
  return stack;
}
