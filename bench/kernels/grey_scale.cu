// From packed red, green and blue bytes.
__global__ void grey_scale(GLOBAL const uchar *colour, GLOBAL uchar *grey, int width, int height) {
    int x = GLOBAL_X, y = GLOBAL_Y;
    if (x >= width || y >= height) return;
    int pixel = y * width + x;
    grey[pixel] = (77 * colour[3 * pixel] + 150 * colour[3 * pixel + 1] + 29 * colour[3 * pixel + 2]) >> 8;
}
