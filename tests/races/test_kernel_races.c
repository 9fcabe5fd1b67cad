/* The race checks on kernels, through the driver's calls: their groups, their limits, and the kinds of work
 * and memory that the programs in ../bugs do not have. */
#include "fixture.h"

#include <stdatomic.h>
#include <unistd.h>

/* Its body has the address of the thread's element in `at`: the threads' elements lie `stride` bytes apart.
 */
#define KERNEL(name, body)                                                                                   \
    ".visible .entry " name "(.param .u64 first, .param .u32 stride, .param .u64 second) {\n"                \
    ".reg .u64 at, flag, d; .reg .u32 i, r, t, s; .reg .pred p; .shared .align 8 .b8 area[264];"             \
    "ld.param.u64 at, [first]; ld.param.u64 flag, [second]; ld.param.u32 r, [stride]; mov.u32 t, %tid.x;"    \
    "mov.u32 i, %ctaid.x; mov.u32 s, %ntid.x; mad.lo.u32 i, i, s, t; mad.wide.u32 at, i, r, at;\n" body      \
    "\n}\n"

/* The second warp reads what the first has written, after an mbarrier or before it. */
#define HAND_OVER(early, late)                                                                               \
    "setp.eq.u32 p, t, 0; @p mbarrier.init.shared.b64 [area + 256], 64; bar.sync 0;"                         \
    "mov.u32 s, area; and.b32 r, t, 31; mad.lo.u32 s, r, 4, s; setp.lt.u32 p, t, 32; @p st.shared.u32 [s], " \
    "t;"                                                                                                     \
    "mbarrier.arrive.shared.b64 d, [area + 256];" early                                                      \
    "again: mbarrier.test_wait.shared.b64 p, [area + 256], d; @!p bra again;" late

/* Thread 0 sets a flag in shared memory, reads a word, sets a second flag, and then makes `stride` further
 * stores. Thread 32 waits for one of the flags, and overwrites the word that was read. */
#define OVERWRITE_AFTER(awaited)                                                                             \
    "st.shared.v2.u32 [area], {0, 0}; bar.sync 0; setp.eq.u32 p, t, 32; @p bra again; setp.ne.u32 p, t, 0; " \
    "@p ret;"                                                                                                \
    "st.volatile.shared.u32 [area + 4], 1; ld.shared.u32 s, [area + 8]; st.volatile.shared.u32 [area], 1;"   \
    "more: st.volatile.shared.u32 [area + 12], r; setp.ne.u32 p, r, 0; sub.u32 r, r, 1; @p bra more; ret;"   \
    "again: ld.volatile.shared.u32 r, " awaited                                                              \
    "; setp.eq.u32 p, r, 0; @p bra again; st.shared.u32 [area + 8], 5;"

/* clang-format off */
static const char ptx[] = ".version 8.0\n.target sm_80\n.address_size 64\n"
    ".extern .func (.param .b64 block) malloc(.param .b64 size);\n"
    KERNEL("store", "st.u32 [at], i;")
    KERNEL("load", "ld.u32 r, [at];")
    KERNEL("arrive", "")
    KERNEL("count", "red.add.u32 [at], 1;")
    KERNEL("store_then_signal", "st.u32 [at], i; membar.sys; st.volatile.u32 [flag], 1;")
    KERNEL("signal_then_await", "st.u32 [at], 7; membar.gl; st.volatile.u32 [flag], 1;"
                                "again: ld.volatile.u32 r, [flag + 4]; setp.eq.u32 p, r, 0; @p bra again;")
    KERNEL("await_then_load", "again: ld.volatile.u32 r, [flag]; setp.eq.u32 p, r, 0; @p bra again;"
                              "membar.gl; ld.u32 r, [at];")
    KERNEL("ticket_then_store", "atom.add.u32 r, [flag], 1; st.u32 [at], r;")
    KERNEL("ticket_then_linger", "atom.add.u32 r, [flag], 1; st.u32 [at], r;"
                                 "again: ld.volatile.u32 r, [at + 8192]; setp.eq.u32 p, r, 0; @p bra again;")
    KERNEL("claim_then_collide", "atom.exch.b32 r, [at], 1; st.u32 [flag], i; st.shared.u32 [area], r;")
    KERNEL("swap_loop", "ld.u32 r, [at]; again: mov.u32 t, r; add.u32 s, t, 1; atom.cas.b32 r, [at], t, s;"
                        "setp.ne.u32 p, r, t; @p bra again;")
    KERNEL("read_then_last_stores", "ld.u32 r, [flag]; bar.sync 0; mov.u32 r, %nctaid.x; mul.lo.u32 r, r, s;"
                                    "add.u32 i, i, 1; setp.eq.u32 p, i, r; @p st.u32 [flag], 1;")
    KERNEL("overwrite_after_early_flag", OVERWRITE_AFTER("[area + 4]"))
    KERNEL("overwrite_after_late_flag", OVERWRITE_AFTER("[area]"))
    KERNEL("collide_in_heap", "setp.ne.u32 p, t, 0; @p bra share; call (d), malloc, (24); st.shared.u64 [area], d;"
                              "share: bar.sync 0; ld.shared.u64 d, [area]; st.u32 [d + 8], t;")
    KERNEL("wait_then_read", HAND_OVER("", "ld.shared.u32 r, [s];"))
    KERNEL("read_then_wait", HAND_OVER("ld.shared.u32 r, [s];", ""));
/* clang-format on */

enum { BYTES = 1 << 20 };

static CUmodule module;
static cushim_stream a, b;
static cushim_ptr data, flags;

static void prepare(void) {
    assert_ok(cushim_module_load(&module, ptx) | cushim_alloc(&data, BYTES) | cushim_alloc(&flags, 8));
    assert_ok(cushim_stream_create(&a, CUSHIM_STREAM_NON_BLOCKING) |
              cushim_stream_create(&b, CUSHIM_STREAM_NON_BLOCKING));
    assert_ok(cuMemsetD8(data, 0, BYTES) | cuMemsetD8(flags, 0, 8) | cuCtxSynchronize());
}

static int teardown(void **state) {
    cushim_stream_destroy(a);
    cushim_stream_destroy(b);
    cushim_free(data);
    cushim_free(flags);
    cushim_module_unload(module);
    return fixture_teardown(state);
}
#define RACE_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_setup, teardown)

static void launch(const char *name, unsigned blocks, unsigned threads, cushim_ptr first, uint32_t stride,
                   CUstream stream) {
    CUfunction kernel;
    assert_ok(cuModuleGetFunction(&kernel, module, name));
    assert_ok(cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream,
                             (void *[]){&first, &stride, &flags}, NULL));
}

static void expect_none(void) {
    assert_ok(cuCtxSynchronize());
    assert_int_equal(cushim_mock_finding_count(), 0);
}

static void expect_race(const char *text) {
    assert_ok(cuCtxSynchronize());
    assert_int_equal(cushim_mock_finding_count(), 1);
    assert_contains(cushim_mock_finding_at(0)->text, text);
    expect_findings(CUSHIM_MOCK_FINDING_RACE);
}

static void race_in_both_ways(unsigned skip_checks) {
    USE_MOCK(.skip_checks = skip_checks);
    prepare();
    launch("store", 1, 2, data, 0, a);
    launch("load", 1, 1, data, 0, b);
}

static void without_kernel_races_streams_are_still_compared(void **state) {
    (void)state;
    race_in_both_ways(CUSHIM_MOCK_CHECK_KERNEL_RACES);
    expect_race("a read is not ordered after a write");
}

static void kernel_races_can_be_the_only_check(void **state) {
    (void)state;
    race_in_both_ways(CUSHIM_MOCK_CHECK_ALL & ~CUSHIM_MOCK_CHECK_KERNEL_RACES);
    expect_race("two writes of different values by lanes of one warp");
}

static void skipping_races_skips_both(void **state) {
    (void)state;
    race_in_both_ways(CUSHIM_MOCK_CHECK_RACES);
    expect_none();
}

static void many_threads_with_one_mistake_are_one_finding(void **state) {
    (void)state;
    USE_MOCK(.threads = 3);
    prepare();
    launch("store", 512, 256, data + 40, 0, a);
    assert_ok(cuCtxSynchronize());
    assert_true(cushim_mock_finding_at(0)->count >= 512);
    expect_race("bytes 40 to 43 of the");
}

/* The shadow keeps few of the reads, and those of the writer's own block are ordered. */
static void one_write_among_very_many_reads_is_found(void **state) {
    (void)state;
    USE_MOCK(.threads = 3);
    prepare();
    launch("read_then_last_stores", 1, 1024, data, 0, a);
    expect_none();
    launch("read_then_last_stores", 100, 1024, data, 0, a);
    expect_race("a read and a write by threads of different blocks");
}

static void an_mbarrier_orders_only_what_follows_the_wait(void **state) {
    (void)state;
    USE_MOCK(.threads = 1);
    prepare();
    launch("wait_then_read", 2, 64, data, 0, a);
    expect_none();
    launch("read_then_wait", 2, 64, data, 0, a);
    expect_race("of the shared variable area");
}

/* Each thread's atomic has a word of its own, whose releases outgrow the budget of the observation order. */
static void a_launch_with_very_many_atomics_is_still_checked(void **state) {
    (void)state;
    USE_MOCK(.threads = 2);
    prepare();
    launch("ticket_then_store", 512, 256, data, 4, a);
    expect_none();
    launch("claim_then_collide", 512, 256, data, 4, a);
    expect_race("two writes of different values");
}

static void kernels_on_interleaved_words_do_not_race(void **state) {
    (void)state;
    USE_MOCK(.threads = 2);
    prepare();
    for (int round = 0; round < 20; round++) {
        launch("store", 8, 256, data, 8, a);
        launch("store", 8, 256, data + 4, 8, b);
    }
    expect_none();
}

static void a_later_kernel_hides_only_the_bytes_that_it_has_too(void **state) {
    (void)state;
    USE_MOCK(.threads = 1);
    prepare();
    launch("store", 1, 64, data, 4, a);
    launch("store", 1, 63, data, 4, a);
    launch("load", 1, 64, data, 4, a);
    for (cushim_ptr page = 1; page < 40; page++)
        launch("store", 1, 64, data + 4096 * page, 4, a);
    assert_ok(cuMemcpyDtoDAsync(flags, data + 252, 8, b));
    expect_race("thread (63, 0, 0)");
}

static void atomics_of_two_streams_do_not_race(void **state) {
    (void)state;
    USE_MOCK(.threads = 2);
    prepare();
    launch("count", 4, 64, data, 0, a);
    launch("count", 4, 64, data, 0, b);
    expect_none();
    launch("swap_loop", 2, 8, data, 0, a);
    launch("swap_loop", 2, 8, data, 0, b);
    expect_none();
    launch("count", 4, 64, data, 0, a);
    launch("load", 1, 1, data, 0, b);
    expect_race("updated atomically");
}

static void a_shared_counter_orders_no_streams(void **state) {
    (void)state;
    USE_MOCK(.threads = 1);
    prepare();
    launch("ticket_then_store", 1, 1, data, 0, a);
    launch("ticket_then_store", 1, 1, data, 0, b);
    expect_race("two writes of the same bytes");
}

/* The pause only makes it likely that the second kernel ends while the first runs. The verdict is the same.
 */
static void nor_does_it_while_one_kernel_still_runs(void **state) {
    (void)state;
    USE_MOCK(.threads = 2, .hang_milliseconds = 60000);
    prepare();
    launch("ticket_then_linger", 1, 1, data, 0, a);
    usleep(30000);
    launch("ticket_then_store", 1, 1, data, 0, b);
    usleep(30000);
    assert_ok(cushim_stream_write32(NULL, data + 8192, 1, 0));
    expect_race("two writes of the same bytes");
}

static void note_arrival(const cushim_mock_launch *launch) {
    *(atomic_bool *)launch->user = true;
}

/* Returns once the stream's work has finished, in a way that the checks cannot see. */
static void await_unseen(CUstream stream) {
    static atomic_bool has_arrived;
    has_arrived = false;
    assert_ok(cushim_mock_add_kernel(
        &(cushim_mock_kernel){.name = "arrive", .run = note_arrival, .user = &has_arrived}));
    launch("arrive", 1, 1, data, 0, stream);
    while (!has_arrived)
        usleep(1000);
}

/* A kernel that was still running might yet set the word, so the wait would follow it too. */
static void a_value_wait_follows_only_the_kernel_that_set_its_word(void **state) {
    (void)state;
    USE_MOCK(.threads = 1);
    prepare();
    launch("store_then_signal", 1, 1, data, 0, a);
    launch("store", 1, 1, flags + 4, 0, a);
    await_unseen(a);
    assert_ok(cuStreamWaitValue32(b, flags, 1, CU_STREAM_WAIT_VALUE_EQ));
    launch("load", 1, 1, data, 0, b);
    assert_ok(cuMemsetD8Async(flags + 7, 0, 1, b));
    expect_race("bytes 7 to 7 of the 8");
}

/* The first kernel is still running while the other stream uses its result. */
static void work_may_follow_a_kernel_that_has_not_finished(void **state) {
    (void)state;
    USE_MOCK(.threads = 2);
    prepare();
    for (int by_kernel = 0; by_kernel < 2; by_kernel++) {
        launch("signal_then_await", 1, 1, data, 0, a);
        if (by_kernel)
            launch("await_then_load", 1, 1, data, 0, b);
        else
            assert_ok(cuStreamWaitValue32(b, flags, 1, CU_STREAM_WAIT_VALUE_EQ));
        assert_ok(cuMemsetD32Async(data, 3, 8, b) | cuStreamWriteValue32(b, flags + 4, 1, 0));
        expect_none();
        assert_ok(cuMemsetD8(flags, 0, 8) | cuCtxSynchronize());
    }
}

static void a_kernel_follows_the_work_that_set_its_flag(void **state) {
    (void)state;
    USE_MOCK(.threads = 2);
    prepare();
    for (int way = 0; way < 3; way++) {
        launch("store", 1, 8, data, 4, a);
        if (way == 0)
            launch("store_then_signal", 1, 1, data, 0, a);
        else
            assert_ok(way == 1 ? cuStreamWriteValue32(a, flags, 1, 0) : cuMemsetD32Async(flags, 1, 1, a));
        launch("await_then_load", 1, 8, data, 4, b);
        expect_none();
        assert_ok(cuMemsetD8(flags, 0, 8) | cuCtxSynchronize());
    }
}

static void a_kernel_must_precede_an_unmapping(void **state) {
    (void)state;
    USE_MOCK(.threads = 1);
    /* A kernel that runs after the unmapping faults instead. */
    assert_ok(cushim_mock_remove());
    assert_ok(cushim_mock_install(
        &(cushim_mock_options)CUSHIM_MOCK_OPTIONS(.schedule = CUSHIM_MOCK_SCHEDULE_EAGER, .threads = 1)));
    prepare();
    enum { GRANULE = 2 << 20 };
    CUmemLocation device = {.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle physical;
    CUdeviceptr mapped;
    assert_ok(cuMemCreate(&physical, GRANULE,
                          &(CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = device},
                          0));
    assert_ok(cuMemAddressReserve(&mapped, GRANULE, 0, 0, 0));
    assert_ok(cuMemMap(mapped, GRANULE, 0, physical, 0));
    assert_ok(
        cuMemSetAccess(mapped, GRANULE, &(CUmemAccessDesc){device, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1));
    launch("store", 1, 1, mapped, 0, a);
    assert_ok(cuMemUnmap(mapped, GRANULE));
    expect_race("memory is freed while other work may still use it");
    assert_ok(cuMemRelease(physical) | cuMemAddressFree(mapped, GRANULE));
}

static void a_flag_in_shared_memory_orders_only_the_reads_before_it(void **state) {
    (void)state;
    prepare();
    for (uint32_t further_stores = 0; further_stores <= 200; further_stores += 100) {
        launch("overwrite_after_late_flag", 2, 64, data, further_stores, a);
        expect_none();
        launch("overwrite_after_early_flag", 1, 64, data, further_stores, a);
        expect_race("in shared memory, a read and a write");
    }
}

static void a_race_in_the_heap_names_its_block(void **state) {
    (void)state;
    prepare();
    launch("collide_in_heap", 1, 2, data, 0, a);
    expect_race("bytes 8 to 11 of the 24 at");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RACE_TEST(without_kernel_races_streams_are_still_compared),
        RACE_TEST(kernel_races_can_be_the_only_check),
        RACE_TEST(skipping_races_skips_both),
        RACE_TEST(many_threads_with_one_mistake_are_one_finding),
        RACE_TEST(one_write_among_very_many_reads_is_found),
        RACE_TEST(an_mbarrier_orders_only_what_follows_the_wait),
        RACE_TEST(a_flag_in_shared_memory_orders_only_the_reads_before_it),
        RACE_TEST(a_race_in_the_heap_names_its_block),
        RACE_TEST(a_launch_with_very_many_atomics_is_still_checked),
        RACE_TEST(kernels_on_interleaved_words_do_not_race),
        RACE_TEST(a_later_kernel_hides_only_the_bytes_that_it_has_too),
        RACE_TEST(atomics_of_two_streams_do_not_race),
        RACE_TEST(a_shared_counter_orders_no_streams),
        RACE_TEST(nor_does_it_while_one_kernel_still_runs),
        RACE_TEST(a_value_wait_follows_only_the_kernel_that_set_its_word),
        RACE_TEST(work_may_follow_a_kernel_that_has_not_finished),
        RACE_TEST(a_kernel_follows_the_work_that_set_its_flag),
        RACE_TEST(a_kernel_must_precede_an_unmapping),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
