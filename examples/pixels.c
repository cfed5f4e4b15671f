// Two loops of the kind that image codecs are full of. C does their arithmetic in 32 bits, and 16 would do.

typedef unsigned char Pixel;

static Pixel clamp(int value) { return (value & ~255) == 0 ? value : value < 0 ? 0 : 255; }

void predict(Pixel *restrict out, const Pixel *left, const Pixel *top, const Pixel *corner) {
  for (int i = 0; i < 16; i++)
    out[i] = clamp(left[i] + top[i] - corner[i]);
}

void sharpen(Pixel *restrict out, const Pixel *image, const Pixel *blurred) {
  for (int i = 0; i < 16; i++)
    out[i] = clamp((3 * image[i] - blurred[i] + 1) >> 1);
}
