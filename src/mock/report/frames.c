#include "frames.h"

#include "mock/instance/names.h"
#include "util/numbers.h"

#include <string.h>

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool starts_with_any(const char *text, const char *const *starts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (starts_with(text, starts[i]))
            return true;
    return false;
}

void mock_plain_function_name(char out[PLAIN_NAME_SIZE], const char *name) {
    static const char anonymous[] = "(anonymous namespace)::";
    size_t length = 0;
    for (unsigned depth = 0; *name && length < PLAIN_NAME_SIZE - 1; name++) {
        if (strncmp(name, anonymous, strlen(anonymous)) == 0)
            name += strlen(anonymous) - 1;
        else if (*name == '<' || (*name == '>' && depth))
            depth = *name == '<' ? depth + 1 : depth - 1;
        else if (!depth && (*name == '(' || *name == '['))
            break;
        else if (!depth && *name == ' ' && name[1] != '<')
            length = 0;
        else if (!depth && *name != ' ')
            out[length++] = *name;
    }
    out[length] = '\0';
}

bool mock_binary_is_hidden(const char *path) {
    static const char *const starts[] = {"libcushim.",
                                         "libcushim-mock.",
                                         "libcushim-runtime.",
                                         "libcuda.so",
                                         "libcudart",
                                         "libc.so",
                                         "libc-2.",
                                         "libpthread",
                                         "ld-linux",
                                         "ld-musl",
                                         "linux-vdso",
                                         "libstdc++.",
                                         "libc++.",
                                         "libasan.",
                                         "libtsan.",
                                         "libclang_rt.",
                                         "vgpreload_",
                                         "libcushim-0.dll",
                                         "libcushim-mock-0.dll",
                                         "ntdll.dll",
                                         "kernel32.dll",
                                         "KERNEL32.DLL"};
    const char *slash = strrchr(path, '/');
    return starts_with_any(slash ? slash + 1 : path, starts, COUNT_OF(starts));
}

/* cushim_mock_sweep() calls the program, so the frames within it need not be ours. */
static bool only_calls_the_driver(const mock_frame *frame) {
    return starts_with(frame->function, "cushim_") && !starts_with(frame->function, "cushim_mock_sweep");
}

/* Where cushim is linked statically, only its external functions tell by their names. The others lie under
 * the same top folder as those. Gives the length of that folder in the frame's file, or 0. */
static size_t our_top_folder(const mock_frame *frame) {
    size_t length = 0;
    for (const char *at = frame->file; frame->line && starts_with(frame->function, "cushim_") && *at; at++)
        if (starts_with(at, "/src/") || starts_with(at, "/loader/"))
            length = (size_t)(at - frame->file);
    return length;
}

static bool is_ours(const mock_frame *frame, const mock_frame *first, const mock_frame *end) {
    for (const mock_frame *other = first; other < end; other++) {
        size_t top = our_top_folder(other);
        if (top && strncmp(frame->file, other->file, top) == 0 &&
            (starts_with(frame->file + top, "/src/") || starts_with(frame->file + top, "/loader/")))
            return true;
        if (other > frame && !frame->line && only_calls_the_driver(other) &&
            strcmp(frame->binary, other->binary) == 0)
            return true;
    }
    return starts_with(frame->function, "cushim_");
}

/* Without debug information only its name tells that a function comes from a header of the toolkit or of the
 * C++ library. Most of cuda_runtime.h's are overloads of the runtime's functions, such as cudaMalloc<T>. */
static bool is_named_as_in_a_header(const char *function) {
    static const char *const starts[] = {"cudaLaunchKernelEx", "cudaOccupancyMax", "thrust::", "cub::",
                                         "cuda::std::",        "cuda::__",         "std::",    "__gnu_cxx::"};
    char plain[PLAIN_NAME_SIZE];
    mock_plain_function_name(plain, function);
    return mock_find_runtime_function(plain) >= 0 || starts_with_any(plain, starts, COUNT_OF(starts));
}

static bool is_generated(const mock_frame *frame) {
    static const char *const starts[] = {"__cuda",  "__libc_", "__interceptor_",
                                         "__asan_", "__tsan_", "__sti__"};
    return starts_with_any(frame->function, starts, COUNT_OF(starts)) ||
           strcmp(frame->function, "_start") == 0 || strstr(frame->function, "__device_stub_") ||
           (frame->line ? mock_is_toolkit_header(frame->file) : is_named_as_in_a_header(frame->function));
}

void mock_keep_own_frames(mock_described_call *out, const mock_frame *frames, size_t count) {
    out->depth = 0;
    for (const mock_frame *frame = frames; frame < frames + count && out->depth < FRAME_LIMIT; frame++)
        if (!is_generated(frame) && !is_ours(frame, frames, frames + count))
            out->frames[out->depth++] = *frame;
    if (out->depth)
        return;
    for (; out->depth < MIN(count, (size_t)FRAME_LIMIT); out->depth++)
        out->frames[out->depth] = frames[out->depth];
}
