/* The active table: loading the driver's on first use, and installing others. */
#ifndef CUSHIM_LOADER_ACTIVE_H
#define CUSHIM_LOADER_ACTIVE_H

#include "driver_search.h"
#include "table.h"

#include <stdatomic.h>

/* Where calls go: before loading, a table whose slots load first; with the call log on, one that
 * logs. Exported, because the drop-in inside programs reads it. */
CUSHIM_API extern const cushim_driver *_Atomic cushim_dispatch;

static inline const cushim_driver *dispatch(void) {
    return atomic_load_explicit(&cushim_dispatch, memory_order_acquire);
}

/* Changes whenever a table is installed and in a forked child, and is never 0. Whatever was derived
 * from the table keeps the value that it saw, to learn when it is stale. */
HIDDEN extern atomic_uint cushim_generation;

/* The same, but a fork leaves it alone: for the program's choices, which a child inherits. */
HIDDEN extern atomic_uint cushim_installs;

/* Whether the active table has a real function in this slot. Loads the driver if need be. */
bool cushim_active_has(unsigned slot);

/* How the driver was found, loading it if need be; null while another table is installed. */
const search_result *cushim_active_search(void);

/* Where a lazy thunk leads. */
HIDDEN cushim_opaque_fn cushim_lazy_resolve(unsigned slot);

#endif
