/* Runs the kernels of a PTX program on the host's processors. The interpreter knows nothing of the driver:
 * it reaches device memory, the heap and the output through a simt_host. */
#ifndef CUSHIM_SIMT_SIMT_H
#define CUSHIM_SIMT_SIMT_H

#include "observer.h"
#include "ptx/program.h"

/* Device addresses from SIMT_RESERVED_START up are the interpreter's own: the generic windows of shared,
 * local and parameter memory, the addresses of functions, and a cooperative launch's workspace. */
#define SIMT_RESERVED_START UINT64_C(0x7f00000000000000)

/* A program whose variables have addresses. Each kernel is decoded at its first launch, and kept. */
typedef struct simt_module simt_module;

/* `addresses` has an entry for each variable of the program, of which those of .global and .const ones count.
 * No other memory may lie between the .const ones. It is copied; the program must outlast the module. Returns
 * null if memory runs out. */
simt_module *simt_module_new(const ptx_program *program, const uint64_t *addresses);
void simt_module_free(simt_module *module);
/* Makes the kernels that are not decoded yet run as on a processor without AVX2, so that tests reach both. */
void simt_module_use_baseline(simt_module *module);

/* How many threads have reached an instruction, and if it has a guard, how many have executed it. Only the
 * first instruction of each line and of each basic block, and those with a guard, are counted. */
typedef struct simt_counts {
    _Atomic uint64_t reached, executed;
} simt_counts;

static inline bool simt_starts_line(const ptx_function *function, uint32_t index) {
    const ptx_location *own = &function->instructions[index].source;
    const ptx_location *before = index ? &function->instructions[index - 1].source : NULL;
    return !before || before->line != own->line || before->file != own->file ||
           before->inlined_at != own->inlined_at;
}

/* Call it before any launch. `counts` has an array for each function, with an entry for each instruction. It
 * must outlast the module, and may be null. */
void simt_module_count(simt_module *module, simt_counts *const *counts);

/* The value that a relocation in an initialiser takes, before its shift. */
uint64_t simt_relocation_value(const simt_module *module, const ptx_relocation *relocation);

/* Device addresses that are contiguous on the host. */
typedef struct {
    uint64_t start, size;
    char *bytes; /* aligned as `start` is, up to 16 */
    bool is_writable;
} simt_span;

/* See texture/texture.h. */
typedef struct simt_texture simt_texture;

/* Any thread that runs a block may call these, and several at once. */
typedef struct {
    /* Gives the span that holds an address, or false. Its bytes must stay mapped until the grid is freed,
     * even after heap_free(): a wrong kernel may use them on another thread. */
    bool (*find)(void *user, simt_span *out, uint64_t address);
    /* The device's malloc(), which gives 0 on failure, and free(), which says whether the address was good.
     */
    uint64_t (*heap_allocate)(void *user, uint64_t size);
    bool (*heap_free)(void *user, uint64_t address);
    /* The text of one printf(), or the message of one failed assert(). */
    void (*print)(void *user, const char *text, size_t length, bool is_assertion);
    void *user;
    /* Gives the texture or surface object that has a handle, or null. It must last while the grid runs. A
     * host that has no such objects may leave this null. */
    const simt_texture *(*find_texture)(void *user, uint64_t handle);
} simt_host;

typedef struct {
    uint32_t kernel; /* in the program's functions */
    uint32_t grid[3], block[3];
    uint32_t dynamic_shared_size;
    uint32_t stack_limit; /* bytes for each thread; a kernel that is known to need more gets more */
    uint32_t multiprocessors;
    unsigned capability;
    bool is_cooperative;
    const void *arguments; /* the kernel's argument_size bytes, which must outlast the grid */
    uint64_t id;           /* for %gridid */
    uint64_t seed;         /* of the order of warps within a block; 0 for ascending order */
    simt_observers observers;
} simt_launch;

typedef enum {
    SIMT_PAUSED, /* the budget is spent, or simt_grid_interrupt() was called */
    SIMT_FINISHED,
    SIMT_ILLEGAL_ADDRESS,
    SIMT_MISALIGNED_ADDRESS,
    SIMT_INVALID_ADDRESS_SPACE,
    SIMT_ILLEGAL_INSTRUCTION,
    SIMT_INVALID_PC,
    SIMT_STACK_OVERFLOW,
    SIMT_TRAP,
    SIMT_ASSERTION,
    SIMT_INVALID_HANDLE, /* of a texture or surface object; the fault has it as its address */
    SIMT_OUTSIDE_SURFACE,
    SIMT_DEADLOCK,         /* every thread of a block waits for another */
    SIMT_ENDLESS_SPIN,     /* an observer has given up on a loop that only waits */
    SIMT_LANE_NOT_IN_MASK, /* this and the next are only misuses, which do not stop the grid */
    SIMT_ABSENT_SOURCE_LANE,
    SIMT_NO_HOST_MEMORY /* no fault of the kernel */
} simt_status;

enum { SIMT_CALLER_LIMIT = 16 };

/* Where a grid stopped, for any status after SIMT_FINISHED. */
typedef struct simt_fault {
    simt_status status;
    const ptx_instruction *instruction;                /* may be null */
    const ptx_instruction *callers[SIMT_CALLER_LIMIT]; /* the innermost call first, and then nulls */
    uint32_t block[3], thread[3];
    char cause[200]; /* "a 4-byte write to shared memory at 0x400, past its 1024 bytes" */
    /* Of a bad access. */
    ptx_space space;
    uint64_t address;
    uint32_t size;
    bool is_write;
    bool is_free; /* it is no access, but a free() of `address` */
    /* Of an access that has left its variable. `address` then counts from there, and may be negative. */
    const ptx_variable *variable;
    uint32_t variable_size;
} simt_fault;

/* Threads that help to run grids. The threads start
 * when a grid first needs them, and sleep when idle. Several grids may use one engine at once. */
typedef struct simt_engine simt_engine;

/* With one thread, a launch with the same seed and memory repeats exactly. */
simt_engine *simt_engine_new(unsigned threads);
void simt_engine_free(simt_engine *engine);

/* One launch in progress. */
typedef struct simt_grid simt_grid;

/* Copies `launch` and `host`. The kernel must have no unsupported instruction. Null if memory runs out, or
 * if `engine` is null. */
simt_grid *simt_grid_new(simt_engine *engine, simt_module *module, const simt_launch *launch,
                         const simt_host *host);
/* With a budget, runs about that many warp instructions on the calling thread alone, or fewer if all its
 * blocks spin. With 0, runs to the end, on the engine's threads too. Any thread may carry on with a grid that
 * has paused. The calling thread's floating-point environment is as before on return. */
simt_status simt_grid_run(simt_grid *grid, uint64_t budget);
/* Makes simt_grid_run() on another thread return soon, now and from now on. */
void simt_grid_interrupt(simt_grid *grid);
const simt_fault *simt_grid_fault(const simt_grid *grid);
void simt_grid_free(simt_grid *grid);

#endif
