# From a kernel's instructions to ops.
simt_sources += files('decode.c', 'decoder.c', 'instruction.c', 'layout.c', 'observe.c', 'operands.c', 'rows.c')
simt_headers += files('decode.h', 'decoder.h', 'instruction.h', 'layout.h', 'observe.h', 'operands.h', 'rows.h')
# What only the code for observers needs.
simt_sources += files('bounds.c', 'loops.c', 'provenance.c', 'speculation.c', 'uses.c')
simt_headers += files('bounds.h', 'loops.h', 'provenance.h', 'speculation.h', 'uses.h')
