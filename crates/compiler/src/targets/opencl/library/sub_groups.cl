// For drivers with sub-groups of 32, in blocks whose rows are whole warps.

#ifdef WITHOUT_SUB_GROUPS
#define WARP_ROUNDS 1
#else
#define WARP_ROUNDS 0
#endif

#ifdef WITHOUT_SUB_GROUPS
#define shuffle_lanes read_lane
#else
#define shuffle_lanes(scratch, round, value, lane) sub_group_shuffle(value, (lane) & 31)
#endif

#ifdef WITHOUT_SUB_GROUPS
#define ballot_lanes gather_flags
#else
#define ballot_lanes(scratch, round, condition) sub_group_ballot(condition).x
#endif
