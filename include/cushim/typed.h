/* The memory and marshal functions for arrays: these macros take the element type T first, and count
 * elements. Each evaluates its arguments once, checks host pointers against T, and returns the
 * status of the function that it stands for. A count that overflows is refused: as too large to
 * allocate, or as an invalid value. */
#ifndef CUSHIM_TYPED_H
#define CUSHIM_TYPED_H

#include <cushim/context.h>
#include <cushim/event.h>
#include <cushim/marshal.h>
#include <cushim/memory.h>
#include <cushim/module.h>
#include <cushim/stream.h>

#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses. */

/* The product, or SIZE_MAX if it overflows, which every function refuses. */
static inline size_t cushim_array_bytes(size_t count, size_t element_bytes) {
    return element_bytes && count > SIZE_MAX / element_bytes ? SIZE_MAX : count * element_bytes;
}
#define CUSHIM_BYTES(T, count) cushim_array_bytes(count, sizeof(T))

/* Names that end in an underscore are not for programs. */
#ifdef __cplusplus
extern "C++" {
template <class T> inline const T *cushim_in_(const T *host) {
    return host;
}
template <class T> inline T *cushim_out_(T *host) {
    return host;
}
template <class T> inline const T *cushim_value_(const T &value) {
    return &value;
}
template <class T, size_t count> inline const T *cushim_list_(const T (&values)[count]) {
    return values;
}
template <class T, size_t count> char (&cushim_length_(const T (&)[count]))[count];
}
#define CUSHIM_IN_(T, host) cushim_in_<T>(host)
#define CUSHIM_OUT_(T, host) cushim_out_<T>(host)
#define CUSHIM_VALUE_(T, value) cushim_value_<T>(value)
#define CUSHIM_LIST_(T, ...) cushim_list_<T>({__VA_ARGS__})
#define CUSHIM_LENGTH_(T, ...) sizeof(cushim_length_<T>({__VA_ARGS__}))
#else
#define CUSHIM_IN_(T, host) ((T const *){(host)})
#define CUSHIM_OUT_(T, host) ((T *){(host)})
#define CUSHIM_VALUE_(T, value) ((T const[1]){(value)})
#define CUSHIM_LIST_(T, ...) ((T const[]){__VA_ARGS__})
#define CUSHIM_LENGTH_(T, ...) (sizeof CUSHIM_LIST_(T, __VA_ARGS__) / sizeof(T))
#endif

/* Pointers */

/* A cushim_ptr as a T *, for the CUDA runtime or managed memory, and back. */
#define CUSHIM_TO_POINTER(T, ptr) ((T *)(uintptr_t)(ptr))
#define CUSHIM_FROM_POINTER(pointer) ((cushim_ptr)(uintptr_t)(pointer))

/* The address `index` elements on; the index may be negative. */
#define CUSHIM_OFFSET(T, ptr, index) ((cushim_ptr)(ptr) + (cushim_ptr)(index) * sizeof(T))

/* Allocating. Where the memory is the host's, `out` is a T **. */

#define CUSHIM_ALLOC(T, out, count) cushim_alloc(out, CUSHIM_BYTES(T, count))
#define CUSHIM_ALLOC_ASYNC(T, out, count, stream) cushim_alloc_async(out, CUSHIM_BYTES(T, count), stream)
#define CUSHIM_ALLOC_PITCHED(T, out, pitch, width, height)                                                   \
    cushim_alloc_pitched(out, pitch, CUSHIM_BYTES(T, width), height)
#define CUSHIM_MANAGED_ALLOC(T, out, count, attach) cushim_managed_alloc(out, CUSHIM_BYTES(T, count), attach)
#define CUSHIM_MANAGED_PREFETCH_ASYNC(T, ptr, count, ordinal, stream)                                        \
    cushim_managed_prefetch_async(ptr, CUSHIM_BYTES(T, count), ordinal, stream)
#define CUSHIM_HOST_ALLOC(T, out, count, flags)                                                              \
    cushim_host_alloc((void **)CUSHIM_OUT_(T *, out), CUSHIM_BYTES(T, count), flags)
#define CUSHIM_HOST_REGISTER(T, host, count, flags)                                                          \
    cushim_host_register(CUSHIM_OUT_(T, host), CUSHIM_BYTES(T, count), flags)

/* Copying and filling */

#define CUSHIM_UPLOAD(T, dst, src, count) cushim_upload(dst, CUSHIM_IN_(T, src), CUSHIM_BYTES(T, count))
#define CUSHIM_UPLOAD_ASYNC(T, dst, src, count, stream)                                                      \
    cushim_upload_async(dst, CUSHIM_IN_(T, src), CUSHIM_BYTES(T, count), stream)
#define CUSHIM_DOWNLOAD(T, dst, src, count) cushim_download(CUSHIM_OUT_(T, dst), src, CUSHIM_BYTES(T, count))
#define CUSHIM_DOWNLOAD_ASYNC(T, dst, src, count, stream)                                                    \
    cushim_download_async(CUSHIM_OUT_(T, dst), src, CUSHIM_BYTES(T, count), stream)
#define CUSHIM_COPY(T, dst, src, count) cushim_copy(dst, src, CUSHIM_BYTES(T, count))
#define CUSHIM_COPY_ASYNC(T, dst, src, count, stream)                                                        \
    cushim_copy_async(dst, src, CUSHIM_BYTES(T, count), stream)
#define CUSHIM_COPY_PEER(T, dst, dst_context, src, src_context, count)                                       \
    cushim_copy_peer(dst, dst_context, src, src_context, CUSHIM_BYTES(T, count))
#define CUSHIM_COPY_PEER_ASYNC(T, dst, dst_context, src, src_context, count, stream)                         \
    cushim_copy_peer_async(dst, dst_context, src, src_context, CUSHIM_BYTES(T, count), stream)

/* T is a scalar of 1, 2, 4 or 8 bytes. */
#define CUSHIM_FILL(T, dst, value, count)                                                                    \
    cushim_fill(dst, CUSHIM_VALUE_(T, value), sizeof(T), CUSHIM_BYTES(T, count))
#define CUSHIM_FILL_ASYNC(T, dst, value, count, stream)                                                      \
    cushim_fill_async(dst, CUSHIM_VALUE_(T, value), sizeof(T), CUSHIM_BYTES(T, count), stream)

#define CUSHIM_UPLOAD_NEW(T, out, src, count)                                                                \
    cushim_upload_new(out, CUSHIM_IN_(T, src), CUSHIM_BYTES(T, count))
#define CUSHIM_DOWNLOAD_NEW(T, out, src, count)                                                              \
    cushim_download_new((void **)CUSHIM_OUT_(T *, out), src, CUSHIM_BYTES(T, count))

/* Literal lists: CUSHIM_UPLOAD_LIST(float, dst, 1, 2, 3) */

static inline cushim_status cushim_upload_new_list_(cushim_ptr *out, size_t *length, const void *src,
                                                    size_t count, size_t element_bytes) {
    cushim_status status = cushim_upload_new(out, src, count * element_bytes);
    if (length)
        *length = status == CUSHIM_OK ? count : 0;
    return status;
}

#define CUSHIM_UPLOAD_LIST(T, dst, ...)                                                                      \
    cushim_upload(dst, CUSHIM_LIST_(T, __VA_ARGS__), CUSHIM_LENGTH_(T, __VA_ARGS__) * sizeof(T))

/* `length`, unless null, receives the number of values. */
#define CUSHIM_UPLOAD_NEW_LIST(T, out, length, ...)                                                          \
    cushim_upload_new_list_(out, length, CUSHIM_LIST_(T, __VA_ARGS__), CUSHIM_LENGTH_(T, __VA_ARGS__),       \
                            sizeof(T))

/* Values in stream order. T has 4 or 8 bytes; any other does not compile. */

static inline uint64_t cushim_bits_(const void *value, size_t bytes) {
    uint32_t narrow = 0;
    uint64_t wide = 0;
    memcpy(bytes == 4 ? (void *)&narrow : (void *)&wide, value, bytes);
    return wide | narrow;
}

#define CUSHIM_BY_WIDTH_(T, function, stream, ptr, value, flags)                                             \
    (sizeof(char[sizeof(T) == 4 || sizeof(T) == 8 ? sizeof(T) : SIZE_MAX]) == 4                              \
         ? function##32(stream, ptr, (uint32_t)cushim_bits_(CUSHIM_VALUE_(T, value), sizeof(T)), flags)      \
         : function##64(stream, ptr, cushim_bits_(CUSHIM_VALUE_(T, value), sizeof(T)), flags))
#define CUSHIM_STREAM_WRITE(T, stream, dst, value, flags)                                                    \
    CUSHIM_BY_WIDTH_(T, cushim_stream_write, stream, dst, value, flags)
#define CUSHIM_STREAM_WAIT(T, stream, src, value, flags)                                                     \
    CUSHIM_BY_WIDTH_(T, cushim_stream_wait, stream, src, value, flags)

/* Scopes */

#define CUSHIM_WITH_ALLOC(T, count, body, user) cushim_with_alloc(CUSHIM_BYTES(T, count), body, user)
#define CUSHIM_WITH_UPLOAD(T, src, count, body, user)                                                        \
    cushim_with_upload(CUSHIM_IN_(T, src), CUSHIM_BYTES(T, count), body, user)

/* With gcc and clang, a variable declared with one of these is released on every way out of its
 * block, but for longjmp() and exit(). Initialise it: `CUSHIM_AUTO_PTR buffer = 0;`. */
#ifdef __GNUC__
#define CUSHIM_CLEANUP_(name, type, release)                                                                 \
    static inline void cushim_cleanup_##name##_(type *variable) {                                            \
        (void)release(*variable);                                                                            \
    }
CUSHIM_CLEANUP_(ptr, cushim_ptr, cushim_free)
CUSHIM_CLEANUP_(stream, cushim_stream, cushim_stream_destroy)
CUSHIM_CLEANUP_(event, cushim_event, cushim_event_destroy)
CUSHIM_CLEANUP_(module, cushim_module, cushim_module_unload)
static inline void cushim_cleanup_host_(void *variable) {
    void *host;
    memcpy(&host, variable, sizeof host);
    (void)cushim_host_free(host);
}

#define CUSHIM_AUTO_PTR __attribute__((cleanup(cushim_cleanup_ptr_))) cushim_ptr
#define CUSHIM_AUTO_STREAM __attribute__((cleanup(cushim_cleanup_stream_))) cushim_stream
#define CUSHIM_AUTO_EVENT __attribute__((cleanup(cushim_cleanup_event_))) cushim_event
#define CUSHIM_AUTO_MODULE __attribute__((cleanup(cushim_cleanup_module_))) cushim_module
/* For memory from cushim_host_alloc(). */
#define CUSHIM_AUTO_HOST(T) __attribute__((cleanup(cushim_cleanup_host_))) __typeof__(T *)
#endif

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
