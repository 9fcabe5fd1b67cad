/* The drop-in: each driver symbol as a jump through the active table. No type is needed, since the
 * arguments stay where the caller put them. The symbols are hidden, so a program exports none, and
 * weak, so that a program's own definition wins, as it does over -lcuda. */
#include "assembly.h"
#include "entry-list.h"

.macro forward slot, name
    .balign 32 /* so that none straddles a cache line */
    .weak \name
    .hidden \name
    .type \name, %function
\name:
    LANDING_PAD
#if defined(__x86_64__)
    movq cushim_dispatch@GOTPCREL(%rip), %r11
    movq (%r11), %r11
    jmp *8 * \slot(%r11)
#else
    adrp x16, :got:cushim_dispatch
    ldr x16, [x16, #:got_lo12:cushim_dispatch]
    ldar x16, [x16]
    ldr x16, [x16, #8 * \slot]
    br x16
#endif
    .size \name, . - \name
.endm

#define X(index, name, since) forward index, name;
    .cfi_startproc
    CUSHIM_ENTRY_POINTS(X)
    .cfi_endproc
