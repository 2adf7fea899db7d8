// The map, the queue, descriptors and addresses.
#include <fcntl.h>
#include <sys/mman.h>

#include "units.h"

// Random changes, beside an array that has the truth.
UNIT(map) {
  enum { KEYS = 500 };
  static u64 truth[KEYS + 1];
  struct gl_map map = {0};
  srandom(1);
  for (u64 change = 1; change <= 20000; change++) {
    const u64 key = 1 + random() % KEYS;
    truth[key] = random() % 3 ? change : 0;
    if (truth[key]) {
      gl_map_put(&map, key, change);
    } else {
      gl_map_remove(&map, key);
    }
  }
  size_t used = 0;
  for (u64 key = 1; key <= KEYS; key++) {
    EXPECT_EQUAL("a value", gl_map_get(&map, key), truth[key]);
    used += truth[key] != 0;
  }
  EXPECT_EQUAL("keys in use", map.used, used);
}

struct item {
  struct gl_link link;
  int digit;
  enum gl_visit outcome;
};

static enum gl_visit append_digit(struct gl_link *link, void *number) {
  const struct item *item = (const struct item *)link;
  *(int *)number = *(int *)number * 10 + item->digit;
  return item->outcome;
}

static int visited(struct gl_queue *queue) {
  int number = 0;
  gl_queue_sweep(queue, append_digit, &number);
  return number;
}

UNIT(queue) {
  struct item items[] = {
      {.digit = 1, .outcome = GL_KEEP},   {.digit = 2, .outcome = GL_REMOVE}, {.digit = 3, .outcome = GL_KEEP_THE_REST},
      {.digit = 4, .outcome = GL_REMOVE}, {.digit = 5, .outcome = GL_REMOVE},
  };
  struct gl_queue queue = {0};
  for (int i = 0; i < 4; i++) gl_queue_add(&queue, &items[i].link);
  EXPECT_EQUAL("the first sweep", visited(&queue), 123);
  EXPECT(!gl_queue_empty(&queue));

  gl_queue_add(&queue, &items[4].link);
  items[0].outcome = GL_REMOVE;
  items[2].outcome = GL_REMOVE;
  EXPECT_EQUAL("the second", visited(&queue), 1345);
  EXPECT(gl_queue_empty(&queue));
}

static bool is_open(int descriptor) { return fcntl(descriptor, F_GETFD) >= 0; }

UNIT(descriptors) {
  struct gl_file file = {0};
  EXPECT_EQUAL("no file", gl_file_descriptor(&file), -1);
  close(STDIN_FILENO);
  EXPECT(gl_file_adopt(&file, open("ours", O_RDWR | O_CREAT, 0600), "ours", O_RDWR));
  EXPECT(!is_open(STDIN_FILENO));

  // The program takes the number over.
  const int theirs = open("theirs", O_RDWR | O_CREAT, 0600);
  const int first = gl_file_descriptor(&file);
  dup2(theirs, first);
  const int second = gl_file_descriptor(&file);
  EXPECT(second != first && write(second, "x", 1) == 1);
  EXPECT_EQUAL("the size of the program's file", lseek(theirs, 0, SEEK_END), 0);

  // And again, and another file has our name too.
  dup2(theirs, second);
  rename("theirs", "ours");
  EXPECT_EQUAL("a file that is gone", gl_file_descriptor(&file), -1);
  gl_file_close(&file);
  EXPECT(is_open(first) && is_open(second));
}

UNIT(readable) {
  const uintptr_t page = (uintptr_t)mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(gl_word_is_readable(page));
  EXPECT(!gl_word_is_readable(page + 1));
  mprotect((void *)page, 1, PROT_NONE);
  EXPECT(!gl_word_is_readable(page));
  munmap((void *)page, 1);
  EXPECT(!gl_word_is_readable(page));
  EXPECT(!gl_word_is_readable(0));

  const intptr_t bytes = 1 << 20;
  const uintptr_t top_of_heap = (uintptr_t)sbrk(bytes) + bytes - sizeof(u64);
  EXPECT(gl_word_is_readable(top_of_heap));
  sbrk(-bytes);
  EXPECT(!gl_word_is_readable(top_of_heap));
}
