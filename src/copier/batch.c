/* The public batches, and the choice of a path for their pieces. */
#include "batch_check.h"
#include "batch_pack.h"
#include "inspect.h"
#include "route.h"

#include <cushim/stream.h>

#include <stdlib.h>

static cushim_status name_piece(cushim_status status, size_t index) {
    return status == CUSHIM_OK ? status : cushim_add_detail(status, "this is piece %zu", index);
}

static cushim_status copy_piece(cushim_copier *copier, const copy_batch *batch, size_t index) {
    transfer piece = batch_piece(batch, index);
    return name_piece(cushim_route_transfer(copier, &piece), index);
}

/* Pieces of one kind for one call of cuMemcpyBatchAsync(). */
enum { GROUP_LIMIT = 256 };
typedef struct {
    size_t count;
    size_t index[GROUP_LIMIT];
    cushim_ptr host[GROUP_LIMIT];
    cushim_ptr device[GROUP_LIMIT];
    size_t bytes[GROUP_LIMIT];
} piece_group;

static cushim_status submit_group(cushim_copier *copier, const copy_batch *batch, piece_group *group,
                                  unsigned kind) {
    const transfer *common = &batch->common;
    size_t count = group->count;
    group->count = 0;
    if (count > 1) {
        CUmemcpyAttributes attributes = {.srcAccessOrder = kind == PIECE_PINNED
                                                               ? CU_MEMCPY_SRC_ACCESS_ORDER_STREAM
                                                               : CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL};
        CUresult result = DRIVER(cuMemcpyBatchAsync)(
            common->upload ? group->device : group->host, common->upload ? group->host : group->device,
            group->bytes, count, &attributes, &(size_t){0}, 1, &(size_t){0}, common->stream);
        /* The driver refuses partly registered memory. It does no harm to copy the pieces before that twice.
         */
        if (result != CUDA_ERROR_INVALID_VALUE && result != CUDA_ERROR_NOT_SUPPORTED)
            return checked(common->call, SLOT_cuMemcpyBatchAsync, result);
    }
    for (size_t i = 0; i < count; i++)
        TRY(copy_piece(copier, batch, group->index[i]));
    return CUSHIM_OK;
}

/* cuMemcpyBatchAsync() gains only on small pieces of ordinary memory. One that goes to managed memory would
 * be read after the call has returned, whatever order it is asked for. */
static bool suits_group(const copy_batch *batch, size_t index) {
    return batch->kinds[index] & PIECE_PINNED ||
           (batch->kinds[index] & PIECE_PACKABLE && batch->bytes[index] <= GROUPED_ORDINARY_BYTES);
}

/* Gives the driver the pieces of one kind, many in a call, and marks them as done. */
static cushim_status copy_in_groups(cushim_copier *copier, const copy_batch *batch, unsigned kind) {
    piece_group group;
    group.count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (!(batch->kinds[i] & kind) || !suits_group(batch, i))
            continue;
        batch->kinds[i] = 0;
        group.index[group.count] = i;
        group.host[group.count] = (uintptr_t)batch->host[i];
        group.device[group.count] = batch->device[i];
        group.bytes[group.count] = batch->bytes[i];
        if (++group.count == GROUP_LIMIT)
            TRY(submit_group(copier, batch, &group, kind));
    }
    return submit_group(copier, batch, &group, kind);
}

/* Copies the pieces that are not yet marked as done. */
static cushim_status copy_by_driver(cushim_copier *copier, const copy_batch *batch) {
    const transfer *common = &batch->common;
    /* cuMemcpyBatchAsync() takes neither the legacy stream nor one under capture. Into ordinary memory it
     * would return before the bytes have arrived. */
    if (common->stream && common->stream != CUSHIM_STREAM_LEGACY && DRIVER_HAS(cuMemcpyBatchAsync) &&
        cushim_inspect_stream(common->stream, &copier->owner)) {
        if (common->upload)
            TRY(copy_in_groups(copier, batch, PIECE_ORDINARY));
        TRY(copy_in_groups(copier, batch, PIECE_PINNED));
    }
    for (size_t i = 0; i < batch->count; i++)
        if (batch->kinds[i])
            TRY(copy_piece(copier, batch, i));
    return CUSHIM_OK;
}

static bool repays_a_launch(const transfer *common, size_t count, size_t bytes) {
    if (common->upload)
        return count >= MIN_PACKED_UPLOADS || (count > 1 && bytes >= MIN_PACKED_UPLOAD_BYTES);
    return count >= MIN_PACKED_DOWNLOADS || (count > 1 && bytes >= MIN_PACKED_DOWNLOAD_BYTES);
}

/* Judges by the sizes alone, before the pieces are checked. */
static bool may_be_packed(const cushim_copier *copier, const copy_batch *batch) {
    size_t bytes = 0;
    for (size_t i = 0; i < MIN(batch->count, (size_t)MIN_PACKED_UPLOADS); i++)
        bytes += MIN(batch->bytes[i], (size_t)UNPACKED_BYTES);
    return repays_a_launch(&batch->common, batch->count, bytes) && kernel_is_ready(&copier->kernel) &&
           cushim_inspect_stream(batch->common.stream, &copier->owner);
}

/* Packing waits for the stream, which an _async call with only pinned or managed memory must not do. */
static bool is_worth_packing(const copy_batch *batch) {
    return repays_a_launch(&batch->common, batch->packable_count, batch->packable_bytes) &&
           (batch->common.blocking || batch->has_ordinary);
}

/* Checks the pieces, and packs them if that pays. Marks the packed ones as done, unless that is all of them.
 */
static cushim_status check_and_pack(cushim_copier *copier, copy_batch *batch, bool *is_done) {
    bool for_packing = may_be_packed(copier, batch);
    bool packed = false;
    TRY(cushim_batch_check(copier, batch, for_packing));
    if (for_packing && is_worth_packing(batch)) {
        driver_result last = cushim_batch_pack(copier, batch, &packed);
        TRY(checked(batch->common.call, last.slot, last.result));
    }
    /* The driver must be told which sources are registered, or it would read them out of stream order. */
    if (!packed)
        return for_packing && batch->has_ordinary ? cushim_batch_check(copier, batch, false) : CUSHIM_OK;
    *is_done = batch->packable_count == batch->piece_count;
    for (size_t i = 0; i < batch->count && !*is_done; i++)
        if (batch->kinds[i] & PIECE_PACKABLE)
            batch->kinds[i] = 0;
    return CUSHIM_OK;
}

static cushim_status copy_many(cushim_copier *copier, copy_batch *batch) {
    const transfer *common = &batch->common;
    bool is_done = false;
    TRY(check_and_pack(copier, batch, &is_done));
    cushim_status status = is_done ? CUSHIM_OK : copy_by_driver(copier, batch);
    if (!common->blocking || (is_done && !common->upload))
        return status;
    /* Even after a failure, a blocking call must leave no piece in use. */
    if (status != CUSHIM_OK)
        DRIVER(cuStreamSynchronize)(NULL);
    return finish_blocking_call(common->call, status);
}

static cushim_status run_many(cushim_copier *copier, copy_batch *batch) {
    enum { KINDS_ON_STACK = 256 };
    unsigned char few[KINDS_ON_STACK];
    batch->kinds = batch->count <= KINDS_ON_STACK ? few : malloc(batch->count);
    if (!batch->kinds)
        return out_of_host_memory(batch->common.call);
    owner_scope scope;
    cushim_status status = cushim_owner_enter(batch->common.call, &copier->owner, &scope);
    if (status == CUSHIM_OK)
        status = copy_many(copier, batch);
    owner_leave(scope);
    if (batch->kinds != few)
        free(batch->kinds);
    batch->kinds = NULL;
    return status;
}

/* A single copy is refused before a byte moves anyway, so it needs no check beforehand. */
static cushim_status run_only_piece(cushim_copier *copier, const copy_batch *batch) {
    if (batch->bytes[0] == 0)
        return CUSHIM_OK;
    TRY(cushim_batch_check_numbers(batch, 0));
    transfer piece = batch_piece(batch, 0);
    return name_piece(cushim_run_transfer(copier, &piece), 0);
}

static cushim_status run_batch(cushim_copier *copier, copy_batch batch) {
    const char *call = batch.common.call;
    bool upload = batch.common.upload;
    REQUIRE_HANDLE_AS(call, copier);
    if (batch.count == 0)
        return CUSHIM_OK;
    REQUIRE_AS(call, upload ? batch.device != NULL : batch.host != NULL, "`dst` is null");
    REQUIRE_AS(call, batch.device && batch.host, "`src` is null");
    REQUIRE_AS(call, batch.bytes, "`bytes` is null");
    REQUIRE_AS(call, batch.count <= PTRDIFF_MAX / sizeof *batch.device,
               "`count` (%zu) is more than an array can hold", batch.count);
    return batch.count == 1 ? run_only_piece(copier, &batch) : run_many(copier, &batch);
}

#define UPLOAD_BATCH(how)                                                                                    \
    ((copy_batch){{.call = __func__, .upload = true, how},                                                   \
                  .device = dst,                                                                             \
                  .host = src,                                                                               \
                  .bytes = bytes,                                                                            \
                  .count = count,                                                                            \
                  .caller = RETURN_ADDRESS})
#define DOWNLOAD_BATCH(how)                                                                                  \
    ((copy_batch){{.call = __func__, how},                                                                   \
                  .device = src,                                                                             \
                  .host = (const void *const *)dst,                                                          \
                  .bytes = bytes,                                                                            \
                  .count = count,                                                                            \
                  .caller = RETURN_ADDRESS})

cushim_status cushim_copier_upload_batch(cushim_copier *copier, const cushim_ptr *dst, const void *const *src,
                                         const size_t *bytes, size_t count) {
    return run_batch(copier, UPLOAD_BATCH(.blocking = true));
}

cushim_status cushim_copier_download_batch(cushim_copier *copier, void *const *dst, const cushim_ptr *src,
                                           const size_t *bytes, size_t count) {
    return run_batch(copier, DOWNLOAD_BATCH(.blocking = true));
}

cushim_status cushim_copier_upload_batch_async(cushim_copier *copier, const cushim_ptr *dst,
                                               const void *const *src, const size_t *bytes, size_t count,
                                               cushim_stream stream) {
    return run_batch(copier, UPLOAD_BATCH(.stream = stream));
}

cushim_status cushim_copier_download_batch_async(cushim_copier *copier, void *const *dst,
                                                 const cushim_ptr *src, const size_t *bytes, size_t count,
                                                 cushim_stream stream) {
    return run_batch(copier, DOWNLOAD_BATCH(.stream = stream));
}
