// Overlapping windows over square planes, with the place of each maximum kept for the backward pass.
__global__ void max_pool(GLOBAL const float *in, GLOBAL float *out, GLOBAL int *places, int side, int pooled, int window,
                         int stride, int outputs) {
    for (int i = GLOBAL_X; i < outputs; i += GRID_THREADS) {
        int left = i % pooled * stride, top = i / pooled % pooled * stride, place = -1;
        GLOBAL const float *plane = in + i / pooled / pooled * side * side;
        float largest = -3.0e38f;
        for (int y = top; y < min(top + window, side); y++)
            for (int x = left; x < min(left + window, side); x++)
                if (plane[y * side + x] > largest) largest = plane[y * side + x], place = y * side + x;
        out[i] = largest;
        places[i] = place;
    }
}
