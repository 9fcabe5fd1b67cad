/* A radix sort in two passes. qsort() would take longer than the order saves. */
#include "batch_sort.h"

#include <stdlib.h>

enum { DIGIT_BITS = 11, DIGIT_VALUES = 1 << DIGIT_BITS };

typedef struct {
    const cushim_ptr *addresses;
    cushim_ptr lowest;
    unsigned shift;
    size_t count;
    size_t *starts; /* room for one for each value of a digit */
} radix_pass;

static size_t digit_of(const radix_pass *pass, size_t index) {
    return (size_t)((pass->addresses[index] - pass->lowest) >> pass->shift) % DIGIT_VALUES;
}

static void sort_by_digit(radix_pass pass, size_t *to, const size_t *from) {
    memset(pass.starts, 0, DIGIT_VALUES * sizeof *pass.starts);
    for (size_t i = 0; i < pass.count; i++)
        pass.starts[digit_of(&pass, from[i])]++;
    for (size_t digit = 0, before = 0; digit < DIGIT_VALUES; digit++) {
        before += pass.starts[digit];
        pass.starts[digit] = before - pass.starts[digit];
    }
    for (size_t i = 0; i < pass.count; i++)
        to[pass.starts[digit_of(&pass, from[i])]++] = from[i];
}

size_t *cushim_batch_sort(const copy_batch *batch, size_t first) {
    size_t count = batch->count - first;
    size_t *order = calloc(2 * count + DIGIT_VALUES, sizeof *order);
    if (!order)
        return NULL;
    size_t *spare = order + count;
    radix_pass pass = {
        .addresses = batch->device, .lowest = UINT64_MAX, .count = count, .starts = spare + count};
    cushim_ptr highest = 0;
    for (size_t i = 0; i < count; i++) {
        order[i] = first + i;
        /* A piece of no bytes may have any address. */
        if (batch->bytes[first + i]) {
            pass.lowest = MIN(pass.lowest, batch->device[first + i]);
            highest = MAX(highest, batch->device[first + i]);
        }
    }
    while ((highest - pass.lowest) >> pass.shift >> 2 * DIGIT_BITS)
        pass.shift++;
    sort_by_digit(pass, spare, order);
    pass.shift += DIGIT_BITS;
    sort_by_digit(pass, order, spare);
    return order;
}
