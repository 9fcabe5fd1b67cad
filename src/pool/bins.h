/* Blocks, and bins that find a free one by size in constant time, as in TLSF. */
#ifndef CUSHIM_SRC_POOL_BINS_H
#define CUSHIM_SRC_POOL_BINS_H

#include "sizes.h"

#include <cushim/base.h>

#include <stdatomic.h>

typedef struct pool_lane pool_lane;
typedef struct pool_block pool_block;
typedef struct pool_use pool_use;

/* Neighbours in a segment may be of different lanes. Splitting and merging keep the lower record, so a lane
 * writes nothing of another's blocks but `before`, and reads nothing but `lane`. Records are freed only with
 * the pool, so a stale neighbour is still safe to ask for its lane. */
struct pool_block {
    cushim_ptr address;
    size_t size;
    pool_block *_Atomic before;
    pool_block *after;
    pool_lane *_Atomic lane; /* null on the way from one to another */
    pool_block *next;        /* in its bin, hash chain or other list */
    union {
        pool_block *previous; /* in its bin */
        pool_use *uses;       /* outside the bins: the other streams that use it */
    };
    bool in_bin;
    bool in_plot;
    bool guarded; /* live, and known to the slow path: the fast one may not free it */
};

/* A row for each power of two, split into columns. */
enum { COLUMN_BITS = 5, COLUMNS = 1 << COLUMN_BITS, ROWS = SIZE_BITS - ALIGNMENT_BITS - COLUMN_BITS + 2 };

typedef struct {
    uint64_t rows; /* a bit for each that has a block */
    uint32_t columns[ROWS];
    pool_block *first[ROWS * COLUMNS];
} pool_bins;

static inline unsigned bin_of(size_t size) {
    size_t units = size >> ALIGNMENT_BITS;
    unsigned shift = (unsigned)(63 - COLUMN_BITS - __builtin_clzll(units | COLUMNS));
    return shift * COLUMNS + (unsigned)(units >> shift);
}

static inline void bin_insert(pool_bins *bins, pool_block *block) {
    unsigned bin = bin_of(block->size);
    block->in_bin = true;
    block->previous = NULL;
    block->next = bins->first[bin];
    if (block->next)
        block->next->previous = block;
    bins->first[bin] = block;
    bins->columns[bin / COLUMNS] |= 1U << bin % COLUMNS;
    bins->rows |= (uint64_t)1 << bin / COLUMNS;
}

static inline void bin_remove(pool_bins *bins, pool_block *block) {
    if (block->next)
        block->next->previous = block->previous;
    if (block->previous) {
        block->previous->next = block->next;
    } else {
        unsigned bin = bin_of(block->size);
        bins->first[bin] = block->next;
        if (!block->next && !(bins->columns[bin / COLUMNS] &= ~(1U << bin % COLUMNS)))
            bins->rows &= ~((uint64_t)1 << bin / COLUMNS);
    }
    block->in_bin = false;
    block->uses = NULL;
}

/* May overlook a block that is less than a thirty-second larger than `size`. */
static inline pool_block *bin_fit(const pool_bins *bins, size_t size) {
    unsigned bin = bin_of(size);
    pool_block *first = bins->first[bin];
    if (first && first->size >= size)
        return first;
    unsigned row = bin / COLUMNS;
    uint32_t columns = bins->columns[row] & (~1U << bin % COLUMNS);
    if (!columns) {
        uint64_t rows = bins->rows & (~(uint64_t)1 << row);
        if (!rows)
            return NULL;
        row = (unsigned)__builtin_ctzll(rows);
        columns = bins->columns[row];
    }
    return bins->first[row * COLUMNS + (unsigned)__builtin_ctz(columns)];
}

#endif
