/* Creating and destroying a copier. */
#include "core/annotations.h"
#include "core/current.h"
#include "os/memory.h"
#include "os/processors.h"
#include "pipeline.h"

enum { DEFAULT_STAGING_BYTES = 128 << 20, SMALLEST_CHUNK = 256, LARGEST_CHUNK = 1 << 30 };
#define LARGEST_STAGING MIN(UINT64_C(64) << 30, SIZE_MAX)

static cushim_status resolve_options(const char *call, cushim_copier_options *options) {
    REQUIRE_AS(call, options->threads >= 0 && options->threads <= WORKER_LIMIT,
               "`threads` is %d; it goes from 0 (the default) to %d", options->threads, WORKER_LIMIT);
    if (!options->threads)
        options->threads = MIN(cushim_os_processors() - 1, DEFAULT_THREADS);
    const char *origin = options->staging_bytes ? "" : ", its default";
    if (!options->staging_bytes)
        options->staging_bytes = DEFAULT_STAGING_BYTES;
    /* The default chunk leaves room for two rings, so that an upload and a download can run at once. */
    size_t fitting = options->staging_bytes / 2 / RING_SLOTS / SMALLEST_CHUNK * SMALLEST_CHUNK;
    if (!options->chunk_bytes)
        options->chunk_bytes = MIN(MAX(fitting, SMALLEST_CHUNK), DEFAULT_CHUNK_BYTES);
    REQUIRE_AS(call, options->chunk_bytes >= SMALLEST_CHUNK && options->chunk_bytes <= LARGEST_CHUNK,
               "`chunk_bytes` is %zu; it goes from %d bytes to 1 GiB", options->chunk_bytes, SMALLEST_CHUNK);
    REQUIRE_AS(
        call, options->staging_bytes >= 2 * options->chunk_bytes && options->staging_bytes <= LARGEST_STAGING,
        "`staging_bytes` is %zu%s; it goes from two chunks (%zu bytes) to 64 GiB", options->staging_bytes,
        origin, 2 * options->chunk_bytes);
    return CUSHIM_OK;
}

static void start_staging(cushim_copier *copier, const cushim_copier_options *options) {
    if (!cushim_staging_open(&copier->staging, options->staging_bytes, options->chunk_bytes))
        return;
    copier->streamer = cushim_host_streamer();
    copier->demoter = cushim_host_demoter();
    cushim_workers_start(&copier->workers, options->threads, cushim_pipeline_work, copier);
    if (!copier->workers.count) {
        cushim_staging_close(&copier->staging);
        return;
    }
    copier->min_staged_bytes = MIN(options->chunk_bytes, MIN_STAGED_BYTES);
    if (options->skip_kernel)
        return;
    copier->annotations = find_annotations();
    cushim_kernel_load(&copier->kernel, copier->owner.context, copier->annotations);
}

cushim_status cushim_copier_create(cushim_copier **out, const cushim_copier_options *options) {
    CLEAR_OUTPUT(out);
    cushim_copier_options resolved;
    TRY(cushim_struct_read(__func__, &resolved, options, SIZE_THROUGH(cushim_copier_options, chunk_bytes),
                           sizeof resolved));
    TRY(resolve_options(__func__, &resolved));
    CUdevice device;
    int integrated;
    cushim_status status;
    CALL_IN_CONTEXT(status, __func__, cuCtxGetDevice, &device);
    TRY(status);
    TRY(CALL(__func__, cuDeviceGetAttribute, &integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED, device));

    cushim_copier *copier = cushim_os_aligned_alloc(alignof(cushim_copier), sizeof *copier);
    if (!copier)
        return FAIL(CUSHIM_ERROR_OUT_OF_MEMORY, "no host memory for the copier");
    memset(copier, 0, sizeof *copier);
    status = cushim_owner_open(__func__, &copier->owner);
    if (status != CUSHIM_OK) {
        cushim_os_aligned_free(copier);
        return status;
    }
    copier->device = device;
    copier->min_staged_bytes = SIZE_MAX;
    /* Without workers, staging is no faster than the driver's own copy. */
    if (!integrated && resolved.threads)
        GUARDED(start_staging(copier, &resolved));
    *out = copier;
    return CUSHIM_OK;
}

static cushim_status stop(const char *call, cushim_copier *copier) {
    cushim_workers_stop(&copier->workers);
    /* The driver that pinned the rings is no longer installed and may still use them, so they stay mapped. */
    if (owner_is_stale(&copier->owner)) {
        cushim_kernel_await_load(&copier->kernel);
        return CUSHIM_OK;
    }
    owner_scope scope;
    cushim_status status = cushim_owner_begin_destroy(call, &copier->owner, &scope);
    if (copier->owner.state == OWNER_GONE)
        cushim_staging_abandon(&copier->staging);
    driver_result closed = cushim_staging_close(&copier->staging);
    /* Unpinning has waited for the same work as the loader does, in the driver, where a hang can be seen. */
    cushim_kernel_await_load(&copier->kernel);
    if (copier->owner.state != OWNER_GONE)
        keep_first_result(&closed, cushim_kernel_unload(&copier->kernel));
    if (status == CUSHIM_OK)
        status = checked_release(call, closed.slot, closed.result);
    cushim_owner_end_destroy(&copier->owner, scope);
    return status;
}

cushim_status cushim_copier_destroy(cushim_copier *copier) {
    if (!copier)
        return CUSHIM_OK;
    /* A forked child has neither the workers nor the staging memory, only the struct. */
    cushim_status status = owner_is_inherited(&copier->owner) ? CUSHIM_OK : stop(__func__, copier);
    cushim_os_aligned_free(copier);
    return status;
}

cushim_status cushim_copier_get_info(cushim_copier *copier, cushim_copier_info *out) {
    TRY(cushim_struct_clear(__func__, out, SIZE_THROUGH(cushim_copier_info, staged_bytes)));
    REQUIRE_HANDLE(copier);
    cushim_copier_info info = {.threads = copier->workers.count,
                               .pinned_bytes = copier->staging.count * ring_bytes(&copier->staging),
                               .staged_bytes = copier->staged_bytes,
                               .has_kernel = kernel_is_ready(&copier->kernel)};
    cushim_struct_write(out, &info, sizeof info);
    return CUSHIM_OK;
}
