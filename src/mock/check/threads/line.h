/* The shadow of a line, which is 64 aligned bytes of memory: records of the accesses to it that later ones
 * may still race with. A record covers the lanes of one instruction whose addresses are equal or evenly
 * spaced, so a coalesced access needs one for each line. A set of a line's bytes is a 64-bit mask. */
#ifndef CUSHIM_MOCK_THREADS_LINE_H
#define CUSHIM_MOCK_THREADS_LINE_H

#include "order.h"
#include "simt/swap.h"

enum { LINE_SIZE = 64 };

/* The first four are also the classes, where RECORD_STRONG_WRITE includes the atomics. */
typedef enum {
    RECORD_READ,
    RECORD_WRITE,
    RECORD_STRONG_READ,
    RECORD_STRONG_WRITE,
    RECORD_ATOMIC,
    RECORD_REDUCTION,
    RECORD_CLASSES = RECORD_ATOMIC
} record_kind;

typedef struct {
    uint64_t bytes;
    const ptx_instruction *instruction;
    uint32_t block, time, lanes;
    uint16_t kind : 3; /* record_kind */
    uint16_t is_block_scoped : 1;
    uint16_t is_overwritten : 1; /* a store whose bytes have since been given other values */
    uint16_t kept_bytes : 4;     /* of each word, by a compare-and-swap: see simt_warp_access */
    uint16_t warp : 5;
    /* The first lane's offset in the line, and the distance to the next one's, which may be 0. */
    uint8_t first, step;
} access_record;

typedef struct {
    uint64_t touched[RECORD_CLASSES];
    /* Bytes that two blocks have read, and bytes that two have updated atomically, in a launch in which
     * nothing can order blocks. Whatever conflicts with a third such access races with one of these. */
    uint64_t crowded[2];
    uint16_t count, capacity;
    bool has_block_scope;
    access_record records[]; /* the oldest first */
} shadow_line;

static inline record_kind class_of(unsigned kind) {
    return kind < RECORD_CLASSES ? (record_kind)kind : RECORD_STRONG_WRITE;
}

static inline bool is_reading(unsigned kind) {
    return kind == RECORD_READ || kind == RECORD_STRONG_READ;
}

static inline bool is_strong(unsigned kind) {
    return kind >= RECORD_STRONG_READ;
}

static inline uint64_t bytes_written(const shadow_line *line) {
    return line->touched[RECORD_WRITE] | line->touched[RECORD_STRONG_WRITE];
}

static inline uint64_t bytes_touched(const shadow_line *line) {
    return bytes_written(line) | line->touched[RECORD_READ] | line->touched[RECORD_STRONG_READ];
}

/* `line` may be null. */
static inline uint64_t bytes_of_kind(const shadow_line *line, record_kind kind) {
    uint64_t bytes = 0;
    for (unsigned i = 0; line && i < line->count; i++)
        if (line->records[i].kind == kind)
            bytes |= line->records[i].bytes;
    return bytes;
}

/* The bytes that `line` has written, and `other` has used in a way that conflicts with that. */
static inline uint64_t bytes_spoilt_by(const shadow_line *line, const shadow_line *other) {
    return (line->touched[RECORD_WRITE] & bytes_touched(other)) |
           (line->touched[RECORD_STRONG_WRITE] & other->touched[RECORD_READ]);
}

static inline uint64_t bytes_kept(const access_record *record) {
    return record->kept_bytes * UINT64_C(0x1111111111111111);
}

/* A compare-and-swap may stand for an atomic on a char or a short. So it does not race with a plain access of
 * that width to the bytes that it leaves as they are. */
static inline uint64_t bytes_of_neighbours(const access_record *a, const access_record *b) {
    const access_record *swap = a->kept_bytes ? a : b, *other = swap == a ? b : a;
    return swap->kept_bytes && !is_strong(other->kind) && element_bits(other->instruction) < 32
               ? bytes_kept(swap)
               : 0;
}

/* How many bytes the lowest run of a mask has. The mask is not 0. */
static inline unsigned first_run_length(uint64_t bytes) {
    uint64_t gaps = ~(bytes >> __builtin_ctzll(bytes));
    return gaps ? (unsigned)__builtin_ctzll(gaps) : LINE_SIZE;
}

/* Those of `count` bytes from `first` that lie in the line. */
static inline uint64_t byte_run(uint64_t first, uint64_t count) {
    return first >= LINE_SIZE ? 0 : (count >= LINE_SIZE ? UINT64_MAX : (UINT64_C(1) << count) - 1) << first;
}

/* The lanes of a record that touched one of its bytes. */
uint32_t mock_lanes_at(const access_record *record, unsigned byte);

/* One thread's part in a race. */
typedef struct {
    const ptx_instruction *instruction;
    uint32_t block, thread;
    record_kind kind;
    bool is_block_scoped;
} racing_access;

static inline racing_access racing_access_of(const access_record *record, uint32_t lanes) {
    return (racing_access){record->instruction, record->block,
                           32U * record->warp + (uint32_t)__builtin_ctz(lanes), record->kind,
                           record->is_block_scoped};
}

/* What a comparison needs to know of the instruction that it is for. */
typedef struct line_comparison line_comparison;
struct line_comparison {
    order_view view;
    const simt_warp_access *access; /* null if there is nothing for it to conflict with */
    uint32_t earlier_lanes;         /* of the access, whose records are in the shadow already */
    bool can_order_blocks;
    /* `bytes` are those that both have touched. */
    void (*found)(line_comparison *with, const racing_access *earlier, const racing_access *later,
                  uint64_t bytes);
};

/* Compares a new record with those in the line, and adds it. A null line is empty. These return false if
 * memory runs out. */
bool mock_line_access(shadow_line **line, const access_record *record, line_comparison *with);
bool mock_line_append(shadow_line **line, const access_record *record);
/* Only compares. */
void mock_line_compare(const shadow_line *line, const access_record *record, line_comparison *with);

/* Forgets the accesses to these bytes, for each class that has a bit in `classes`. */
void mock_line_erase(shadow_line *line, uint64_t bytes, unsigned classes);
/* Removes the records that have no bytes left. */
void mock_line_compact(shadow_line *line);

#endif
