// Repeatable input for the workloads, and a digest of their output.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))

static uint32_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 33;
}

// Skewed bytes, runs, and copies from near and far.
static void fill_compressible(uint8_t *bytes, size_t size) {
  for (size_t at = 0; at < size;) {
    uint32_t kind = next_random() % 4, length = 1 + next_random() % (kind ? 12 : 90);
    size_t back = next_random() % (kind == 1 ? 4 : 40000);
    for (; length && at < size; length--, at++)
      bytes[at] = kind < 2 && back < at ? bytes[at - back - 1] : next_random() % (1 + next_random() % 256);
  }
}

static void show(const char *name, int setting, const uint8_t *bytes, size_t size) {
  uint32_t digest = 2166136261u;
  for (size_t at = 0; at < size; at++)
    digest = (digest ^ bytes[at]) * 16777619u;
  printf("%s %d: %zu bytes, %08x\n", name, setting, size, (unsigned)digest);
}
