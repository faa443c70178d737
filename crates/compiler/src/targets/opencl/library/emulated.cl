// Warp operations and votes through local memory. Every thread of the block calls each of these, at the same place.

#define THREAD() ((uint)(get_local_id(0) + WIDTH * (get_local_id(1) + HEIGHT * get_local_id(2))))

#define THREADS() ((uint)(WIDTH * HEIGHT * DEPTH))

#define FIRST_LANE() (THREAD() & ~31U)

#define LANES() min(32U, THREADS() - FIRST_LANE())

struct Scratch {
  ulong wide[SLOTS];
  uint word[SLOTS];
  uint of_warp[SLOTS / 32];
  uint votes[2][3];
  uchar flag[SLOTS];
};

// Numbers the blocks in the order in which they start, so that none waits for one that cannot run yet.
static uint take_ticket(local struct Scratch *scratch, global char *counter) {
  if (THREAD() == 0) {
    uint ticket = atomic_inc((volatile global uint *)counter);
    if (ticket == get_num_groups(0) * get_num_groups(1) * get_num_groups(2) - 1) *(volatile global uint *)counter = 0;
    scratch->of_warp[0] = ticket;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  uint ticket = scratch->of_warp[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return ticket;
}

static uint shuffle_lanes(local struct Scratch *scratch, uint value, uint lane) {
  scratch->word[THREAD()] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint result = scratch->word[FIRST_LANE() + (lane & 31)];
  barrier(CLK_LOCAL_MEM_FENCE);
  return result;
}

static uint ballot_lanes(local struct Scratch *scratch, bool condition) {
  scratch->flag[THREAD()] = condition;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (THREAD() == FIRST_LANE()) {
    uint lanes = 0;
    for (uint lane = 0; lane < LANES(); ++lane) lanes |= (uint)scratch->flag[FIRST_LANE() + lane] << lane;
    scratch->of_warp[THREAD() / 32] = lanes;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return scratch->of_warp[THREAD() / 32];
}

static uint match_lanes(local struct Scratch *scratch, bool is_here, ulong value) {
  scratch->flag[THREAD()] = is_here;
  scratch->wide[THREAD()] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint lanes = 0;
  for (uint lane = 0; lane < LANES(); ++lane) {
    lanes |= (uint)(scratch->flag[FIRST_LANE() + lane] & (scratch->wide[FIRST_LANE() + lane] == value)) << lane;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return lanes;
}

static uint count_threads(local struct Scratch *scratch, bool condition) {
  scratch->flag[THREAD()] = condition;
  sync_block();
  if (THREAD() == 0) {
    uint count = 0;
    for (uint thread = 0; thread < THREADS(); ++thread) count += scratch->flag[thread];
    scratch->of_warp[0] = count;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return scratch->of_warp[0];
}

static void clear_votes(local struct Scratch *scratch) {
  if (THREAD() == 0) {
    for (uint vote = 0; vote < 3; ++vote) scratch->votes[0][vote] = scratch->votes[1][vote] = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Each vote has the next `round`, which tells it from those before, so one barrier is enough.
static bool any_thread(local struct Scratch *scratch, uint round, bool condition) {
  if (condition) scratch->votes[round & 1][0] = round;
  barrier(CLK_LOCAL_MEM_FENCE);
  return scratch->votes[round & 1][0] == round;
}

// What a thread waits for at the end of a round.
enum Stop { AT_END, AT_BARRIER, AT_TURN, AT_SHUFFLE, AT_BALLOT, AT_MATCH };

// Gives the thread's result, with bit 32 set if it may go on and bit 33 if another round is needed.
// A barrier counts the threads whose value is 1. Lanes that can never be joined by the rest of their mask go on alone.
static ulong end_round(local struct Scratch *scratch, uint round, enum Stop stop, uint mask, ulong value, uint source,
                       bool counts) {
  local uint *votes = scratch->votes[round & 1];
  scratch->flag[THREAD()] = stop;
  scratch->word[THREAD()] = mask;
  scratch->wide[THREAD()] = value;
  if (stop != AT_END) votes[stop == AT_BARRIER] = round;
  sync_block();
  bool is_busy = votes[0] == round, goes_on = stop >= AT_TURN || (stop == AT_BARRIER && !is_busy);
  uint result = 0;
  if (stop >= AT_SHUFFLE) {
    for (uint lane = 0; lane < LANES(); ++lane) {
      uint other = FIRST_LANE() + lane;
      bool is_here = scratch->flag[other] >= AT_SHUFFLE && scratch->word[other] == mask;
      if (!(mask >> lane & 1) || scratch->flag[other] == AT_END) continue;
      goes_on &= is_here;
      result |= (uint)(is_here && scratch->wide[other] == (stop == AT_MATCH ? value : 1)) << lane;
    }
    if (stop == AT_SHUFFLE) result = scratch->wide[FIRST_LANE() + (source & 31)];
  } else if (counts && stop == AT_BARRIER && goes_on) {
    for (uint other = 0; other < THREADS(); ++other) {
      result += scratch->flag[other] == AT_BARRIER && scratch->wide[other] == 1;
    }
  }
  if (goes_on) votes[2] = round;
  barrier(CLK_LOCAL_MEM_FENCE);
  goes_on |= stop >= AT_SHUFFLE && votes[2] != round;
  return result | (ulong)goes_on << 32 | (ulong)(is_busy || votes[1] == round) << 33;
}
