/* The order that a word of memory gives, between what writes it and what waits for it. Both do nothing unless
 * races are checked. Values are in the top bits, whatever the word's width. */
#ifndef CUSHIM_MOCK_FLAG_H
#define CUSHIM_MOCK_FLAG_H

#include "mock/address.h"
#include "mock/engine.h"

void mock_flag_written(const mock_op *op, const mock_range *word, uint64_t before, uint64_t after);
/* For a wait that has found a value which meets it. */
void mock_flag_met(const mock_op *op, const mock_range *word, uint64_t found,
                   bool (*meets)(const mock_op *op, uint64_t value));
void mock_flags_clear(void);

#endif
