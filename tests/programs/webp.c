#include "data.h"
#include "src/webp/decode.h"
#include "src/webp/encode.h"

enum { WIDTH = 203, HEIGHT = 131 };
static uint8_t image[HEIGHT][WIDTH][4];

// libwebp picks its vector code through this. Without it, the code that the compiler vectorized runs.
extern void *VP8GetCPUInfo;

static void decode(const uint8_t *file, size_t size) {
  for (int mode = MODE_RGB; mode < MODE_YUV; mode++) {
    for (int variant = 0; variant < 4; variant++) {
      WebPDecoderConfig config;
      REQUIRE(WebPInitDecoderConfig(&config));
      config.output.colorspace = mode;
      config.options.no_fancy_upsampling = variant == 1;
      config.options.use_scaling = variant > 1;
      config.options.scaled_width = config.options.scaled_height = variant == 2 ? 77 : 290;
      REQUIRE(WebPDecode(file, size, &config) == VP8_STATUS_OK);
      show("mode", mode, config.output.u.RGBA.rgba, config.output.u.RGBA.size);
      WebPFreeDecBuffer(&config.output);
    }
  }
}

static void encode(int lossless, int method) {
  WebPConfig config;
  WebPPicture picture;
  WebPMemoryWriter file;
  REQUIRE(WebPConfigInit(&config) && WebPPictureInit(&picture));
  WebPMemoryWriterInit(&file);
  config.lossless = lossless, config.method = method, config.quality = 20 + 12 * method;
  config.filter_type = method != 3;
  picture.use_argb = config.use_sharp_yuv = lossless || method == 6;
  picture.width = WIDTH, picture.height = HEIGHT;
  picture.writer = WebPMemoryWrite, picture.custom_ptr = &file;
  REQUIRE(WebPPictureImportRGBA(&picture, image[0][0], WIDTH * 4) && WebPEncode(&config, &picture));
  show(lossless ? "lossless" : "lossy", method, file.mem, file.size);
  decode(file.mem, file.size);
  WebPMemoryWriterClear(&file);
  WebPPictureFree(&picture);
}

int main(void) {
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++)
      for (int channel = 0; channel < 4; channel++)
        image[y][x][channel] = x * y / (9 + 20 * channel) + (x / 24 + y / 16) % 2 * 140 + next_random() % (1 + y / 8);
  for (int pass = 0; pass < 2; pass++, VP8GetCPUInfo = NULL)
    for (int setting = 0; setting < 6; setting++)
      encode(setting % 2, setting / 2 * 3);
}
