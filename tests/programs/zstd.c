#include "data.h"
#include "zstd.h"

static uint8_t plain[300000], packed[400000], unpacked[sizeof plain];

int main(void) {
  fill_compressible(plain, sizeof plain);
  for (int level = -3; level <= 19; level++) {
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, level % 4 == 0);
    size_t size = ZSTD_compress2(context, packed, sizeof packed, plain, sizeof plain);
    REQUIRE(!ZSTD_isError(size) && ZSTD_decompress(unpacked, sizeof unpacked, packed, size) == sizeof plain);
    REQUIRE(!memcmp(plain, unpacked, sizeof plain));
    show("level", level, packed, size);
    ZSTD_freeCCtx(context);
  }
}
