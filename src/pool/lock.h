/* A lock for short stretches on a fast path. It takes one atomic operation where a mutex takes two, and those
 * are much of such a path's time. Nobody wakes a thread that finds it taken: that spins, yields, and then
 * naps. */
#ifndef CUSHIM_SRC_POOL_LOCK_H
#define CUSHIM_SRC_POOL_LOCK_H

#include "error.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef atomic_bool short_lock;

void cushim_lock_contend(short_lock *lock);

static inline void lock_take(short_lock *lock) {
    if (UNLIKELY(atomic_exchange_explicit(lock, true, memory_order_acquire)))
        cushim_lock_contend(lock);
}

static inline void lock_give(short_lock *lock) {
    atomic_store_explicit(lock, false, memory_order_release);
}

#endif
