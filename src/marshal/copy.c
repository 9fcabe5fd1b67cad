#include "rect.h"

static inline cushim_status check_ends(const char *call, cushim_ptr dst, cushim_ptr src, size_t bytes) {
    REQUIRE_AS(call, dst, "`dst` is null");
    REQUIRE_AS(call, src, "`src` is null");
    REQUIRE_SIZE(call, bytes);
    return CUSHIM_OK;
}

static inline cushim_status check_apart(const char *call, cushim_ptr dst, cushim_ptr src, size_t bytes) {
    TRY(check_ends(call, dst, src, bytes));
    REQUIRE_AS(call, (dst > src ? dst - src : src - dst) >= bytes,
               "`dst` (0x%llx) and `src` (0x%llx) overlap within %zu bytes", dst, src, bytes);
    return CUSHIM_OK;
}

static inline cushim_status check_peers(const char *call, cushim_ptr dst, cushim_context dst_context,
                                        cushim_ptr src, cushim_context src_context, size_t bytes) {
    REQUIRE_AS(call, dst_context, "`dst_context` is null");
    REQUIRE_AS(call, src_context, "`src_context` is null");
    return check_apart(call, dst, src, bytes);
}

static inline cushim_status copied(cushim_status status, cushim_ptr dst, cushim_ptr src, size_t bytes) {
    if (status != CUSHIM_ERROR_INVALID_VALUE)
        return status;
    return cushim_add_detail(status,
                             "`bytes` (%zu) at `dst` (0x%llx) and at `src` (0x%llx) must each lie within one "
                             "allocation of the right kind",
                             bytes, dst, src);
}

/* The body of every copy: nothing for zero bytes, else the check and the driver's call. */
#define COPY(status, check, name, ...)                                                                       \
    do {                                                                                                     \
        if (bytes == 0)                                                                                      \
            return CUSHIM_OK;                                                                                \
        TRY(check);                                                                                          \
        IN_CONTEXT(status, __func__, SLOT_##name, dispatch()->exact_##name(__VA_ARGS__));                    \
        (status) = copied(status, (uintptr_t)dst, (uintptr_t)src, bytes);                                    \
    } while (0)

cushim_status cushim_upload(cushim_ptr dst, const void *src, size_t bytes) {
    cushim_status status;
    COPY(status, check_ends(__func__, dst, (uintptr_t)src, bytes), cuMemcpyHtoD_v2, dst, src, bytes);
    return finish(__func__, status);
}

cushim_status cushim_upload_async(cushim_ptr dst, const void *src, size_t bytes, cushim_stream stream) {
    cushim_status status;
    COPY(status, check_ends(__func__, dst, (uintptr_t)src, bytes), cuMemcpyHtoDAsync_v2, dst, src, bytes,
         stream);
    return status;
}

cushim_status cushim_download(void *dst, cushim_ptr src, size_t bytes) {
    cushim_status status;
    COPY(status, check_ends(__func__, (uintptr_t)dst, src, bytes), cuMemcpyDtoH_v2, dst, src, bytes);
    return status;
}

cushim_status cushim_download_async(void *dst, cushim_ptr src, size_t bytes, cushim_stream stream) {
    cushim_status status;
    COPY(status, check_ends(__func__, (uintptr_t)dst, src, bytes), cuMemcpyDtoHAsync_v2, dst, src, bytes,
         stream);
    return status;
}

cushim_status cushim_copy(cushim_ptr dst, cushim_ptr src, size_t bytes) {
    cushim_status status;
    COPY(status, check_apart(__func__, dst, src, bytes), cuMemcpyDtoD_v2, dst, src, bytes);
    return finish(__func__, status);
}

cushim_status cushim_copy_async(cushim_ptr dst, cushim_ptr src, size_t bytes, cushim_stream stream) {
    cushim_status status;
    COPY(status, check_apart(__func__, dst, src, bytes), cuMemcpyDtoDAsync_v2, dst, src, bytes, stream);
    return status;
}

cushim_status cushim_copy_peer(cushim_ptr dst, cushim_context dst_context, cushim_ptr src,
                               cushim_context src_context, size_t bytes) {
    cushim_status status;
    COPY(status, check_peers(__func__, dst, dst_context, src, src_context, bytes), cuMemcpyPeer, dst,
         dst_context, src, src_context, bytes);
    /* The driver may have made the copy without a current context. */
    if (status == CUSHIM_OK)
        CALL_IN_CONTEXT(status, __func__, cuStreamSynchronize, NULL);
    return status;
}

cushim_status cushim_copy_peer_async(cushim_ptr dst, cushim_context dst_context, cushim_ptr src,
                                     cushim_context src_context, size_t bytes, cushim_stream stream) {
    cushim_status status;
    COPY(status, check_peers(__func__, dst, dst_context, src, src_context, bytes), cuMemcpyPeerAsync, dst,
         dst_context, src, src_context, bytes, stream);
    return status;
}

cushim_status cushim_memcpy(void *dst, const void *src, size_t bytes) {
    cushim_status status;
    COPY(status, check_apart(__func__, (uintptr_t)dst, (uintptr_t)src, bytes), cuMemcpy, (uintptr_t)dst,
         (uintptr_t)src, bytes);
    return finish(__func__, status);
}

cushim_status cushim_memcpy_async(void *dst, const void *src, size_t bytes, cushim_stream stream) {
    cushim_status status;
    COPY(status, check_apart(__func__, (uintptr_t)dst, (uintptr_t)src, bytes), cuMemcpyAsync, (uintptr_t)dst,
         (uintptr_t)src, bytes, stream);
    return status;
}
