// Rotary position embedding: one block to a token's head, one thread to a pair of channels.
__global__ void rotary(GLOBAL const float *in, GLOBAL const float *cosines, GLOBAL const float *sines, GLOBAL float *out,
                       int heads, int length) {
    int pair = threadIdx.x, pairs = blockDim.x, position = blockIdx.x / heads % length;
    int first = blockIdx.x * 2 * pairs + pair;
    float c = cosines[position * pairs + pair], s = sines[position * pairs + pair];
    out[first] = in[first] * c - in[first + pairs] * s;
    out[first + pairs] = in[first] * s + in[first + pairs] * c;
}
