// How many steps each number takes to reach 1.
__global__ void collatz(GLOBAL int *lengths, int n) {
    int i = GLOBAL_X;
    if (i >= n) return;
    int steps = 0;
    for (ulong value = i + 1; value != 1; steps++) value = value % 2 == 0 ? value / 2 : 3 * value + 1;
    lengths[i] = steps;
}
