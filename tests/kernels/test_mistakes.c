/* The checks of what one kernel does by itself, on hand-written PTX: the edges of their rules, and what they
 * must let pass. tests/bugs/ has the common mistakes, as nvcc compiles them. */
#include "fixture.h"

#include "os/clock.h"
#include "os/thread.h"

#include <stdio.h>

enum { HANG_MILLISECONDS = 20 };

static CUmodule module;

static int setup(void **state) {
    module = NULL;
    return fixture_setup(state);
}

static int teardown(void **state) {
    cushim_module_unload(module);
    return fixture_teardown(state);
}
#define KERNEL_TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

static void start_again(cushim_mock_options options) {
    cushim_module_unload(module);
    module = NULL;
    options.struct_size = sizeof options;
    options.skip_checks |= CUSHIM_MOCK_CHECK_LEAKS;
    use_mock(options);
    assert_ok(cushim_device_use(0));
}
#define START_AGAIN(...) start_again((cushim_mock_options){__VA_ARGS__})

/* The kernel has a pointer in `a`, and its thread's number in `t`. */
static CUfunction load(const char *name, const char *declarations, const char *body) {
    char ptx[2048];
    snprintf(ptx, sizeof ptx,
             ".version 8.0\n.target sm_80\n.address_size 64\n%s\n.visible .entry %s(.param .u64 first) {\n"
             ".reg .u64 a, b, c; .reg .u32 r, s, t, u; .reg .pred p; ld.param.u64 a, [first]; mov.u32 t, "
             "%%tid.x;\n"
             "%s\n}\n",
             declarations, name, body);
    CUfunction kernel;
    cushim_module_unload(module);
    assert_ok(cushim_module_load(&module, ptx));
    assert_ok(cuModuleGetFunction(&kernel, module, name));
    return kernel;
}

static CUresult launch(CUfunction kernel, unsigned threads, cushim_ptr a, CUstream stream) {
    return cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 64, stream, (void *[]){&a}, NULL);
}

static CUresult run(const char *declarations, const char *body, unsigned threads, cushim_ptr a) {
    assert_ok(launch(load("k", declarations, body), threads, a, NULL));
    return cuCtxSynchronize();
}

static cushim_ptr new_bytes(size_t size, size_t zeroed) {
    cushim_ptr bytes;
    assert_ok(cushim_alloc(&bytes, size));
    assert_ok(cushim_memset(bytes, 0, zeroed) | cuCtxSynchronize());
    return bytes;
}

/* With null text, expects none. */
static void expect_finding(cushim_mock_finding_kind kind, const char *text) {
    assert_int_equal(cushim_mock_finding_count(), text != NULL);
    if (!text)
        return;
    assert_contains(cushim_mock_finding_at(0)->text, text);
    expect_findings(kind);
}

static void an_access_is_held_to_its_variable(void **state) {
    (void)state;
    static const char declarations[] =
        ".shared .align 16 .b8 x[28], y[32], z[32]; .extern .shared .align 16 .b8 dynamic[];\n"
        ".const .b8 one[3], two[5];\n"
        ".func peek(.param .b64 at) { .reg .u64 v; .reg .u16 w; ld.param.u64 v, [at]; ld.u8 w, [v+8]; }";
#define USES_ALL "mov.u32 r, x; mov.u32 s, y; mov.u32 u, z; "
    static const char *const cases[][2] = {
        {USES_ALL "ld.shared.u8 r, [s+31];", NULL},
        {USES_ALL "ld.shared.u8 r, [s+32];", "bytes 32 to 32 of the 32 of the shared variable y"},
        {USES_ALL "st.shared.u32 [y+-4], 0;", "bytes -4 to -1 of the 32 of the shared variable y"},
        {USES_ALL "mad.lo.u32 u, t, 4, r; red.shared.add.u32 [u+64], 1;", NULL}, /* u has two origins */
        {USES_ALL "mad.lo.u32 r, t, 4, r; red.shared.add.u32 [r+64], 1;", "bytes 64 to 67 of the 28"},
        {USES_ALL "cvt.u64.u32 b, r; cvta.shared.u64 b, b; ld.u32 s, [b+28];", "variable x"},
        {USES_ALL "ld.shared.v4.u32 {t, t, t, t}, [r+16];", NULL}, /* three elements, widened */
        {USES_ALL "st.shared.v4.u32 [r+16], {t, t, t, t};", "bytes 16 to 31 of the 28"},
        {USES_ALL "sub.u32 t, s, r; add.u32 r, r, t; ld.shared.u32 r, [r];", NULL},
        {USES_ALL "xor.b32 r, r, 32; ld.shared.u32 r, [r];", NULL},
        {USES_ALL "setp.eq.u32 p, t, 0; selp.u32 r, s, r, p; ld.shared.u32 r, [r+28];", NULL},
        {USES_ALL "cp.async.ca.shared.global [s+32], [a], 4;", "variable y"},
        {USES_ALL "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {t}, [s+16];", NULL},
        {USES_ALL "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {t}, [s+32];", "bytes 32 to 47"},
        {USES_ALL "mov.u64 b, dynamic; ld.shared.u32 r, [b+60];", NULL},
        {USES_ALL "mov.u64 b, dynamic; ld.shared.u32 r, [b+-4];", "of the 64 of the shared variable dynamic"},
        {"mov.u64 b, one; ld.const.u8 r, [b+3];", "bytes 3 to 3 of the 3 of the constant variable one"},
        {".local .b8 near[8], far[8]; mov.u64 b, near; cvta.local.u64 b, b;"
         "{ .param .b64 at; st.param.b64 [at], b; call peek, (at); }",
         "of the local variable near"},
        {".local .align 4 .b8 __local_depot0[24]; mov.u64 c, __local_depot0; add.u64 b, c, 8;"
         "{ .reg .u64 next; add.u64 next, c, 20; } st.local.u32 [c+20], 0; st.local.u32 [b+12], 0;",
         "bytes 12 to 15 of the 12"},
    };
    START_AGAIN(0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(run(declarations, cases[i][0], 1, new_bytes(4, 4)));
        expect_finding(CUSHIM_MOCK_FINDING_FAULT, cases[i][1]);
    }
    START_AGAIN(.skip_checks = CUSHIM_MOCK_CHECK_FAULTS);
    assert_ok(run(declarations, cases[1][0], 1, 0));
}

static void a_million_threads_are_one_finding(void **state) {
    (void)state;
    START_AGAIN(0);
    CUfunction kernel = load("k", "", "vote.sync.any.pred p, 1, 0x7fffffff;");
    assert_ok(cuLaunchKernel(kernel, 1024, 1, 1, 1024, 1, 1, 0, NULL, (void *[]){&(cushim_ptr){0}}, NULL));
    assert_ok(cuCtxSynchronize());
    assert_int_equal(cushim_mock_finding_at(0)->count, 1024 * 1024 / 32);
    expect_finding(CUSHIM_MOCK_FINDING_FAULT,
                   "lane 31 executes vote.sync.any.pred, and is not in its own mask");
}

static void the_place_is_the_users_line(void **state) {
    (void)state;
    START_AGAIN(0);
    run(".file 1 \"mine.cu\"\n.file 2 \"/opt/cuda/include/atomics.hpp\"",
        ".loc 1 30 1\n.loc 1 20 1, function_name f, inlined_at 1 30 1\n"
        ".loc 2 10 1, function_name g, inlined_at 1 20 1\nred.add.u32 [a], 1;",
        1, 0);
    expect_finding(CUSHIM_MOCK_FINDING_FAULT,
                   "thread (0, 0, 0), at mine.cu:20\n      called from mine.cu:30\n");
    START_AGAIN(0);
    run(".file 1 \"mine.cu\"", ".loc 1 0 1\nred.add.u32 [a], 1;", 1, 0);
    expect_finding(CUSHIM_MOCK_FINDING_FAULT, "the optimiser has moved or merged this code; compile with -G");
}

static void the_heap_is_exact(void **state) {
    (void)state;
    static const char declarations[] = ".extern .func (.param .u64 block) malloc(.param .u64 size);"
                                       ".extern .func free(.param .u64 block);";
#define TWO_BLOCKS "call (b), malloc, (5); call (c), malloc, (5);"
    static const char *const cases[][2] = {
        {TWO_BLOCKS "st.u8 [b+4], 0; call free, (b); call free, (c);", NULL},
        {TWO_BLOCKS "st.u16 [b+4], 0;", "bytes 4 to 5 of the 5"},
        {TWO_BLOCKS "st.u8 [b+16], 0;", "bytes 16 to 16 of the 5"},
        {TWO_BLOCKS "st.u8 [c+-1], 0;", "bytes -1 to -1 of the 5"},
        {TWO_BLOCKS "add.u64 b, b, 1; call free, (b);", "is not the start of a block"},
        {"call free, (a);", "is not in the device's heap"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        START_AGAIN(0);
        assert_status(run(declarations, cases[i][0], 1, new_bytes(4, 4)),
                      cases[i][1] ? CUDA_ERROR_ILLEGAL_ADDRESS : 0);
        expect_finding(CUSHIM_MOCK_FINDING_FAULT, cases[i][1]);
    }
}

static void a_fault_that_was_asked_for_is_no_finding(void **state) {
    (void)state;
    START_AGAIN(0);
    assert_status(run("", "trap;", 1, 0), CUDA_ERROR_LAUNCH_FAILED);
}

#define POLL "ld.volatile.u32 r, [a]; setp.eq.u32 p, r, 0;"
static const char wait_for_flag[] = "again:" POLL "@p bra again;";

static void an_endless_spin_is_stopped(void **state) {
    (void)state;
    static const char *const bodies[] = {
        /* It counts its tries and backs off by the clock, but neither lets it out. */
        ".reg .pred is_early; mov.u32 s, 0; again:" POLL "@!p ret; add.u32 s, s, 1; mov.u32 u, %clock;"
        "setp.lt.u32 is_early, s, 16; @is_early bra again;"
        "nanosleep.u32 u; bra again;",
        /* A compiler has taken the load out of the loop. */
        "ld.u32 r, [a]; setp.eq.u32 p, r, 0; again: @p bra again;",
        /* One thread polls for its block. */
        ".shared .u32 seen; .reg .pred first_thread, unset; setp.eq.u32 first_thread, t, 0;"
        "again: @first_thread ld.volatile.u32 r, [a]; @first_thread st.shared.u32 [seen], r; bar.sync 0;"
        "ld.shared.u32 s, [seen]; bar.sync 0; setp.eq.u32 unset, s, 0; @unset bra again;"};
    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++) {
        START_AGAIN(.hang_milliseconds = HANG_MILLISECONDS);
        assert_status(run("", bodies[i], 64, new_bytes(4, 4)), CUDA_ERROR_LAUNCH_TIMEOUT);
        expect_finding(CUSHIM_MOCK_FINDING_HANG, "spins on memory that nothing changes");
    }
}

static void a_wait_that_ends_by_itself_is_left_alone(void **state) {
    (void)state;
    START_AGAIN(.hang_milliseconds = 1, .threads = 2);
    /* The first warp gives up after 50 ms, and then releases the second. */
    assert_ok(run("",
                  ".reg .pred is_second, is_early; setp.ge.u32 is_second, t, 32; @is_second bra again;"
                  "mov.u64 b, %globaltimer; add.u64 b, b, 50000000;"
                  "timed: ld.volatile.u32 s, [a]; mov.u64 c, %globaltimer; setp.lt.u64 is_early, c, b; "
                  "@is_early bra timed;"
                  "st.volatile.u32 [a], 1; ret; again:" POLL "@p bra again;",
                  64, new_bytes(4, 4)));
    assert_ok(run("",
                  "mov.u32 s, 0; again: ld.volatile.u32 r, [a]; add.u32 s, s, 1; setp.lt.u32 p, s, 200000; "
                  "@p bra again;",
                  1, new_bytes(4, 4)));
}

static void *set_later(void *flag) {
    cushim_os_sleep(OS_MILLISECOND * 10 * HANG_MILLISECONDS);
    __atomic_store_n((uint32_t *)flag, 1, __ATOMIC_RELAXED);
    return NULL;
}

static void a_wait_for_the_host_or_a_stream_is_left_alone(void **state) {
    (void)state;
    START_AGAIN(.hang_milliseconds = HANG_MILLISECONDS, .idle_milliseconds = 60000);
    CUfunction kernel = load("k", "", wait_for_flag);
    uint32_t *pinned;
    os_thread thread;
    assert_ok(cuMemAllocHost((void **)&pinned, sizeof *pinned));
    *pinned = 0;
    assert_true(cushim_os_thread_start(&thread, "setter", set_later, pinned));
    assert_ok(launch(kernel, 1, CUSHIM_FROM_POINTER(pinned), NULL));
    assert_ok(cuCtxSynchronize());
    cushim_os_thread_join(thread);

    CUstream waiter, setter;
    cushim_ptr flag = new_bytes(4, 4);
    assert_ok(cuStreamCreate(&waiter, CU_STREAM_NON_BLOCKING) |
              cuStreamCreate(&setter, CU_STREAM_NON_BLOCKING));
    assert_ok(launch(kernel, 1, flag, waiter));
    cushim_os_sleep(OS_MILLISECOND * 2 * HANG_MILLISECONDS);
    assert_ok(cuStreamWriteValue32(setter, flag, 1, 0));
    assert_ok(cuStreamSynchronize(waiter));
}

static void unwritten_bytes_are_followed_through_copies(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"ld.u8 r, [a+69];", NULL},
        {"ld.u8 r, [a+70];", "bytes 70 to 70 of the 2000"},
        {"ld.u32 r, [a+68];", NULL},
        {"ld.v4.u32 {r, s, t, u}, [a+64]; st.v4.u32 [a], {r, s, t, u};", NULL},
        {"ld.v4.u32 {r, s, t, u}, [a+64]; add.u32 r, r, u;", "bytes 64 to 79"},
        {"st.u32 [a+100], 0; ld.u32 r, [a+100];", NULL},
        {".shared .u32 x[2]; st.shared.u32 [x], 0; ld.shared.u32 r, [x+4];", "of the shared variable x"},
        {"call (b), malloc, (8); ld.u32 r, [b+4];", "bytes 4 to 7 of the 8"}};
    START_AGAIN(.strict = true);
    cushim_ptr source = new_bytes(2000, 73), copy = new_bytes(2000, 2000);
    assert_ok(cuMemcpyDtoD(copy, source + 3, 1997));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(run(".extern .func (.param .u64 block) malloc(.param .u64 size);", cases[i][0], 1, copy));
        expect_finding(CUSHIM_MOCK_FINDING_UNINITIALIZED, cases[i][1]);
    }
    char on_host[2000];
    assert_ok(cuMemcpyDtoH(on_host, source, 73 + 511));
    expect_finding(CUSHIM_MOCK_FINDING_UNINITIALIZED, NULL);
    assert_ok(cuMemcpyDtoH(on_host, source, 73 + 512));
    expect_finding(CUSHIM_MOCK_FINDING_UNINITIALIZED, "bytes 73 to 584");
    assert_ok(cuMemcpyDtoH(on_host, new_bytes(4 << 20, 0) + 8, 4));
    expect_finding(CUSHIM_MOCK_FINDING_UNINITIALIZED, "bytes 8 to 11");

    START_AGAIN(0);
    assert_ok(run("", "ld.u32 r, [a];", 1, new_bytes(4, 0)));
}

static void read_eight(const cushim_mock_launch *kernel) {
    cushim_mock_read(kernel, CUSHIM_MOCK_ARGUMENT(cushim_ptr, kernel, 0), 8);
}

static void a_stand_in_is_held_to_its_ranges_only_if_strict(void **state) {
    (void)state;
    for (int strict = 0; strict < 2; strict++) {
        START_AGAIN(.strict = strict);
        assert_ok(cushim_mock_add_kernel(&(cushim_mock_kernel){.name = "k", .run = read_eight}));
        assert_ok(run("", "", 1, new_bytes(8, 0)));
        expect_finding(CUSHIM_MOCK_FINDING_UNINITIALIZED, strict ? "a stand-in reads" : NULL);
        assert_status(run("", "", 1, new_bytes(7, 7)), CUDA_ERROR_ILLEGAL_ADDRESS);
        expect_finding(CUSHIM_MOCK_FINDING_FAULT, strict ? "bytes 0 to 7 of the 7" : NULL);
    }
}

static const char *chosen;

static void note_choice(const cushim_mock_launch *kernel) {
    chosen = kernel->user;
}

static bool is_chosen(const char *name, const char *symbol) {
    chosen = NULL;
    assert_ok(cushim_mock_add_kernel(
        &(cushim_mock_kernel){.name = name, .run = note_choice, .user = (void *)name}));
    assert_ok(launch(load(symbol, "", ""), 1, 0, NULL) | cuCtxSynchronize());
    return chosen == name;
}

static void a_stand_in_is_found_by_its_plain_name(void **state) {
    (void)state;
#ifndef __GLIBC__
    skip(); /* The demangler is in libstdc++, which this machine may have only for glibc. */
#endif
    /* void image::fill<unsigned int, 4u>(unsigned int*) */
    static const char fill[] = "_ZN5image4fillIjLj4EEEvPT_";
    static const char *const wrong[] = {"fill",
                                        "image",
                                        "image::fil",
                                        "image::fill<",
                                        "image::fill<unsigned int>",
                                        "image::fill<int, 4>",
                                        "image::fill<unsigned int, 4>(int*)",
                                        " "};
    static const char *const better[] = {"::image::fill", "image::fill<unsigned int,4>",
                                         "void image::fill<unsigned int, 4u>(unsigned int *)", fill};
    START_AGAIN(0);
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_false(is_chosen(wrong[i], fill));
    for (size_t i = 0; i < sizeof better / sizeof *better; i++) {
        assert_true(is_chosen(better[i], fill));
        assert_true(i == 0 || !is_chosen(better[i - 1], fill));
    }
    assert_true(is_chosen("blur", "_ZN12_GLOBAL__N_14blurEPf"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        KERNEL_TEST(an_access_is_held_to_its_variable),
        KERNEL_TEST(a_million_threads_are_one_finding),
        KERNEL_TEST(the_place_is_the_users_line),
        KERNEL_TEST(the_heap_is_exact),
        KERNEL_TEST(a_fault_that_was_asked_for_is_no_finding),
        KERNEL_TEST(an_endless_spin_is_stopped),
        KERNEL_TEST(a_wait_that_ends_by_itself_is_left_alone),
        KERNEL_TEST(a_wait_for_the_host_or_a_stream_is_left_alone),
        KERNEL_TEST(unwritten_bytes_are_followed_through_copies),
        KERNEL_TEST(a_stand_in_is_held_to_its_ranges_only_if_strict),
        KERNEL_TEST(a_stand_in_is_found_by_its_plain_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
