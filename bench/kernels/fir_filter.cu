__global__ void fir_filter(GLOBAL const float *signal, GLOBAL const float *taps, GLOBAL float *out, int tap_count, int n) {
    int i = GLOBAL_X;
    if (i >= n) return;
    float sum = 0.0f;
    for (int tap = 0; tap < tap_count; tap++) sum += taps[tap] * signal[i + tap];
    out[i] = sum;
}
