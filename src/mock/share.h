/* Memory that processes share: anonymous files, which vanish with their last user however it ends.
 * Another process opens one through /proc, which the kernel allows only to the same user. */
#ifndef CUSHIM_MOCK_SHARE_H
#define CUSHIM_MOCK_SHARE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Names such a file for as long as its maker keeps it open. */
typedef struct {
    int32_t process;
    int32_t descriptor;
    uint64_t nonce;
} mock_ticket;

/* Returns false on failure. The caller closes out->descriptor. */
bool mock_share_create(mock_ticket *out, size_t bytes);

/* Returns a descriptor, or -1 if the file is gone or belongs to another user. */
int mock_share_open(const mock_ticket *ticket);

/* Not so for one that has ended and has yet to be waited for. */
bool mock_share_maker_lives(const mock_ticket *ticket);

/* The size of a file from mock_share_create(); 0 for any other descriptor. */
size_t mock_share_size(int descriptor);

/* Returns null on failure. */
void *mock_share_map(int descriptor, size_t offset, size_t bytes);

#endif
