// Programs include this by name; what it declares is always there.
#include "cuda_runtime.h"
