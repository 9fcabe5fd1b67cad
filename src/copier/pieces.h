/* A batch of copies between host and device. Every piece is first checked and given a kind. The small ones
 * are then packed into staging memory for the kernel, and the driver gets the rest. */
#ifndef CUSHIM_COPIER_PIECES_H
#define CUSHIM_COPIER_PIECES_H

#include "state.h"

/* A piece's kind is a set of these bits. A piece of no bytes has none. */
enum {
    PIECE_ORDINARY = 1, /* its host side is ordinary memory, or only partly registered */
    PIECE_PINNED = 2,
    PIECE_OTHER = 4,   /* the host side is anything else, such as managed memory */
    PIECE_PACKABLE = 8 /* the CPU and the kernel can reach its two sides, and it is small enough to gain */
};

typedef struct {
    transfer common; /* what all the pieces share: the call, the direction and the stream */
    const cushim_ptr *device;
    const void *const *host;
    const size_t *bytes;
    size_t count;
    const void *caller; /* the public function's return address */

    /* cushim_batch_check() sets the rest. */
    unsigned char *kinds;
    bool has_ordinary;
    size_t piece_count; /* of those that have any bytes */
    size_t packable_count;
    size_t packable_bytes;
} copy_batch;

/* The piece as a copy of its own, which blocks only if the batch does and has no other piece. */
static inline transfer batch_piece(const copy_batch *batch, size_t index) {
    transfer piece = batch->common;
    piece.blocking &= batch->count == 1;
    set_linear(&piece, (char *)batch->host[index], batch->device[index], batch->bytes[index]);
    return piece;
}

#endif
