/* What the parts of the soak share. */
#ifndef CUSHIM_TESTS_SOAK_H
#define CUSHIM_TESTS_SOAK_H

#include "random.h"

#include <cushim/channel.h>
#include <cushim/cushim.h>

#include <stdatomic.h>

/* Ends the process, and so its peer, unless the condition holds. */
void require(bool condition, const char *what);
#define REQUIRE(condition) require(condition, #condition)
#define OK(call) require((call) == CUSHIM_OK, #call)

/* Of this process, and used by all its threads. */
extern cushim_function add_kernel;
extern cushim_pool *pool;
extern cushim_copier *copier;
extern cushim_memtable *table;
extern atomic_bool phase_is_over;
extern atomic_ullong rounds;

void launch_add(cushim_ptr ptr, size_t bytes, cushim_stream stream);

/* rounds.c: a thread that does one random round after another. */
void *work(void *seed);

/* exchange.c: the thread that talks to the other process. */
typedef struct {
    bool produces;
    int socket;
    cushim_channel *channel;
} link_end;
enum { FRAME_BYTES = 1 << 16 };
void *exchange(void *end);

#endif
