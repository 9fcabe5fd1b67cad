#include "place.h"

#include "ptx/instruction.h"
#include "util/numbers.h"

#include <stdio.h>
#include <string.h>

bool mock_is_toolkit_header(const char *path) {
    static const char *const signs[] = {"/usr/include/",
                                        "/bin/../include/",
                                        "/bin/..//include/",
                                        "-linux/include/",
                                        "/include/cccl/",
                                        "/include/crt/",
                                        "/include/cuda_runtime",
                                        "/include/cub/",
                                        "/include/thrust/",
                                        "/include/cuda/std/",
                                        "/include/cuda/__",
                                        "/include/cooperative_groups",
                                        "/include/c++/",
                                        "/cuda/include/",
                                        "/site-packages/nvidia/",
                                        "/__clang_cuda_",
                                        "__nv_nvrtc_builtin_header"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(path, signs[i]))
            return true;
    /* Such as /usr/local/cuda-13.0/include/. */
    const char *version = strstr(path, "/cuda-");
    version = version ? version + strlen("/cuda-") : "";
    size_t length = strspn(version, "0123456789.");
    return length && strncmp(version + length, "/include/", strlen("/include/")) == 0;
}

static void add_line(mock_place *place, const ptx_location *location) {
    bool is_in_toolkit = mock_is_toolkit_header(location->file);
    if (place->is_in_toolkit && !is_in_toolkit)
        place->depth = 0;
    if (!place->depth)
        place->is_in_toolkit = is_in_toolkit;
    if (place->depth == PLACE_DEPTH || is_in_toolkit != place->is_in_toolkit)
        return;
    mock_source_line *added = &place->lines[place->depth];
    /* Of a long path the end says most. */
    size_t length = strlen(location->file);
    snprintf(added->file, sizeof added->file, "%s",
             location->file + length - MIN(length, sizeof added->file - 1));
    added->line = location->line;
    /* A recursion is shown once. */
    if (!place->depth || added[-1].line != added->line || strcmp(added[-1].file, added->file) != 0)
        place->depth++;
}

void mock_place_add_caller(mock_place *place, const ptx_instruction *call) {
    /* Line 0 marks code that the compiler has made from several lines. */
    for (const ptx_location *at = &call->source; at; at = at->inlined_at)
        if (at->file && at->line)
            add_line(place, at);
}

mock_place mock_place_of(const ptx_instruction *instruction, const uint32_t block[3],
                         const uint32_t thread[3]) {
    mock_place place = {0};
    if (!instruction)
        return place;
    place.ptx_line = instruction->line;
    place.has_line_info = instruction->source.file != NULL;
    place.has_thread = block && thread;
    if (place.has_thread) {
        memcpy(place.block, block, sizeof place.block);
        memcpy(place.thread, thread, sizeof place.thread);
    }
    mock_place_add_caller(&place, instruction);
    return place;
}
