// One row of the table: the best value for each capacity, with one more item to choose from.
__global__ void knapsack(GLOBAL const int *before, GLOBAL int *after, int weight, int value, int capacities) {
    int room = GLOBAL_X;
    if (room >= capacities) return;
    after[room] = room >= weight ? max(before[room], before[room - weight] + value) : before[room];
}
