/* The public copies of one range or rectangle, and the choice of a path for each. */
#include "route.h"

#include "inspect.h"
#include "rows.h"

#include <stdlib.h>

/* Copies through a temporary buffer, for partly registered memory when no ring is free. */
static cushim_status bounce(const transfer *copy, driver_result *last) {
    enum { BOUNCE_BYTES = 1 << 20 };
    size_t bytes = MIN(bytes_of(copy), BOUNCE_BYTES);
    char *buffer = malloc(bytes);
    if (!buffer)
        return cushim_fail(CUSHIM_ERROR_OUT_OF_MEMORY, copy->call, "no host memory for %zu bytes", bytes);
    chunking cut = cushim_transfer_cut(copy, bytes);
    for (size_t i = 0; i < cut.count && last->result == CUDA_SUCCESS; i++) {
        transfer chunk = cushim_transfer_chunk(copy, &cut, i);
        if (copy->upload)
            cushim_host_copy(&chunk, buffer, 0, bytes_of(&chunk), NULL);
        *last = cushim_transfer_submit_packed(chunk, buffer);
        if (!copy->upload && last->result == CUDA_SUCCESS)
            cushim_host_copy(&chunk, buffer, 0, bytes_of(&chunk), NULL);
    }
    free(buffer);
    return CUSHIM_OK;
}

COLD static cushim_status explain(const transfer *copy, driver_result last) {
    cushim_status status = cushim_driver_failed(copy->call, last.slot, last.result);
    if (status != CUSHIM_ERROR_INVALID_VALUE)
        return status;
    return cushim_add_detail(status,
                             "%zu bytes on the device (at 0x%llx) and %zu on the host (at %p) must each lie "
                             "within one allocation of the right kind",
                             extent_of(copy, copy->device_pitch), copy->device,
                             extent_of(copy, copy->host_pitch), (void *)copy->host);
}

static inline cushim_status status_of(const transfer *copy, driver_result last) {
    return last.result == CUDA_SUCCESS ? CUSHIM_OK : explain(copy, last);
}

static bool is_worth_staging(const cushim_copier *copier, const transfer *copy) {
    return bytes_of(copy) >= copier->min_staged_bytes || rows_suit_kernel(copier, copy);
}

static cushim_status copy_through_buffer(cushim_copier *copier, const transfer *copy, bool driver_refuses) {
    REQUIRE_AS(copy->call, cushim_host_is_mapped(copy), "the %zu bytes at `%s` (%p) are not all mapped",
               extent_of(copy, copy->host_pitch), copy->upload ? "src" : "dst", (void *)copy->host);
    bool stage = is_worth_staging(copier, copy);
    if (stage)
        cushim_pipeline_wake(copier, copy->upload, rows_cpu_cost(copy));
    cushim_status status = CUSHIM_OK;
    driver_result last = cushim_pipeline_wait_for_stream(copy->stream, copy->upload);
    if (last.result == CUDA_SUCCESS) {
        staging_ring *ring = stage ? cushim_staging_take(&copier->staging, bytes_of(copy)) : NULL;
        if (ring)
            last = cushim_rows_stage(copier, ring, copy);
        else if (driver_refuses)
            status = bounce(copy, &last);
        else
            last = cushim_transfer_submit(copy);
    }

    return status == CUSHIM_OK ? status_of(copy, last) : status;
}

/* Staging gains nothing with managed memory, but it serves where the driver refuses the copy. */
static bool can_stage(const cushim_copier *copier, const transfer *copy, bool driver_refuses) {
    return cushim_inspect_device(copy, driver_refuses) && cushim_inspect_stream(copy->stream, &copier->owner);
}

cushim_status cushim_route_transfer(cushim_copier *copier, const transfer *copy) {
    if (is_worth_staging(copier, copy) && cushim_inspect_is_ordinary(copy->host) &&
        can_stage(copier, copy, false))
        return copy_through_buffer(copier, copy, false);
    driver_result last = cushim_transfer_submit(copy);
    /* Partly registered memory is rare, so it is looked for only after the driver has refused a copy. */
    if (last.result == CUDA_ERROR_INVALID_VALUE && cushim_inspect_is_partly_registered(copy) &&
        can_stage(copier, copy, true))
        return copy_through_buffer(copier, copy, true);
    return status_of(copy, last);
}

cushim_status cushim_run_transfer(cushim_copier *copier, const transfer *copy) {
    owner_scope scope;
    cushim_status status = cushim_owner_enter(copy->call, &copier->owner, &scope);
    if (status == CUSHIM_OK)
        status = cushim_route_transfer(copier, copy);
    if (copy->blocking && copy->upload)
        status = finish_blocking_call(copy->call, status);
    owner_leave(scope);
    return status;
}

static cushim_status run_linear(cushim_copier *copier, transfer *copy, cushim_ptr dst, cushim_ptr src,
                                size_t bytes) {
    REQUIRE_HANDLE_AS(copy->call, copier);
    if (bytes == 0)
        return CUSHIM_OK;
    REQUIRE_AS(copy->call, dst, "`dst` is null");
    REQUIRE_AS(copy->call, src, "`src` is null");
    REQUIRE_SIZE(copy->call, bytes);
    set_linear(copy, (char *)(uintptr_t)(copy->upload ? src : dst), copy->upload ? dst : src, bytes);
    return cushim_run_transfer(copier, copy);
}

static cushim_status run_rectangle(cushim_copier *copier, transfer *copy, cushim_ptr dst, cushim_ptr src,
                                   const cushim_rect *shape) {
    REQUIRE_HANDLE_AS(copy->call, copier);
    checked_rect rect;
    TRY(cushim_rect_check(copy->call, &rect, dst, &src, shape));
    if (rect.height <= 1 || (rect.dst.pitch == rect.width_bytes && rect.src.pitch == rect.width_bytes))
        return run_linear(copier, copy, rect.dst.start, rect.src.start, rect.width_bytes * rect.height);
    const rect_side *host = copy->upload ? &rect.src : &rect.dst;
    const rect_side *device = copy->upload ? &rect.dst : &rect.src;
    copy->host = (char *)(uintptr_t)host->start;
    copy->host_pitch = host->pitch;
    copy->device = device->start;
    copy->device_pitch = device->pitch;
    copy->width = rect.width_bytes;
    copy->height = rect.height;
    return cushim_run_transfer(copier, copy);
}

#define UPLOAD(how) (&(transfer){.call = __func__, .upload = true, how})
#define DOWNLOAD(how) (&(transfer){.call = __func__, how})

cushim_status cushim_copier_upload(cushim_copier *copier, cushim_ptr dst, const void *src, size_t bytes) {
    return run_linear(copier, UPLOAD(.blocking = true), dst, (uintptr_t)src, bytes);
}

cushim_status cushim_copier_download(cushim_copier *copier, void *dst, cushim_ptr src, size_t bytes) {
    return run_linear(copier, DOWNLOAD(.blocking = true), (uintptr_t)dst, src, bytes);
}

cushim_status cushim_copier_upload_2d(cushim_copier *copier, cushim_ptr dst, const void *src,
                                      const cushim_rect *rect) {
    return run_rectangle(copier, UPLOAD(.blocking = true), dst, (uintptr_t)src, rect);
}

cushim_status cushim_copier_download_2d(cushim_copier *copier, void *dst, cushim_ptr src,
                                        const cushim_rect *rect) {
    return run_rectangle(copier, DOWNLOAD(.blocking = true), (uintptr_t)dst, src, rect);
}

cushim_status cushim_copier_upload_async(cushim_copier *copier, cushim_ptr dst, const void *src, size_t bytes,
                                         cushim_stream stream) {
    return run_linear(copier, UPLOAD(.stream = stream), dst, (uintptr_t)src, bytes);
}

cushim_status cushim_copier_download_async(cushim_copier *copier, void *dst, cushim_ptr src, size_t bytes,
                                           cushim_stream stream) {
    return run_linear(copier, DOWNLOAD(.stream = stream), (uintptr_t)dst, src, bytes);
}

cushim_status cushim_copier_upload_2d_async(cushim_copier *copier, cushim_ptr dst, const void *src,
                                            const cushim_rect *rect, cushim_stream stream) {
    return run_rectangle(copier, UPLOAD(.stream = stream), dst, (uintptr_t)src, rect);
}

cushim_status cushim_copier_download_2d_async(cushim_copier *copier, void *dst, cushim_ptr src,
                                              const cushim_rect *rect, cushim_stream stream) {
    return run_rectangle(copier, DOWNLOAD(.stream = stream), (uintptr_t)dst, src, rect);
}
