// The script: words of the form NAME=VALUE, which README.md lists.
#include "machine.h"

enum { BLOCK = -1, LONGEST_SCRIPT = 4096 };

static struct setting {
  char name[64];
  int64_t value;
  int64_t spared_calls;  // how many calls of a function succeed before the value applies
  int64_t calls;
} settings[64];
static size_t setting_count;

static struct setting *find(const char *name) {
  for (size_t i = 0; i < setting_count; i++) {
    if (strcmp(settings[i].name, name) == 0) return &settings[i];
  }
  return NULL;
}

void fake_set(const char *name, int64_t value) {
  struct setting *setting = find(name);
  if (!setting) {
    if (setting_count == COUNT(settings)) fake_crash("the script is too long");
    setting = &settings[setting_count++];
  }
  *setting = (struct setting){.value = value};
  snprintf(setting->name, sizeof setting->name, "%s", name);
}

static void apply_word(char *word) {
  char *value = strchr(word, '=');
  if (!value) fake_crash("a word of the script has no '='");
  *value++ = 0;

  const bool blocks = strncmp(value, "block", strlen("block")) == 0;
  fake_set(word, blocks ? BLOCK : strtoll(value, NULL, 10));

  const char *spared = strchr(value, '@');
  if (spared) find(word)->spared_calls = strtoll(spared + 1, NULL, 10);
}

static void apply(const char *words) {
  char copy[LONGEST_SCRIPT];
  snprintf(copy, sizeof copy, "%s", words);
  char *rest;
  for (char *word = strtok_r(copy, " \n", &rest); word; word = strtok_r(NULL, " \n", &rest)) apply_word(word);
}

void fake_script(const char *words) {
  LOCK_UNTIL_RETURN();
  apply(words);
}

__attribute__((constructor)) static void loaded(void) {
  const char *words = getenv("FAKE_SCRIPT");
  if (words) fake_script(words);
}

// Applies the file whenever its text has changed.
void fake_reread_script_file(void) {
  static char applied[LONGEST_SCRIPT];
  const char *path = getenv("FAKE_SCRIPT_FILE");
  FILE *file = path ? fopen(path, "re") : NULL;
  if (!file) return;

  char words[LONGEST_SCRIPT];
  const size_t length = fread(words, 1, sizeof words - 1, file);
  words[length] = 0;
  fclose(file);

  if (strcmp(words, applied) == 0) return;
  memcpy(applied, words, length + 1);
  apply(words);
}

int64_t fake_setting(const char *name, int64_t fallback) {
  const struct setting *setting = find(name);
  return setting ? setting->value : fallback;
}

int fake_scripted(const char *function) {
  struct setting *setting = find(function);
  if (!setting) return 0;
  setting->calls++;
  if (setting->calls <= setting->spared_calls) return 0;
  while (setting->value == BLOCK) fake_sleep(MILLISECOND);
  return (int)setting->value;
}

int64_t fake_calls(const char *function) {
  LOCK_UNTIL_RETURN();
  const struct setting *setting = find(function);
  return setting ? setting->calls : 0;
}
