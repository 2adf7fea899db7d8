// Shows what C's own printf does. For each line of "bits:format", with the bits in hex, it prints "format|result".
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Passes the bits as the type that the format's conversion takes.
static void print(const char *format, unsigned long long bits) {
  if (strpbrk(format, "aAeEfFgG")) {
    double real;
    memcpy(&real, &bits, sizeof real);
    printf(format, real);
  } else if (strchr(format, 's')) {
    printf(format, "text");
  } else {
    printf(format, bits);
  }
}

int main(void) {
  char line[256];
  while (fgets(line, sizeof line, stdin)) {
    line[strcspn(line, "\n")] = '\0';
    char *colon;
    const unsigned long long bits = strtoull(line, &colon, 16);
    const char *format = colon + 1;

    printf("%s|", format);
    print(format, bits);
    putchar('\n');
  }
  return 0;
}
