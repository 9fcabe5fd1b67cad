/* Threads that run whatever work there is, and sleep when there has been none for a moment. They never call
 * the driver, so they are harmless at exit and after the context has gone. */
#ifndef CUSHIM_SRC_COPIER_WORKERS_H
#define CUSHIM_SRC_COPIER_WORKERS_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { WORKER_LIMIT = 256 };

typedef struct {
    bool (*work)(void *user); /* does a little, or returns false */
    void *user;
    int count;
    atomic_int asleep;
    atomic_int wanted;
    atomic_bool stopping;
    sem_t alarm;
    pthread_t threads[WORKER_LIMIT];
} worker_pool;

/* Starts as many as the system allows, which `pool->count` then tells. `pool` is zeroed. */
void cushim_workers_start(worker_pool *pool, int count, bool (*work)(void *), void *user);
void cushim_workers_stop(worker_pool *pool);

/* Asks for this many to be awake. A worker may be dozing off just then, so the caller must be ready to do the
 * work itself. */
void cushim_workers_rouse(worker_pool *pool, int wanted);

static inline int workers_awake(const worker_pool *pool) {
    return pool->count - atomic_load_explicit(&pool->asleep, memory_order_relaxed);
}

/* One turn of a loop that waits for another thread. `turns` starts at 0. */
void cushim_workers_relax(unsigned *turns);

#endif
