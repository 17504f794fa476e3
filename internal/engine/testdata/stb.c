// Puts real libraries to work: Debian's libstb-dev.
#define STB_IMAGE_IMPLEMENTATION
#define STBI_NO_SIMD
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_SPRINTF_NOUNALIGNED // or else it copies words at any address, which is undefined
#define STB_SPRINTF_IMPLEMENTATION
#define STB_DS_IMPLEMENTATION
#define STB_PERLIN_IMPLEMENTATION
#define STB_RECT_PACK_IMPLEMENTATION
#define STB_DXT_IMPLEMENTATION
#include <stdio.h>
#include <string.h>
#include <stb/stb_ds.h>
#include <stb/stb_dxt.h>
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stb/stb_perlin.h>
#include <stb/stb_rect_pack.h>
#include <stb/stb_sprintf.h>

enum { W = 96, H = 64 };
static unsigned char pixels[H][W][4], *file;

static unsigned hash(const unsigned char *p, int n) {
  unsigned h = 0;
  while (n--) h = h * 31 + *p++;
  return h;
}

static void append(void *context, void *data, int n) { memcpy(arraddnptr(file, n), data, n); }

static void decode(const char *format) {
  int w, h, channels;
  unsigned char *image = stbi_load_from_memory(file, arrlen(file), &w, &h, &channels, 4);
  printf("%s: %d bytes, %dx%d, %08x\n", format, (int)arrlen(file), w, h, hash(image, w * h * 4));
  stbi_image_free(image);
  arrfree(file);
}

int main(void) {
  for (int y = 0; y < H; y++)
    for (int x = 0; x < W; x++)
      for (int c = 0; c < 4; c++) pixels[y][x][c] = 128 + 120 * stb_perlin_noise3(x / 16.f, y / 16.f, c / 3.f, 0, 0, 0);
  stbi_write_png_to_func(append, 0, W, H, 4, pixels, W * 4), decode("png");
  stbi_write_jpg_to_func(append, 0, W, H, 4, pixels, 80), decode("jpg");
  stbi_write_bmp_to_func(append, 0, W, H, 4, pixels), decode("bmp");
  stbi_write_tga_to_func(append, 0, W, H, 4, pixels), decode("tga");

  unsigned char block[16];
  stb_compress_dxt_block(block, pixels[3][0], 1, STB_DXT_HIGHQUAL);
  printf("dxt: %08x\n", hash(block, 16));

  static const char format[64] = "%d %.3f %e %#x %'lld %g";
  char text[128];
  stbsp_snprintf(text, sizeof text, format, -7, 2.71828, 1e100, 255, 1234567890123LL, 0.00025);
  puts(text);

  struct { int key; double value; } *map = 0;
  for (int i = 0; i < 2000; i++) hmput(map, i * 7919 % 1009, i / 2.0);
  for (int i = 0; i < 1009; i += 3) (void)hmdel(map, i);
  printf("map: %d %g\n", (int)hmlen(map), hmget(map, 500));
  hmfree(map);

  stbrp_context packer;
  stbrp_node nodes[64];
  stbrp_rect rects[40];
  for (int i = 0; i < 40; i++) rects[i].w = 3 + i % 11, rects[i].h = 2 + i / 3;
  stbrp_init_target(&packer, 64, 256, nodes, 64);
  int packed = stbrp_pack_rects(&packer, rects, 40);
  printf("pack: %d %d %d\n", packed, rects[17].x, rects[17].y);
  return 0;
}
