/* Holds the race detector to the brute-force judge of model.h, on seeded random kernels. Each runs with its
 * warps in several orders, and its blocks in ascending and in descending order. */
#include "model.h"

#include "device.h"
#include "mock/check/threads/detector.h"
#include "util/buffer.h"

#include <stdatomic.h>
#include <stdio.h>

enum { KERNELS = 400, SLOW_KERNELS = 10000, FIRST_STEP_LINE = 7 };

static model expected;
static atomic_uint true_reports, false_reports;
static unsigned wrong_bytes;

static void print_access(byte_buffer *text, const step *s, unsigned number) {
    static const char *const types[] = {
        [1] = "u8", [2] = "u16", [4] = "u32", [8] = "v2.u32", [16] = "v4.u32"};
    const char *values = s->size == 16 ? "{%r4, %r5, %r6, %r7}" : s->size == 8 ? "{%r4, %r5}" : "%r4";
    char order[24] = "";
    if (s->strength == VOLATILE)
        snprintf(order, sizeof order, ".volatile");
    else if (s->strength != WEAK)
        snprintf(order, sizeof order, ".%s.%s",
                 s->strength == RELAXED ? "relaxed"
                 : s->kind == SIGNAL    ? "release"
                                        : "acquire",
                 s->is_block_scoped ? "cta" : "gpu");
    if (s->is_flag)
        cushim_buffer_printf(text, "mov.u32 %%r1, %u; mov.u32 %%r4, 1;", DATA_BYTES + 4 * s->first);
    else
        cushim_buffer_printf(
            text,
            "mad.lo.u32 %%r1, %%r13, %u, %u; mad.lo.u32 %%r1, %%r14, %u, %%r1; mad.lo.u32 %%r1, %%r15, %u, "
            "%%r1;"
            "mul.lo.u32 %%r1, %%r1, %u; rem.u32 %%r1, %%r1, %d; mad.lo.u32 %%r4, %%r13, %u, %u;"
            "mov.u32 %%r5, %%r4; mov.u32 %%r6, %%r4; mov.u32 %%r7, %%r4;",
            s->lane_stride, s->first, s->warp_stride, s->block_stride, s->size, DATA_BYTES, s->value_stride,
            s->value);
    cushim_buffer_printf(text, "mad.wide.u32 %%d0, %%r1, 1, %s;", s->is_shared ? "%d1" : "%scratch");
    if (s->kind == AWAIT)
        cushim_buffer_printf(text,
                             "again%u: ld%s.u32 %%r4, [%%d0]; setp.eq.u32 %%p1, %%r4, 1; @!%%p1 bra again%u;",
                             number, order, number);
    else if (s->kind == LOAD) /* An element that is never read would not count. */
        cushim_buffer_printf(text, "ld%s.%s %s, [%%d0]; lop3.b32 %%r4, %%r5, %%r6, %%r7, 0x96;", order,
                             types[s->size], values);
    else
        cushim_buffer_printf(text, "%s%s%s.%s [%%d0], %s;", s->kind == REDUCE ? "red" : "st", order,
                             s->kind == REDUCE ? ".add" : "", types[s->size], values);
}

static void print_barrier(byte_buffer *text, const step *s) {
    int count = 32 * __builtin_popcount(s->warps | s->arriving_warps);
    cushim_buffer_printf(text,
                         "bfe.u32 %%r1, %u, %%r14, 1; setp.ne.u32 %%p1, %%r1, 0;"
                         "@%%p1 barrier.arrive %u, %d; @!%%p1 barrier.sync %u, %d;",
                         s->arriving_warps, s->barrier, count, s->barrier, count);
}

/* Each step has a line. The last barrier keeps all warps alive, since one that has exited counts as arrived.
 */
static char *body_of(const model *m, bool is_reversed) {
    byte_buffer text = {0};
    cushim_buffer_printf(&text,
                         "and.b32 %%r13, %%t, 31; shr.u32 %%r14, %%t, 5; mad.lo.s32 %%r15, %%b, %d, %d; "
                         "cvta.shared.u64 %%d1, area;",
                         is_reversed ? -1 : 1, is_reversed ? BLOCKS - 1 : 0);
    for (unsigned i = 0; i < m->count; i++) {
        const step *s = &m->steps[i];
        cushim_buffer_printf(
            &text,
            "\nbfe.u32 %%r0, %u, %%r13, 1; bfe.u32 %%r1, %u, %%r14, 1; bfe.u32 %%r2, %u, %%r15, 1;"
            "lop3.b32 %%r0, %%r0, %%r1, %%r2, 0x80; setp.eq.u32 %%p0, %%r0, 0; @%%p0 bra after%u;",
            s->lanes, s->warps | s->arriving_warps, s->blocks, i);
        if (s->kind <= AWAIT)
            print_access(&text, s, i);
        else if (s->kind == FENCE)
            cushim_buffer_printf(&text, "fence.acq_rel.%s;", s->is_block_scoped ? "cta" : "gpu");
        else if (s->kind == BARRIER)
            print_barrier(&text, s);
        else
            cushim_buffer_printf(&text,
                                 s->kind == SHUFFLE ? "shfl.sync.idx.b32 %%r1, %%r0, %%r13, 31, %u;"
                                                    : "bar.warp.sync %u;",
                                 s->lanes);
        cushim_buffer_printf(&text, "after%u:", i);
    }
    cushim_buffer_printf(&text, "\nbarrier.sync 0;");
    assert_false(text.failed);
    return text.bytes;
}

static void judge_race(detector_client *client, const thread_race *race, uint64_t count) {
    (void)client, (void)count;
    unsigned a = race->earlier.instruction->line - FIRST_STEP_LINE - 1,
             b = race->later.instruction->line - FIRST_STEP_LINE - 1;
    bool is_true = a < STEP_LIMIT && b < STEP_LIMIT && (expected.races[a][b] || expected.races[b][a]) &&
                   (race->earlier.block != race->later.block || race->earlier.thread != race->later.thread);
    /* Once a race has changed some bytes, the value of an earlier store to them is no longer known. */
    bool is_excused = expected.has_race && a < STEP_LIMIT && b < STEP_LIMIT &&
                      expected.steps[a].kind == STORE && expected.steps[b].kind == STORE;
    if (is_true)
        true_reports++;
    else if (!is_excused && false_reports++ == 0)
        print_message("steps %u and %u are reported, by threads %u and %u\n", a, b, race->earlier.thread,
                      race->later.thread);
}

static void ignore_signal(detector_client *client, uint64_t address, strong_use use) {
    (void)client, (void)address, (void)use;
}

static void judge_footprint(detector_client *client, launch_footprint *footprint) {
    (void)client;
    const shadow_page *page = list_first(&footprint->pages);
    while (page && page->start != MEMORY_ADDRESS + UINT64_C(4) * SCRATCH)
        page = list_after(&footprint->pages, &page->link);
    wrong_bytes = footprint->has_failed || footprint->is_incomplete;
    for (unsigned at = 0; at < SPACE_BYTES; at++) {
        const shadow_line *line = page ? page->lines[at / LINE_SIZE] : NULL;
        uint64_t read = line ? line->touched[RECORD_READ] | line->touched[RECORD_STRONG_READ] : 0;
        wrong_bytes += (read >> at % LINE_SIZE & 1) != expected.is_read[at];
        wrong_bytes += (line && bytes_written(line) >> at % LINE_SIZE & 1) != expected.is_written[at];
    }
    free_shadow_pages(&footprint->pages);
}

static void judge_run(uint64_t seed, unsigned round) {
    detector_client client = {.found = judge_race, .signalling = ignore_signal, .ended = judge_footprint};
    char *body = body_of(&expected, round % 2), declarations[64];
    snprintf(declarations, sizeof declarations, ".shared .align 16 .b8 area[%d];", SPACE_BYTES);
    kernel k = {.declarations = declarations,
                .body = body,
                .threads = BLOCK_THREADS,
                .blocks = BLOCKS,
                .seed = round ? seed + round : 0,
                .host_threads = round == 2 ? 2 : 1};
    assert_true(mock_detector_attach(&k.observers, &client));
    true_reports = false_reports = 0;
    assert_ends(run_kernel(&k), SIMT_FINISHED, "");
    if (false_reports || wrong_bytes || (true_reports != 0) != expected.has_race) {
        puts(body);
        for (unsigned i = 0; i < STEP_LIMIT * STEP_LIMIT; i++)
            if (expected.races[i / STEP_LIMIT][i % STEP_LIMIT])
                printf("steps %u and %u race\n", i % STEP_LIMIT, i / STEP_LIMIT);
        fail_msg("seed %u, round %u: %u true reports, %u false ones, and %u wrong bytes in the footprint",
                 (unsigned)seed, round, true_reports, false_reports, wrong_bytes);
    }
    free(body);
}

static void the_detector_agrees_with_brute_force(void **state) {
    (void)state;
    unsigned count = getenv("CUSHIM_TEST_SLOW") ? SLOW_KERNELS : KERNELS, racy = 0;
    for (uint64_t seed = 1; seed <= count; seed++) {
        generate_kernel(&expected, seed);
        racy += expected.has_race;
        for (unsigned round = 0; round < 3; round++)
            judge_run(seed, round);
    }
    assert_in_range(racy, count / 4, 3 * count / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_detector_agrees_with_brute_force)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
