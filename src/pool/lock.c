#include "lock.h"

#include <sched.h>
#include <stdint.h>
#include <time.h>

void cushim_lock_contend(short_lock *lock) {
    enum { SPINS = 1000, YIELDS = 50 };
    for (uint64_t tries = 0; atomic_load_explicit(lock, memory_order_relaxed) ||
                             atomic_exchange_explicit(lock, true, memory_order_acquire);
         tries++) {
        /* Yielding does not let an owner of lower priority run; sleeping does. */
        if (tries >= SPINS + YIELDS)
            nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
        else if (tries >= SPINS)
            sched_yield();
    }
}
