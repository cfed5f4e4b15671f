#include "data.h"
#include "zlib.h"

static uint8_t plain[300000], packed[400000], unpacked[sizeof plain];

int main(void) {
  fill_compressible(plain, sizeof plain);
  for (int level = 0; level <= 9; level++) {
    uLongf size = sizeof packed, full = sizeof unpacked;
    REQUIRE(compress2(packed, &size, plain, sizeof plain, level) == Z_OK);
    REQUIRE(uncompress(unpacked, &full, packed, size) == Z_OK && !memcmp(plain, unpacked, sizeof plain));
    show("level", level, packed, size);
    printf("crc %lx, adler %lx\n", crc32(0, packed + level, size - level), adler32(1, packed, size));
  }
}
