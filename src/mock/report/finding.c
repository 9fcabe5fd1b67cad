#include "finding.h"

#include "util/buffer.h"
#include "util/json.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const kind_names[] = {
    [CUSHIM_MOCK_FINDING_RACE] = "race",
    [CUSHIM_MOCK_FINDING_SOURCE_CHANGED] = "source-changed",
    [CUSHIM_MOCK_FINDING_LEAK] = "leak",
    [CUSHIM_MOCK_FINDING_USE_AFTER_DESTROY] = "use-after-destroy",
    [CUSHIM_MOCK_FINDING_HANG] = "hang",
    [CUSHIM_MOCK_FINDING_MISUSE] = "misuse",
    [CUSHIM_MOCK_FINDING_UNSUPPORTED] = "unsupported",
    [CUSHIM_MOCK_FINDING_HOST_ACCESS] = "host-access",
    [CUSHIM_MOCK_FINDING_FAULT] = "fault",
    [CUSHIM_MOCK_FINDING_UNINITIALIZED] = "uninitialized",
};

const char *mock_finding_kind_name(cushim_mock_finding_kind kind) {
    return (unsigned)kind < sizeof kind_names / sizeof *kind_names ? kind_names[kind] : NULL;
}

/* Names come from the program and its files, and must not forge lines. */
static void print_clean(byte_buffer *out, const char *before, const char *text) {
    cushim_buffer_printf(out, "%s", before);
    for (; *text; text++)
        cushim_buffer_append(out, (unsigned char)*text < ' ' || *text == 0x7f ? "?" : text, 1);
}

static void print_place(byte_buffer *out, const mock_place *place) {
    cushim_buffer_printf(out, "    in ");
    if (place->has_thread)
        cushim_buffer_printf(out, "block (%u, %u, %u), thread (%u, %u, %u)", place->block[0], place->block[1],
                             place->block[2], place->thread[0], place->thread[1], place->thread[2]);
    else
        cushim_buffer_printf(out, "the kernel");
    if (!place->depth)
        cushim_buffer_printf(
            out, ", at line %u of its PTX (%s)\n", place->ptx_line,
            place->has_line_info
                ? "the optimiser has moved or merged this code; compile with -G for the source line"
                : "compile with -lineinfo for the source line");
    for (unsigned i = 0; i < place->depth; i++) {
        print_clean(out, i ? "      called from " : ", at ", place->lines[i].file);
        cushim_buffer_printf(out, ":%u\n", place->lines[i].line);
    }
}

/* An access may start before its memory. */
static void print_memory(byte_buffer *out, const mock_finding *finding) {
    const mock_finding_memory *memory = &finding->memory;
    if (memory->bytes)
        cushim_buffer_printf(out, "  bytes %" PRId64 " to %" PRId64, (int64_t)memory->offset,
                             (int64_t)(memory->offset + memory->bytes - 1));
    else
        cushim_buffer_printf(out, "  from byte %" PRId64, (int64_t)memory->offset);
    cushim_buffer_printf(out, " of the %" PRIu64, memory->allocation_bytes);
    if (*finding->variable) {
        cushim_buffer_printf(out, " of the %s variable", finding->space);
        print_clean(out, " ", finding->variable);
    } else {
        cushim_buffer_printf(out, " at 0x%" PRIx64, memory->allocation);
    }
    cushim_buffer_printf(out, "\n");
}

static void print_call(byte_buffer *out, const mock_described_call *call, bool with_process) {
    cushim_buffer_printf(out, "  %s by %s", call->action, call->function);
    if (*call->kernel)
        print_clean(out, " of ", call->kernel);
    if (*call->stream)
        cushim_buffer_printf(out, " on %s", call->stream);
    if (with_process)
        cushim_buffer_printf(out, " in process %d", call->process);
    cushim_buffer_printf(out, "\n");
    if (call->place.ptx_line)
        print_place(out, &call->place);
    for (const mock_frame *frame = call->frames; frame < call->frames + call->depth; frame++) {
        print_clean(out, "    at ", *frame->function ? frame->function : "?");
        print_clean(out, " (", frame->file);
        if (frame->line)
            cushim_buffer_printf(out, ":%u)\n", frame->line);
        else
            cushim_buffer_printf(out, "+0x%" PRIx64 ")\n", frame->offset);
    }
}

char *mock_finding_text(const mock_finding *finding) {
    byte_buffer text = {0}, *out = &text;
    cushim_buffer_printf(out, "%s", mock_finding_kind_name(finding->kind));
    print_clean(out, ": ", finding->summary);
    cushim_buffer_printf(out, "\n");
    if (finding->memory.allocation || *finding->variable)
        print_memory(out, finding);
    bool several_processes =
        finding->call_count > 1 && finding->calls[0].process != finding->calls[1].process;
    for (unsigned i = 0; i < finding->call_count; i++)
        print_call(out, &finding->calls[i], several_processes);
    cushim_buffer_printf(out, "  To mend it: %s.\n", finding->remedy);
    print_clean(out, "  To silence it, add this line to a file for --suppress:\n    ", finding->suppression);
    cushim_buffer_printf(out, "\n");
    if (!text.failed)
        return text.bytes;
    free(text.bytes);
    return NULL;
}

static void member(FILE *out, const char *before, const char *name, const char *text) {
    fprintf(out, "%s\"%s\": ", before, name);
    cushim_json_string(out, *text ? text : NULL);
}

static void line_json(FILE *out, const char *before, const mock_source_line *line) {
    member(out, before, "file", line->file);
    fprintf(out, ", \"line\": %u", line->line);
}

static void place_json(FILE *out, const mock_place *place) {
    fprintf(out, ",\n     \"place\": {\"ptx_line\": %u", place->ptx_line);
    if (place->depth)
        line_json(out, ", ", place->lines);
    if (place->has_thread)
        fprintf(out, ", \"block\": [%u, %u, %u], \"thread\": [%u, %u, %u]", place->block[0], place->block[1],
                place->block[2], place->thread[0], place->thread[1], place->thread[2]);
    fputs(", \"called_from\": [", out);
    for (unsigned i = 1; i < place->depth; i++) {
        line_json(out, i > 1 ? ", {" : "{", &place->lines[i]);
        putc('}', out);
    }
    fputs("]}", out);
}

static void memory_json(FILE *out, const mock_finding *finding) {
    const mock_finding_memory *memory = &finding->memory;
    fprintf(out,
            ",\n   \"memory\": {\"allocation\": \"0x%" PRIx64 "\", \"allocation_bytes\": %" PRIu64
            ", \"offset\": %" PRId64 ", \"bytes\": %" PRIu64,
            memory->allocation, memory->allocation_bytes, (int64_t)memory->offset, memory->bytes);
    if (*finding->variable) {
        member(out, ", ", "variable", finding->variable);
        member(out, ", ", "space", finding->space);
    }
    putc('}', out);
}

static void call_json(FILE *out, const mock_described_call *call) {
    member(out, "\n    {", "function", call->function);
    member(out, ", ", "action", call->action);
    member(out, ", ", "kernel", call->kernel);
    member(out, ", ", "stream", call->stream);
    if (call->place.ptx_line)
        place_json(out, &call->place);
    fprintf(out, ", \"process\": %d, \"stack\": [", call->process);
    for (const mock_frame *frame = call->frames; frame < call->frames + call->depth; frame++) {
        member(out, frame == call->frames ? "\n      {" : ",\n      {", "function", frame->function);
        member(out, ", ", frame->line ? "file" : "binary", frame->file);
        fprintf(out, ", \"%s\": %" PRIu64 "}", frame->line ? "line" : "offset",
                frame->line ? frame->line : frame->offset);
    }
    fputs("]}", out);
}

void mock_finding_json(FILE *out, const mock_finding *finding) {
    member(out, "{", "kind", mock_finding_kind_name(finding->kind));
    fprintf(out, ", \"count\": %" PRIu64, finding->count);
    member(out, ", ", "summary", finding->summary);
    member(out, ",\n   ", "remedy", finding->remedy);
    member(out, ", ", "suppression", finding->suppression);
    if (finding->memory.allocation || *finding->variable)
        memory_json(out, finding);
    fputs(",\n   \"calls\": [", out);
    for (unsigned i = 0; i < finding->call_count; i++) {
        fputs(i ? "," : "", out);
        call_json(out, &finding->calls[i]);
    }
    fputs("]}", out);
}
