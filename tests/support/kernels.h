/* The kernels of the tests, as PTX. test_kernels.c has their stand-ins for the mock.
 *
 *     add(bytes, count, value)   adds the low byte of `value` to each of `count` bytes; one block
 *     fault(address)             writes a word there
 *     counter                    a global of four words: 7, 8, 9, 10 */
#ifndef CUSHIM_TESTS_KERNELS_H
#define CUSHIM_TESTS_KERNELS_H

#define PTX_HEADER ".version 6.0\n.target sm_50\n.address_size 64\n"

static const char test_ptx[] =
    PTX_HEADER ".visible .global .align 4 .u32 counter[4] = {7, 8, 9, 10};\n"
               ".visible .entry add(.param .u64 bytes, .param .u32 count, .param .u32 value) {\n"
               "    .reg .pred done;\n"
               "    .reg .u32 at, step, end, more, byte;\n"
               "    .reg .u64 base, address;\n"
               "    ld.param.u64 base, [bytes];\n"
               "    ld.param.u32 end, [count];\n"
               "    ld.param.u32 more, [value];\n"
               "    mov.u32 at, %tid.x;\n"
               "    mov.u32 step, %ntid.x;\n"
               "next:\n"
               "    setp.ge.u32 done, at, end;\n"
               "    @done ret;\n"
               "    mad.wide.u32 address, at, 1, base;\n"
               "    ld.u8 byte, [address];\n"
               "    add.u32 byte, byte, more;\n"
               "    st.u8 [address], byte;\n"
               "    add.u32 at, at, step;\n"
               "    bra next;\n"
               "}\n"
               ".visible .entry fault(.param .u64 address) {\n"
               "    .reg .u64 target;\n"
               "    ld.param.u64 target, [address];\n"
               "    st.global.u32 [target], 1;\n"
               "    ret;\n"
               "}\n";

#endif
