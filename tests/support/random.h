/* Seeded random numbers (splitmix64), the same on every machine. */
#ifndef CUSHIM_TESTS_RANDOM_H
#define CUSHIM_TESTS_RANDOM_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t random_next(uint64_t *state) {
    uint64_t mixed = *state += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return mixed ^ mixed >> 31;
}

static inline size_t random_below(uint64_t *state, size_t limit) {
    return limit ? random_next(state) % limit : 0;
}

static inline void random_fill(uint64_t *state, void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)random_next(state);
}

#endif
