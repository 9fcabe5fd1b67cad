/* Compilers and libraries touch bytes that the program does not use, and that is no mistake. Each such kernel
 * stands beside one of the same shape that does use them. */
#include "fixture.h"

#include <stdio.h>

/* The kernel has its argument in `a`, its thread's number in `t` and its block's in `block`. `first` is true
 * in thread 0 of each block. */
static CUfunction load(CUmodule *module, const char *name, const char *body) {
    char ptx[2048];
    snprintf(ptx, sizeof ptx,
             ".version 8.3\n.target sm_90\n.address_size 64\n.global .u32 g;\n"
             ".visible .entry %s(.param .u64 argument) {\n"
             ".reg .u64 a; .reg .b32 t, block, r, s, x, y, z, w; .reg .b16 h; .reg .pred first, p, q;"
             ".shared .align 16 .b8 f[32]; ld.param.u64 a, [argument]; mov.u32 t, %%tid.x;"
             "mov.u32 block, %%ctaid.x; setp.eq.u32 first, t, 0;\n%s\n}\n",
             name, body);
    CUfunction kernel;
    assert_ok(cushim_module_load(module, ptx));
    assert_ok(cuModuleGetFunction(&kernel, *module, name));
    return kernel;
}

typedef struct {
    const char *body;
    const char *finding; /* a part of its text, or null for none */
    const char *other;   /* the body of a kernel on another stream */
    const char *name;
    unsigned blocks, threads;
    size_t size; /* of the allocation */
} kernel_case;

static void check(cushim_mock_options options, const kernel_case *one) {
    options.struct_size = sizeof options;
    options.skip_checks = CUSHIM_MOCK_CHECK_LEAKS;
    use_mock(options);
    assert_ok(cushim_device_use(0));
    cushim_ptr data;
    size_t size = one->size ? one->size : 256;
    assert_ok(cushim_alloc(&data, size));
    assert_ok(cuMemsetD8(data, 0, size) | cuCtxSynchronize());
    const char *bodies[] = {one->body, one->other};
    for (size_t i = 0; i < 2 && bodies[i]; i++) {
        CUmodule module;
        CUstream stream;
        assert_ok(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
        assert_ok(cuLaunchKernel(load(&module, one->name ? one->name : "k", bodies[i]),
                                 one->blocks ? one->blocks : 1, 1, 1, one->threads ? one->threads : 64, 1, 1,
                                 0, stream, (void *[]){&data}, NULL));
    }
    CUresult result = cuCtxSynchronize();
    const cushim_mock_finding *found = cushim_mock_finding_at(0);
    if (!found != !one->finding)
        fail_msg("%s\ngives: %s", one->body, found ? found->text : "no finding");
    if (!found || !one->finding) {
        assert_ok(result);
        return;
    }
    assert_contains(found->text, one->finding);
    expect_findings(found->kind);
}
#define CHECK(...) check((cushim_mock_options){0}, &(kernel_case){.body = __VA_ARGS__})
#define CHECK_STRICTLY(...) check((cushim_mock_options){.strict = true}, &(kernel_case){.body = __VA_ARGS__})

#define RACE "are not ordered"
#define STREAM_RACE "is not ordered after"
#define UNWRITTEN "never written"

#define LOAD_XYZ "ld.v4.u32 {x, y, z, w}, [a]; add.u32 r, x, y; add.u32 r, r, z;"
#define LOAD_SHARED_XZ "ld.shared.v4.u32 {x, y, z, w}, [f]; add.u32 r, x, z;"

static void an_element_that_is_never_read_does_not_race(void **state) {
    (void)state;
    CHECK(LOAD_XYZ "@first st.u32 [a + 12], r;");
    CHECK(LOAD_XYZ "@first st.u32 [a + 8], r;", RACE);
    CHECK(LOAD_XYZ "@first st.u32 [a + 12], w;", RACE);
    CHECK(LOAD_SHARED_XZ "red.add.u32 [a], r; @first st.shared.u32 [f + 4], 1;");
    CHECK(LOAD_SHARED_XZ "red.add.u32 [a], r; @first st.shared.u32 [f + 8], 1;", RACE);
    CHECK("st.u32 [a + 12], 1;", .other = LOAD_XYZ);
    CHECK("st.u32 [a + 8], 1;", STREAM_RACE, .other = LOAD_XYZ);
}

#define LOAD_THREE_BYTES ".pragma \"used_bytes_mask 7\"; ld.u32 r, [a];"

static void the_pragma_of_a_widened_load_holds_for_that_load(void **state) {
    (void)state;
    CHECK(LOAD_THREE_BYTES "@first st.u8 [a + 3], r;");
    CHECK(
        ".pragma \"used_bytes_mask 0xf0\"; ld.u64 a, [a]; ld.param.u64 a, [argument]; @first st.u32 [a], 1;");
    CHECK(LOAD_THREE_BYTES "@first st.u8 [a + 2], r;", RACE);
    CHECK(LOAD_THREE_BYTES "ld.u32 s, [a]; @first st.u8 [a + 3], r;", RACE);
}

#define LOAD_SHARED_BYTES ".pragma \"used_bytes_mask 7\"; ld.shared.u32 r, [f];"

static void only_the_used_bytes_must_have_been_written(void **state) {
    (void)state;
    CHECK_STRICTLY("st.shared.u32 [f], 1; st.shared.u32 [f + 8], 1; bar.sync 0;" LOAD_SHARED_XZ);
    CHECK_STRICTLY("st.shared.u32 [f], 1; bar.sync 0;" LOAD_SHARED_XZ, UNWRITTEN);
    CHECK_STRICTLY("st.shared.u8 [f + 3], 1; bar.sync 0;" LOAD_SHARED_BYTES, UNWRITTEN);
}

#define SET_F "mov.u32 w, f; @first st.shared.u32 [w], 1;"
#define LOAD_F "ld.shared.u32 r, [f];"
#define KEEP_S "mad.wide.u32 a, t, 4, a; st.u32 [a], s;"

static void a_load_counts_only_in_the_lanes_that_select_it(void **state) {
    (void)state;
    CHECK(SET_F LOAD_F "selp.u32 s, r, 7, first;" KEEP_S);
    CHECK(SET_F LOAD_F "selp.u32 s, 7, r, first;" KEEP_S, RACE);
    CHECK(SET_F LOAD_F "selp.u32 s, 7, r, !first;" KEEP_S);
    CHECK(SET_F LOAD_F "add.u32 x, r, 1; selp.u32 s, r, x, first;" KEEP_S, RACE);
    CHECK(SET_F LOAD_F "selp.u32 s, r, 7, first; add.u32 s, s, r;" KEEP_S, RACE);
    CHECK(SET_F LOAD_F "setp.eq.u32 p, r, 0; selp.u32 s, 1, 7, p;" KEEP_S, RACE);
    CHECK(SET_F LOAD_F "setp.eq.u32 p, r, 0; and.pred q, first, p; @q st.u32 [a], 1;");
    CHECK(SET_F LOAD_F "setp.eq.u32 p, r, 0; or.pred q, p, first; @q st.u32 [a], 1;", RACE);
    CHECK("@first st.global.u32 [g], 1; ld.global.u32 r, [g]; selp.u32 s, r, 7, first;" KEEP_S);
    CHECK("@first st.global.u32 [g], 1; ld.global.u32 r, [g]; selp.u32 s, 7, r, first;" KEEP_S, RACE);
    CHECK_STRICTLY(LOAD_F "setp.eq.u32 p, t, 99; selp.u32 s, r, 7, p;" KEEP_S);
    CHECK_STRICTLY(LOAD_F "@first st.shared.u32 [f], 1; selp.u32 s, r, 7, first;" KEEP_S, UNWRITTEN,
                   .threads = 1);
}

#define THREE_TIMES(body) "mov.u32 z, 0; again:" body "add.u32 z, z, 1; setp.lt.u32 q, z, 3; @q bra again;"

static void a_hoisted_load_counts_only_in_the_lanes_that_reach_its_use(void **state) {
    (void)state;
    CHECK(LOAD_F THREE_TIMES("mad.lo.u32 x, r, z, s; selp.u32 s, x, s, first;") SET_F KEEP_S);
    CHECK(LOAD_F THREE_TIMES("mad.lo.u32 s, r, z, s;") SET_F KEEP_S, RACE);
    CHECK(SET_F LOAD_F THREE_TIMES("@!first bra skip; st.u32 [a], r; skip:"));
    CHECK(SET_F LOAD_F THREE_TIMES("@first bra skip; st.u32 [a], r; skip:"), RACE);
    CHECK(SET_F LOAD_F "@first st.u32 [a], r;");
    CHECK(SET_F LOAD_F "setp.eq.u32 p, r, 99; @p st.u32 [a], 1;", RACE);
}

static void a_load_is_never_moved_past_a_barrier(void **state) {
    (void)state;
    CHECK(SET_F LOAD_F "bar.sync 0; selp.u32 s, 7, r, first;" KEEP_S, RACE);
    CHECK(SET_F LOAD_F "bar.sync 0;", RACE);
    CHECK(LOAD_F "bar.sync 0;" SET_F "selp.u32 s, 7, r, first;" KEEP_S);
    CHECK(LOAD_F "setp.lt.u32 p, t, 99; @!p bra use; bar.sync 0; mov.u32 r, 0;" SET_F
                 "use: mov.u32 s, r;" KEEP_S);
    /* The last value is read safely, and the earlier ones are not. */
    CHECK(THREE_TIMES("bar.sync 0; setp.lt.and.u32 p, z, 2, first; @p st.shared.u32 [f], z;" LOAD_F
                      "add.u32 s, s, r;") KEEP_S,
          RACE);
}

#define TEST_TWO_WORDS LOAD_F "ld.shared.u32 x, [f + 4]; setp.eq.u32 p, r, 99; setp.eq.u32 q, x, 99;"

static void two_loads_in_one_condition_do_not_excuse_each_other(void **state) {
    (void)state;
    CHECK(SET_F TEST_TWO_WORDS "and.pred p, p, q; @p st.u32 [a], 1;", RACE);
    CHECK(SET_F TEST_TWO_WORDS "not.pred p, p; not.pred q, q; or.pred p, q, p; @!p st.u32 [a], 1;", RACE);
    CHECK("mov.u32 w, f; @first st.shared.u32 [w + 4], 1;" TEST_TWO_WORDS
          "and.pred p, p, q; @p st.u32 [a], 1;");
    CHECK_STRICTLY(TEST_TWO_WORDS "and.pred p, p, q; @p st.u32 [a], 1;", UNWRITTEN);
}

static void lanes_that_drop_a_value_may_synchronise_or_see_it_overwritten(void **state) {
    (void)state;
    CHECK(LOAD_F "@first st.shared.u32 [f], 1; selp.u32 s, r, 7, first;" KEEP_S);
    CHECK(LOAD_F "@first st.shared.u32 [f], 1; selp.u32 s, 7, r, first;" KEEP_S, RACE);
    /* Only the first round loads, and the others write. */
    CHECK(THREE_TIMES(
        "setp.eq.u32 p, z, 0; mov.u32 r, 0; @p bra read;" SET_F "bra pick; read:" LOAD_F
        "pick: selp.u32 s, r, 7, !p; @!p st.u32 [a], 1; setp.eq.u32 p, s, 99; @p trap; bar.sync 0;"));
}

/* Adds 1 to the bytes of `mask`, as libcu++ or a program does it for a char or a short. */
#define ADD_IN_WORD(load, space, at, one, mask)                                                              \
    load space ".b32 r, " at "; retry: mov.b32 x, r; add.u32 y, x, " one "; lop3.b32 y, x, y, " mask         \
               ", 0xd8;"                                                                                     \
               "atom" space ".cas.b32 r, " at ", x, y; setp.ne.u32 p, r, x; @p bra retry;"
#define ADD_TO_SHORT(load) ADD_IN_WORD(load, "", "[a]", "1", "0xffff")
#define RELAXED "ld.relaxed.gpu"

static void a_narrow_atomic_does_not_race_with_its_neighbours(void **state) {
    (void)state;
    CHECK(ADD_TO_SHORT(RELAXED) "ld.u16 h, [a + 2];");
    CHECK(ADD_TO_SHORT(RELAXED) "ld.u16 h, [a];", RACE);
    CHECK(ADD_TO_SHORT(RELAXED) "ld.u32 r, [a];", RACE);
    CHECK("@first st.u16 [a + 2], 5;" ADD_TO_SHORT(RELAXED));
    CHECK("@first st.u16 [a + 2], 5;" ADD_TO_SHORT("ld"));
    CHECK("@first st.u16 [a], 5;" ADD_TO_SHORT("ld"), RACE);
    CHECK(ADD_IN_WORD(RELAXED, ".shared", "[f]", "0x100", "0xff00") "ld.shared.u8 h, [f];");
    CHECK(ADD_IN_WORD(RELAXED, ".shared", "[f]", "0x100", "0xff00") "ld.shared.u8 h, [f + 1];", RACE);
    CHECK("ld.acquire.gpu.b16 h, [a]; @first st.u8 [a + 1], 1;");
    CHECK("ld.acquire.gpu.b16 h, [a]; @first st.u16 [a], 1;", RACE);
    CHECK(ADD_TO_SHORT(RELAXED), .other = "st.u16 [a + 2], 5;");
    CHECK(ADD_TO_SHORT(RELAXED), "two writes of the same bytes", .other = "st.u16 [a], 5;");
}

/* Each of four threads updates its own byte of one word, and then reads a byte. */
#define ADD_TO_OWN_BYTE                                                                                      \
    "shl.b32 s, t, 3; shl.b32 z, 1, s; shl.b32 w, 255, s;" ADD_IN_WORD(RELAXED, "", "[a]", "z", "w")

static void each_lane_of_a_swap_has_its_own_bytes(void **state) {
    (void)state;
    CHECK(ADD_TO_OWN_BYTE "mad.wide.u32 a, t, 1, a; ld.u8 h, [a];", .threads = 4);
    CHECK(ADD_TO_OWN_BYTE "ld.u8 h, [a + 2];", RACE, .threads = 4);
}

#define OUT_OF_BOUNDS "out of bounds"

static void the_word_of_a_narrow_atomic_may_pass_the_end(void **state) {
    (void)state;
    CHECK_STRICTLY(ADD_IN_WORD(RELAXED, "", "[a + 4]", "0x10000", "0xff0000"), .size = 7);
    CHECK(ADD_IN_WORD("ld", "", "[a + 4]", "0x10000", "0xff0000"), .size = 7);
    CHECK(".shared .align 4 .b8 odd[7];" ADD_IN_WORD("ld", ".shared", "[odd + 4]", "0x10000", "0xff0000"));
    CHECK(ADD_IN_WORD(RELAXED, "", "[a + 4]", "0x1000000", "0xff000000"), OUT_OF_BOUNDS, .size = 7);
    CHECK(ADD_IN_WORD(RELAXED, "", "[a + 8]", "1", "0xff"), OUT_OF_BOUNDS, .size = 7);
    CHECK("ld.u32 r, [a + 4];", OUT_OF_BOUNDS, .size = 7);
}

/* Each block copies the first 32 bytes, and the second block then overwrites some. */
#define OVERWRITE_AFTER(copy) "@!first ret;" copy "setp.eq.u32 p, block, 1; @p st.u32 [a + 16], 1;"
#define BULK_COPY                                                                                            \
    ".shared .b64 bar; mbarrier.init.shared.b64 [bar], 1;"                                                   \
    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [f], [a], 32, [bar];"

static void cub_may_copy_padding_from_a_neighbouring_tile(void **state) {
    (void)state;
    const char *name = "_ZN3cub16transform_kernelEPi";
    CHECK(OVERWRITE_AFTER(BULK_COPY), .name = name, .blocks = 3);
    CHECK(OVERWRITE_AFTER(BULK_COPY), RACE, .name = "_Z16transform_kernelPi", .blocks = 3);
    CHECK(OVERWRITE_AFTER("ld.u32 r, [a + 16];"), RACE, .name = name, .blocks = 3);
}

static void cub_may_discard_a_warps_items_to_one_slot(void **state) {
    (void)state;
    const char *name = "_ZN3cub20DeviceRleSweepKernelEPi";
    CHECK("st.shared.u32 [f], t;", .name = name, .threads = 32);
    CHECK("st.shared.u32 [f], t;", RACE, .threads = 32);
    CHECK("st.u32 [a], t;", RACE, .name = name, .threads = 32);
}

#define SHUFFLE_DOWN(clamp, mask) "shfl.sync.down.b32 r, t, 1, " clamp ", " mask ";"

static void a_shuffle_from_an_absent_lane_is_a_finding_only_if_strict(void **state) {
    (void)state;
    CHECK(SHUFFLE_DOWN("31", "-1"), .threads = 20);
    CHECK_STRICTLY(SHUFFLE_DOWN("31", "-1"));
    CHECK_STRICTLY(SHUFFLE_DOWN("19", "-1"), .threads = 20);
    CHECK_STRICTLY(SHUFFLE_DOWN("31", "-1"), "lane 19 shuffles from lane 20, which has exited",
                   .threads = 20);
    CHECK_STRICTLY("setp.ge.u32 p, t, 20; @p bra end;" SHUFFLE_DOWN("31", "-1") "end: ret;",
                   "which has exited");
    CHECK_STRICTLY("setp.lt.u32 p, t, 16; selp.b32 s, 0xffff, 0xffff0000, p;" SHUFFLE_DOWN("31", "s"),
                   "lane 15 shuffles from lane 16, which does not take part", .threads = 32);
    CHECK_STRICTLY("@first bra other;" SHUFFLE_DOWN("31", "-1") "ret; other:" SHUFFLE_DOWN("31", "-1"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_element_that_is_never_read_does_not_race),
        TEST(the_pragma_of_a_widened_load_holds_for_that_load),
        TEST(only_the_used_bytes_must_have_been_written),
        TEST(a_load_counts_only_in_the_lanes_that_select_it),
        TEST(a_hoisted_load_counts_only_in_the_lanes_that_reach_its_use),
        TEST(a_load_is_never_moved_past_a_barrier),
        TEST(two_loads_in_one_condition_do_not_excuse_each_other),
        TEST(lanes_that_drop_a_value_may_synchronise_or_see_it_overwritten),
        TEST(a_narrow_atomic_does_not_race_with_its_neighbours),
        TEST(each_lane_of_a_swap_has_its_own_bytes),
        TEST(the_word_of_a_narrow_atomic_may_pass_the_end),
        TEST(cub_may_copy_padding_from_a_neighbouring_tile),
        TEST(cub_may_discard_a_warps_items_to_one_slot),
        TEST(a_shuffle_from_an_absent_lane_is_a_finding_only_if_strict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
