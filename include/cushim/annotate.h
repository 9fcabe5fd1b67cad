/* Annotations: how a library that is built on the driver tells the mock what its driver calls are for. With
 * them, a report names the library's function and its caller's line, what the library keeps for itself is
 * no leak, and the blocks of an allocator are checked as allocations are. cushim's CUDA runtime, pool and
 * copier use nothing else to talk to the mock.
 *
 * There is nothing to link. Ask the driver, once for each driver or installed table:
 *
 *     const cushim_annotations *annotations = NULL;
 *     cuGetProcAddress(CUSHIM_ANNOTATIONS_NAME, (void **)&annotations, 12000, 0, NULL);
 *
 * That needs no cuInit. A real driver leaves the pointer null, so a shipped program pays one test of it. The
 * mock's answer stays valid while the mock is loaded. All the functions are thread-safe. */
#ifndef CUSHIM_ANNOTATE_H
#define CUSHIM_ANNOTATE_H

#include <cushim/base.h>

CUSHIM_BEGIN_DECLS

#define CUSHIM_ANNOTATIONS_NAME "cushimAnnotations"

/* Later releases append members. Before you use one of those, check that `struct_size` covers it. */
typedef struct cushim_annotations {
    size_t struct_size;

    /* Until end_call(), this thread's driver calls are made on behalf of the function `name`, whose first 63
     * bytes are copied. Stacks start at `return_address`, which is that function's
     * __builtin_return_address(0). `released` is the handle or address that the function is meant to release,
     * or null. Pairs may nest; the outermost one counts.
     *
     * A function of the CUDA runtime is also counted, and can be made to fail. A result other than CUSHIM_OK
     * is such a failure: do nothing but call end_call() and return it. `released` is then no leak. */
    cushim_status (*begin_call)(const char *name, const void *return_address, const void *released);
    void (*end_call)(void);

    /* The object with this handle, or the allocation at this address, is kept on purpose and is no leak. */
    void (*ignore_leak)(const void *handle_or_address);

    /* The annotated call is refused, because the library does not model `what`, such as "this function". The
     * mock sums such calls up with its own, and under --strict reports them. It prints nothing else. */
    void (*not_modelled)(const char *what);

    /* Allocators
     *
     * An arena is a range within one allocation, from which an allocator cuts blocks. Work that is queued
     * after add_arena() must keep to the blocks that are live when it is queued. An arena ends with
     * remove_arena(), or with the allocation or the block that it lies in; its blocks are then no leaks.
     *
     * Call alloc_block() before the block is handed out, with the size that was asked for. Call free_block()
     * before it can be handed out again. It may then be reused after the work that has been queued on the
     * streams given to any of these three functions; other work that uses it must be ordered before that. An
     * address that is in no arena, or is no live block, is ignored. Within begin_call() and end_call(),
     * reports name the allocator's function. */
    void (*add_arena)(cushim_ptr start, size_t bytes);
    void (*remove_arena)(cushim_ptr start);
    void (*alloc_block)(cushim_ptr start, size_t bytes, cushim_stream stream);
    void (*share_block)(cushim_ptr start, cushim_stream stream);
    void (*free_block)(cushim_ptr start, cushim_stream stream);

    /* Reports the range if it starts in a live block and runs on into the next. Call it when you split one
     * access into parts, as a kernel does, since each part may then lie rightly within some block. */
    void (*check_bounds)(cushim_ptr start, size_t bytes, bool write, cushim_stream stream);

    /* From now on this thread may wait in the driver for any time, and that is no hang. It is for a
     * background thread that the program does not wait for. */
    void (*ignore_hangs)(void);
} cushim_annotations;

CUSHIM_END_DECLS

#endif
