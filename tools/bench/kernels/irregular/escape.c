// How soon each point escapes from the Mandelbrot set
//! arrays.steps = "height, width"
//! large = { height = 720, width = 1280, most = 256 }
//! quick = { height = 180, width = 320, most = 128 }
void escape(int height, int width, int most, int *steps) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      float a = 3.0f * x / width - 2, b = 2.0f * y / height - 1, re = 0, im = 0;
      int step;
      for (step = 0; step < most; step++) {
        if (re * re + im * im > 4)
          break;
        float next = re * re - im * im + a;
        im = 2 * re * im + b, re = next;
      }
      steps[y * width + x] = step;
    }
}
