#include "coverage.h"

#include "lcov.h"
#include "mock/instance/observer.h"
#include "mock/instance/settings.h"
#include "mock/kernel/image.h"
#include "mock/report/place.h"
#include "mock/report/shared_state.h"
#include "util/array.h"

#include <unistd.h>

static struct {
    char *path;
    mock_image **images; /* held, and not yet in the table */
    size_t image_count, image_capacity;
    lcov_table table;
    size_t folded_count; /* of the table's records, when it was last folded */
    size_t images_without_lines;
} coverage;

static bool is_users(const ptx_location *location) {
    return location->file && location->line && !mock_is_toolkit_header(location->file);
}

static bool is_within(const ptx_location *location, const ptx_location *call) {
    while (location && (location->file != call->file || location->line != call->line))
        location = location->inlined_at;
    return location;
}

/* An instruction counts for its own line, and for the calls that it is inlined into. Those have been executed
 * as often as their first instructions, whatever loops follow. */
static void add_lines(lcov_table *table, const ptx_instruction *instruction, bool is_first, uint64_t count) {
    /* A deeper chain is cut off, which keeps the cost linear. */
    enum { DEEPEST = 64 };
    const ptx_location *at = &instruction->source;
    for (unsigned depth = 0; at && depth < DEEPEST; at = at->inlined_at, depth++) {
        if (!is_users(at))
            continue;
        bool enters = !depth || is_first || !is_within(&instruction[-1].source, at);
        mock_lcov_add(table, (lcov_record){.file = at->file,
                                           .kind = LCOV_LINE,
                                           .line = at->line,
                                           .count = enters ? count : count != 0});
    }
}

static void add_branch(lcov_table *table, const ptx_location *at, uint32_t index, const simt_counts *counts) {
    uint64_t executed = counts->executed, reached = counts->reached;
    lcov_record record = {
        .file = at->file, .kind = LCOV_BRANCH, .line = at->line, .condition = index, .count = executed};
    mock_lcov_add(table, record);
    record.outcome = 1;
    record.count = reached - MIN(executed, reached);
    mock_lcov_add(table, record);
}

static void add_entry(lcov_table *table, const ptx_function *function, uint64_t count) {
    const ptx_location *at = &function->instructions->source;
    for (uint32_t i = 1; !at->line && i < function->instruction_count; i++)
        at = &function->instructions[i].source;
    while (at->inlined_at)
        at = at->inlined_at;
    if (is_users(at))
        mock_lcov_add(table,
                      (lcov_record){at->file, LCOV_FUNCTION, function->name, at->line, .count = count});
}

/* Within a function, a line has been executed as often as its busiest instruction. */
static void add_function(const ptx_function *function, const simt_counts *counts) {
    lcov_table own = {0};
    add_entry(&own, function, counts->reached);
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const ptx_instruction *instruction = &function->instructions[i];
        if (instruction->guard && is_users(&instruction->source))
            add_branch(&own, &instruction->source, i, &counts[i]);
        if (counts[i].reached || simt_starts_line(function, i))
            add_lines(&own, instruction, i == 0, counts[i].reached);
    }
    mock_lcov_fold(&own, true);
    /* Numbering a line's conditions from 0 lets those of a template's instances add up. */
    uint32_t condition = 0;
    for (size_t i = 0; i < own.count; i++) {
        lcov_record record = own.records[i];
        const lcov_record *before = i ? &own.records[i - 1] : NULL;
        bool is_on_same_line = before && before->kind == record.kind && before->file == record.file &&
                               before->line == record.line;
        record.condition = condition = is_on_same_line ? condition + !record.outcome : 0;
        mock_lcov_add(&coverage.table, record);
    }
    coverage.table.failed |= own.failed;
    mock_lcov_clear(&own);
}

static void add_image(const mock_image *image) {
    const ptx_program *program = image->program;
    bool has_lines = false;
    for (uint32_t i = 0; i < program->function_count; i++) {
        const ptx_function *function = &program->functions[i];
        if (!function->instruction_count)
            continue;
        add_function(function, image->counts[i]);
        has_lines |= function->instructions[function->instruction_count - 1].source.file != NULL;
    }
    coverage.images_without_lines += !has_lines && image->kernel_count;
    if (coverage.table.count > 2 * coverage.folded_count) {
        mock_lcov_fold(&coverage.table, false);
        coverage.folded_count = coverage.table.count;
    }
}

/* Lets go of the images that nothing else holds, so that a program may load and unload without end. */
static void collect_unloaded(void) {
    size_t kept = 0;
    for (size_t i = 0; i < coverage.image_count; i++) {
        mock_image *image = coverage.images[i];
        if (image->references > 1) {
            coverage.images[kept++] = image;
            continue;
        }
        add_image(image);
        mock_image_drop(image);
    }
    coverage.image_count = kept;
}

/* One allocation has the pointers, and then the counts. */
static simt_counts **new_counts(const ptx_program *program) {
    size_t total = 0;
    for (uint32_t i = 0; i < program->function_count; i++)
        total += program->functions[i].instruction_count;
    simt_counts **counts =
        calloc(1, program->function_count * sizeof(void *) + (total + 1) * sizeof(simt_counts));
    simt_counts *next = counts ? (simt_counts *)(counts + program->function_count) : NULL;
    for (uint32_t i = 0; counts && i < program->function_count; i++) {
        counts[i] = next;
        next += program->functions[i].instruction_count;
    }
    return counts;
}

static void image_loaded(mock_image *image) {
    if (!image->is_runnable) {
        coverage.images_without_lines++;
        return;
    }
    collect_unloaded();
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
    if (ARRAY_RESERVE(coverage.images, coverage.image_capacity, coverage.image_count + 1))
        image->counts = new_counts(image->program);
    if (image->counts)
        coverage.images[coverage.image_count++] = mock_image_hold(image);
    else
        coverage.table.failed = true;
}

void mock_coverage_start(const char *path) {
    static const mock_observer observer = {.image_loaded = image_loaded};
    char trimmed[PATH_SIZE];
    path = mock_path_as_meant(trimmed, path);
    /* The program may change its directory. */
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    if (asprintf(&coverage.path, "%s%s%s", folder ? folder : "", folder ? "/" : "", path) < 0)
        coverage.path = NULL;
    free(folder);
    mock_observer_add(&observer);
}

void mock_coverage_save(void) {
    if (!coverage.path)
        return;
    for (size_t i = 0; i < coverage.image_count; i++)
        add_image(coverage.images[i]);
    mock_shared()->modules_without_lines += coverage.images_without_lines;
    int error = mock_lcov_add_to_file(&coverage.table, coverage.path);
    if (error)
        mock_shared()->coverage_error = error;
}
