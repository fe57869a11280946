// A quarter turn of an image whose pixels are structs
//! arrays = { in = "height, width, 3", out = "width, height, 3" }
//! large = { height = 2160, width = 3840 }
//! quick = { height = 480, width = 640 }
typedef struct {
  float red, green, blue;
} Pixel;

void turned_pixels(int height, int width, const float *in, float *out) {
  const Pixel *from = (const Pixel *)in;
  Pixel *to = (Pixel *)out;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      to[x * height + height - 1 - y] = from[y * width + x];
}
