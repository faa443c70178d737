// Warp operations and votes through local memory. Every thread of the block calls each of these, at the same place.

#define THREAD() ((uint)(get_local_id(0) + WIDTH * (get_local_id(1) + HEIGHT * get_local_id(2))))

#define THREADS() ((uint)(WIDTH * HEIGHT * DEPTH))

#define FIRST_LANE() (THREAD() & ~31U)

#define LANES() min(32U, THREADS() - FIRST_LANE())

// Each exchange has the next `round`, and uses the half that the last one did not. One barrier is then enough.
struct Scratch {
  uint word[2][SLOTS];
  ulong flags[2][SLOTS / 8];
  ulong wide[SLOTS];
  uint votes[2][3];
  uint total;
};

#define FLAGS() ((local uchar *)scratch->flags[round & 1])

// Numbers the blocks in the order in which they start, so that none waits for one that cannot run yet.
static uint take_ticket(local struct Scratch *scratch, global char *counter) {
  if (THREAD() == 0) {
    uint ticket = atomic_inc((volatile global uint *)counter);
    if (ticket == get_num_groups(0) * get_num_groups(1) * get_num_groups(2) - 1) *(volatile global uint *)counter = 0;
    scratch->total = ticket;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return keep(scratch->total);
}

static uint read_lane(local struct Scratch *scratch, uint round, uint value, uint lane) {
  scratch->word[round & 1][THREAD()] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  return keep(scratch->word[round & 1][FIRST_LANE() + (lane & 31)]);
}

// The product gathers one bit of each byte.
#define EIGHT_FLAGS(bit, eighth) \
  ((uint)((scratch->flags[round & 1][FIRST_LANE() / 8 + eighth] >> bit & 0x0101010101010101) * 0x0102040810204080 \
          >> 56) << 8 * eighth)

#define LANES_WITH(bit) \
  (keep(EIGHT_FLAGS(bit, 0) | EIGHT_FLAGS(bit, 1) | EIGHT_FLAGS(bit, 2) | EIGHT_FLAGS(bit, 3)) & ~0U >> (32 - LANES()))

static uint gather_flags(local struct Scratch *scratch, uint round, bool condition) {
  FLAGS()[THREAD()] = condition;
  barrier(CLK_LOCAL_MEM_FENCE);
  return LANES_WITH(0);
}

// What a shuffle or a ballot adds to the round.
#define WARP_ROUNDS 1

#define shuffle_lanes read_lane

#define ballot_lanes gather_flags

static uint match_lanes(local struct Scratch *scratch, uint round, bool is_here, ulong value) {
  scratch->wide[THREAD()] = value;
  uint present = gather_flags(scratch, round, is_here), lanes = 0;
  for (uint lane = 0; lane < 32; ++lane) lanes |= (uint)(keep(scratch->wide[FIRST_LANE() + lane]) == value) << lane;
  barrier(CLK_LOCAL_MEM_FENCE);
  return lanes & present;
}

static uint count_threads(local struct Scratch *scratch, uint round, bool condition) {
  FLAGS()[THREAD()] = condition;
  sync_block();
  if (THREAD() == 0) {
    uint count = 0;
    for (uint thread = 0; thread < THREADS(); ++thread) count += FLAGS()[thread];
    scratch->total = count;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return keep(scratch->total);
}

static void clear_votes(local struct Scratch *scratch) {
  if (THREAD() == 0) {
    for (uint vote = 0; vote < 3; ++vote) scratch->votes[0][vote] = scratch->votes[1][vote] = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// A vote is the number of its round, so old ones need no clearing.
static bool any_thread(local struct Scratch *scratch, uint round, bool condition) {
  if (condition) scratch->votes[round & 1][0] = round;
  barrier(CLK_LOCAL_MEM_FENCE);
  return keep(scratch->votes[round & 1][0]) == round;
}

// What a thread waits for at the end of a round.
enum Stop { AT_END, AT_BARRIER, AT_TURN, AT_SHUFFLE, AT_BALLOT, AT_MATCH };

// Gives the thread's result, with bit 32 set if it may go on and bit 33 if another round is needed.
// A barrier counts the threads whose value is 1. Lanes that can never be joined by the rest of their mask go on alone.
static ulong end_round(local struct Scratch *scratch, uint round, enum Stop stop, uint mask, ulong value, uint source,
                       bool counts) {
  local uint *votes = scratch->votes[round & 1], *masks = scratch->word[round & 1];
  bool is_in_warp = stop >= AT_SHUFFLE;
  enum { IS_RUNNING, IS_IN_WHOLE_WARP, IS_IN_WARP, HAS_VOTED };
  FLAGS()[THREAD()] = (stop != AT_END) << IS_RUNNING | (is_in_warp && mask == ~0U) << IS_IN_WHOLE_WARP |
                      is_in_warp << IS_IN_WARP | (value == 1) << HAS_VOTED;
  masks[THREAD()] = mask;
  scratch->wide[THREAD()] = value;
  if (stop != AT_END) votes[stop == AT_BARRIER] = round;
  sync_block();
  bool is_busy = keep(votes[0]) == round, goes_on = stop == AT_TURN || (stop == AT_BARRIER && !is_busy);
  uint result = 0;
  if (is_in_warp) {
    uint present = mask == ~0U ? LANES_WITH(IS_IN_WHOLE_WARP) : LANES_WITH(IS_IN_WARP) & mask;
    if (mask != ~0U) {
      for (uint lane = 0; lane < 32; ++lane) present &= ~((uint)(masks[FIRST_LANE() + lane] != mask) << lane);
    }
    goes_on = present == (LANES_WITH(IS_RUNNING) & mask);
    if (stop == AT_SHUFFLE) {
      result = keep(scratch->wide[FIRST_LANE() + (source & 31)]);
    } else if (stop == AT_BALLOT) {
      result = LANES_WITH(HAS_VOTED) & present;
    } else {
      for (uint lane = 0; lane < 32; ++lane) result |= (uint)(scratch->wide[FIRST_LANE() + lane] == value) << lane;
      result &= present;
    }
  } else if (counts && stop == AT_BARRIER && goes_on) {
    for (uint other = 0; other < THREADS(); ++other) result += FLAGS()[other] >> HAS_VOTED;
  }
  if (goes_on) votes[2] = round;
  barrier(CLK_LOCAL_MEM_FENCE);
  goes_on |= is_in_warp && keep(votes[2]) != round;
  return result | (ulong)goes_on << 32 | (ulong)(is_busy || keep(votes[1]) == round) << 33;
}
