// For drivers on which all memory lies in one buffer.

#define GLOBAL_AT(address) (pool + (long)((address) - pool_base))

#define GLOBAL_ADDRESS(pointer) (pool_base + ((pointer) - pool))
