// Reads lines of "bits:format", and prints each format with those bits as its argument.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  for (char line[256], *format; fgets(line, sizeof line, stdin); puts("")) {
    const unsigned long long bits = strtoull(line, &format, 16);
    double real;
    memcpy(&real, &bits, sizeof real);
    format[strcspn(format, "\n")] = 0;
    printf("%s|", ++format);
    if (strpbrk(format, "aAeEfFgG")) {
      printf(format, real);
    } else if (strchr(format, 's')) {
      printf(format, "text");
    } else {
      printf(format, bits);
    }
  }
  return 0;
}
