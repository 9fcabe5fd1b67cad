/* Writes of a word, and waits for one. */
#include "check/flag.h"
#include "entry.h"
#include "transfer.h"

typedef struct {
    bool wait;
    size_t width;
    CUdeviceptr address;
    uint64_t value;
    unsigned flags;
} request;

typedef struct {
    mock_op op;
    request asked;
    mock_range range;
    uint64_t found; /* by a wait, in the top bits */
} value_op;

enum { CONDITION_MASK = 3 };

/* With values in the top bits, 64-bit arithmetic serves either width. */
static unsigned shift_of(const request *asked) {
    return 64 - 8 * (unsigned)asked->width;
}

/* The host's side of a flag is often a plain or volatile store, which is right for a real GPU. */
__attribute__((no_sanitize("thread"), noinline)) static uint64_t peek(const void *word, size_t width) {
    return width == 4 ? (uint64_t) * (const volatile uint32_t *)word << 32 : *(const volatile uint64_t *)word;
}

static void run_write(mock_op *op) {
    const value_op *write = (value_op *)op;
    const request *asked = &write->asked;
    mock_note_access(op, &write->range, ACTION_SIGNAL);
    void *word = mock_op_open(op, &write->range, USE_UPDATE);
    if (!word)
        return;
    mock_flag_written(op, &write->range, peek(word, asked->width), asked->value << shift_of(asked));
    if (asked->width == 4)
        __atomic_store_n((uint32_t *)word, (uint32_t)asked->value, __ATOMIC_RELEASE);
    else
        __atomic_store_n((uint64_t *)word, asked->value, __ATOMIC_RELEASE);
}

static bool meets(const mock_op *op, uint64_t found) {
    const request *asked = &((const value_op *)op)->asked;
    uint64_t value = asked->value << shift_of(asked);
    bool met[] = {(int64_t)(found - value) >= 0, found == value, (found & value) != 0,
                  ~(found | value) >> shift_of(asked) != 0};
    return met[asked->flags & CONDITION_MASK];
}

static void run_wait(mock_op *op) {
    mock_flag_met(op, &((value_op *)op)->range, ((value_op *)op)->found, meets);
}

static bool wait_ready(mock_op *op) {
    value_op *wait = (value_op *)op;
    const request *asked = &wait->asked;
    const void *word = mock_op_open(op, &wait->range, USE_READ);
    if (!word)
        return true;
    wait->found = peek(word, asked->width);
    if (!meets(op, wait->found))
        return false;
    /* What the host wrote before the flag must be seen after it. */
    if (asked->width == 4)
        (void)__atomic_load_n((const uint32_t *)word, __ATOMIC_ACQUIRE);
    else
        (void)__atomic_load_n((const uint64_t *)word, __ATOMIC_ACQUIRE);
    return true;
}

static bool writes_to(const mock_op *op, const void *address) {
    return op->type->run == run_write &&
           ((const value_op *)op)->asked.address == *(const CUdeviceptr *)address;
}

static bool wait_blocked(mock_op *op) {
    return mock_want_all(writes_to, &((value_op *)op)->asked.address);
}

static void release(mock_op *op) {
    mock_drop(((value_op *)op)->range.region);
}

/* The driver checks only the word's first byte against the allocation. */
static CUresult check(const mock_call *call, const request *asked, mock_range *out) {
    *out = (mock_range){mock_region_usable(asked->address), asked->address, 1, 1, 1};
    VALID(asked->address % asked->width == 0);
    VALID(!(asked->flags & ~(asked->wait ? (unsigned)CONDITION_MASK | CU_STREAM_WAIT_VALUE_FLUSH : 0)));
    FAIL_IF(asked->flags & CU_STREAM_WAIT_VALUE_FLUSH, NOT_SUPPORTED);
    VALID(out->region && out->region->kind != REGION_MANAGED && out->region->kind != REGION_POOLED &&
          mock_range_fits(out, call->stream->object.context->device, !asked->wait));
    out->width = out->pitch = smaller(asked->width, out->region->start + out->region->size - asked->address);
    return CUDA_SUCCESS;
}

static CUresult queue(mock_call *call, CUstream stream, request asked) {
    static const mock_op_type types[] = {{.run = run_write, .release = release},
                                         {.ready = wait_ready,
                                          .blocked = wait_blocked,
                                          .run = run_wait,
                                          .release = release,
                                          .polled = true,
                                          .only_orders = true,
                                          .waits_for_anything = true}};
    mock_range range;
    PASS_ON(mock_use_stream(call, stream));
    PASS_ON(check(call, &asked, &range));
    value_op *op = mock_op_new(call, &types[asked.wait], sizeof *op);
    FAIL_IF(!op, OUT_OF_MEMORY);
    op->asked = asked;
    op->range = range;
    mock_hold(range.region);
    return mock_submit(call, op);
}

static CUresult queue_old(mock_call *call, CUstream stream, request asked) {
    return mock_has_old_value_calls() ? queue(call, stream, asked) : CUDA_ERROR_NOT_SUPPORTED;
}

ENTRY(cuStreamWriteValue32_v2, DRIVER, CUstream stream, CUdeviceptr address, cuuint32_t value,
      unsigned flags) {
    return queue(call, stream, (request){false, 4, address, value, flags});
}

ENTRY(cuStreamWriteValue64_v2, DRIVER, CUstream stream, CUdeviceptr address, cuuint64_t value,
      unsigned flags) {
    return queue(call, stream, (request){false, 8, address, value, flags});
}

ENTRY(cuStreamWaitValue32_v2, DRIVER, CUstream stream, CUdeviceptr address, cuuint32_t value,
      unsigned flags) {
    return queue(call, stream, (request){true, 4, address, value, flags});
}

ENTRY(cuStreamWaitValue64_v2, DRIVER, CUstream stream, CUdeviceptr address, cuuint64_t value,
      unsigned flags) {
    return queue(call, stream, (request){true, 8, address, value, flags});
}

ENTRY(cuStreamWriteValue32, DRIVER, CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
    return queue_old(call, stream, (request){false, 4, address, value, flags});
}

ENTRY(cuStreamWriteValue64, DRIVER, CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
    return queue_old(call, stream, (request){false, 8, address, value, flags});
}

ENTRY(cuStreamWaitValue32, DRIVER, CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
    return queue_old(call, stream, (request){true, 4, address, value, flags});
}

ENTRY(cuStreamWaitValue64, DRIVER, CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
    return queue_old(call, stream, (request){true, 8, address, value, flags});
}

static CUresult read_request(const mock_call *call, const CUstreamBatchMemOpParams *item, request *out) {
    switch (item->operation) {
    case CU_STREAM_MEM_OP_WAIT_VALUE_32:
        return GIVE(
            out, ((request){true, 4, item->waitValue.address, item->waitValue.value, item->waitValue.flags}));
    case CU_STREAM_MEM_OP_WAIT_VALUE_64:
        return GIVE(out, ((request){true, 8, item->waitValue.address, item->waitValue.value64,
                                    item->waitValue.flags}));
    case CU_STREAM_MEM_OP_WRITE_VALUE_32:
        return GIVE(out, ((request){false, 4, item->writeValue.address, item->writeValue.value,
                                    item->writeValue.flags}));
    case CU_STREAM_MEM_OP_WRITE_VALUE_64:
        return GIVE(out, ((request){false, 8, item->writeValue.address, item->writeValue.value64,
                                    item->writeValue.flags}));
    default:
        mock_unmodelled(call, "an operation other than a write or a wait");
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

ENTRY(cuStreamBatchMemOp_v2, DRIVER, CUstream stream, unsigned count, CUstreamBatchMemOpParams *items,
      unsigned flags) {
    PASS_ON(mock_use_stream(call, stream));
    VALID(flags == 0 && count < 256 && (items || count == 0));
    /* Either all are queued or none. */
    for (int queueing = 0; queueing < 2; queueing++)
        for (unsigned i = 0; i < count; i++) {
            request asked = {0};
            PASS_ON(read_request(call, &items[i], &asked));
            PASS_ON(queueing ? queue(call, stream, asked) : check(call, &asked, &(mock_range){0}));
        }
    return CUDA_SUCCESS;
}

ENTRY(cuStreamBatchMemOp, DRIVER, CUstream stream, unsigned count, CUstreamBatchMemOpParams *items,
      unsigned flags) {
    FAIL_IF(!mock_has_old_value_calls(), NOT_SUPPORTED);
    return mock_cuStreamBatchMemOp_v2(call, stream, count, items, flags);
}
