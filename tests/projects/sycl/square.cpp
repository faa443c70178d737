#include "squares.h"

int square(int value) { return value * value; }
