// For PoCL 7, which may make a load again after a barrier instead of keeping its value.

// It repeats no call, and this one folds away once it knows the size of the work-group.
#define keep(loaded) __builtin_elementwise_max(loaded, (__typeof__((loaded) + 0))(get_local_size(0) >> 16))
