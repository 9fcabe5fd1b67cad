/* The staging memory. A lane is a ring of pinned slots that one copy has to itself, so a copy whose stream
 * stalls holds up no other. */
#ifndef CUSHIM_SRC_COPIER_LANES_H
#define CUSHIM_SRC_COPIER_LANES_H

#include "transfer.h"
#include "tuning.h"

#include <stdalign.h>

enum { LANE_LIMIT = 16, APART = 128 /* bytes between words that different threads write */ };

typedef struct {
    alignas(APART) atomic_size_t pieces_left; /* of its chunk, for the processors to copy */
    CUevent moved;                            /* follows its chunk's trip over the link */
} lane_slot;

typedef struct {
    /* Pieces are numbered through the lane's whole life, so a worker that comes late finds none to claim,
     * and never looks at a job that has ended. */
    alignas(APART) _Atomic uint64_t claimed;
    _Atomic uint64_t offered;
    alignas(APART) const struct job *job;
    atomic_bool taken;
    char *memory;
    size_t unused_offset; /* in each slot, where the last copy ended */
    CUevent tail;         /* if not null, the last upload may still be reading the slots until this event */
    lane_slot slots[LANE_SLOTS];
} lane;

typedef struct {
    size_t slot_bytes;
    size_t slot_count;
    size_t limit;
    atomic_size_t count;
    atomic_bool growing; /* stays set once pinning has failed */
    atomic_size_t missed_bytes;
    lane lanes[LANE_LIMIT];
} lane_set;

static inline size_t lane_bytes(const lane_set *set) {
    return set->slot_bytes * set->slot_count;
}

/* Pins the first lane, or returns false. `set` is zeroed. */
bool cushim_lanes_open(lane_set *set, size_t staging_bytes, size_t chunk_bytes);

/* A lane for a copy of this size, or null if the driver had better make it. Clear `taken` to give it back. */
lane *cushim_lanes_take(lane_set *set, size_t bytes);

/* Gives everything back to the driver and the system. Returns the first failure. */
outcome cushim_lanes_close(lane_set *set);

/* The same after the context has gone, and taken its part with it. */
void cushim_lanes_abandon(lane_set *set);

#endif
