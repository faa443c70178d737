// Sorts each 3 x 3 neighbourhood by insertion.
__global__ void median_filter(GLOBAL const float *in, GLOBAL float *out, int width, int height) {
    int x = GLOBAL_X, y = GLOBAL_Y, count = 0;
    if (x >= width || y >= height) return;
    float sorted[9];
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            float value = in[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
            int at = count++;
            for (; at > 0 && sorted[at - 1] > value; at--) sorted[at] = sorted[at - 1];
            sorted[at] = value;
        }
    out[y * width + x] = sorted[4];
}
