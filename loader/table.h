/* The function table seen as an array, and the slots that stand in for absent functions. */
#ifndef CUSHIM_LOADER_TABLE_H
#define CUSHIM_LOADER_TABLE_H

#include "assembly.h"
#include "entries.h"

#include <cushim/driver.h>

typedef union {
    cushim_driver named;
    cushim_opaque_fn slots[CUSHIM_SLOT_COUNT];
} slot_table;
_Static_assert(sizeof(cushim_driver) == CUSHIM_SLOT_COUNT * sizeof(cushim_opaque_fn), "a table is its slots");

static inline cushim_opaque_fn slot_of(const cushim_driver *table, unsigned slot) {
    return ((const slot_table *)table)->slots[slot];
}

#define HIDDEN __attribute__((visibility("hidden")))

/* The families of thunks.S. */
HIDDEN extern const char cushim_lazy_thunks[], cushim_missing_thunks[], cushim_driver_log_thunks[],
    cushim_installed_log_thunks[];
#define THUNK(family, slot) (__extension__(cushim_opaque_fn)((family) + (size_t)(slot)*THUNK_SIZE))

/* Where a missing thunk leads. */
HIDDEN CUresult cushim_slot_missing(unsigned slot);

/* Fills the table of a machine with no driver. With `why`, a string that lasts, the slots' message
 * is that; there is one such string per process. */
void cushim_table_fill_absent(slot_table *table, const char *why);
void cushim_table_fill(slot_table *table, cushim_resolver resolver, void *user);

/* Whether this function, found in that slot, is one of the stand-ins. */
bool cushim_slot_is_absent(cushim_opaque_fn function, unsigned slot);

#endif
