/* A mock of the driver, for tests: real bytes, a real memory limit, and streams that are truly
 * asynchronous. Link cushim-mock to use it as a function table:
 *
 *     cmocka_unit_test_setup_teardown(my_test, cushim_mock_setup, cushim_mock_teardown)
 *
 * `cushim mock -- PROGRAM` runs the same mock as libcuda.so.1. A library of kernel stand-ins needs this
 * header, and links nothing. docs/mock.md says what is modelled. */
#ifndef CUSHIM_MOCK_H
#define CUSHIM_MOCK_H

#include <cushim/driver.h>
#include <cushim/module.h>

CUSHIM_BEGIN_DECLS

/* Kernel stand-ins
 *
 * The mock runs no GPU code. A launch calls the C function registered under the kernel's name, once
 * for the whole grid, in stream order, on a thread of the mock. Stand-ins of different streams may
 * run at the same time. They must not call the driver. */

typedef enum cushim_mock_access {
    CUSHIM_MOCK_READ = 1,
    CUSHIM_MOCK_WRITE = 2, /* the bytes may be read as well */
    CUSHIM_MOCK_ATOMIC = 3 /* changed only by atomic operations, so two such accesses do not race */
} cushim_mock_access;

typedef struct cushim_mock_launch cushim_mock_launch;
struct cushim_mock_launch {
    size_t struct_size;
    const char *name;
    cushim_dim grid;
    cushim_dim block;
    size_t shared_bytes;
    size_t argument_count;
    void *const *arguments; /* the address of each, as captured by the launch */
    void *user;

    /* Call these through the functions below. */
    void *(*access_)(const cushim_mock_launch *, cushim_mock_access, cushim_ptr, size_t, size_t, size_t);
    cushim_ptr (*global_)(const cushim_mock_launch *, const char *);
    void (*fault_)(const cushim_mock_launch *, cushim_status);
};

#define CUSHIM_MOCK_ARGUMENT(T, launch, index) (*(T const *)(launch)->arguments[index])

/* The host's view of a range that the kernel uses, valid until the stand-in returns. A range that a
 * kernel could not reach kills the context with CUDA_ERROR_ILLEGAL_ADDRESS, and the call does not
 * return: the stand-in is left as by longjmp(). */
static inline const void *cushim_mock_read(const cushim_mock_launch *launch, cushim_ptr ptr, size_t bytes) {
    return launch->access_(launch, CUSHIM_MOCK_READ, ptr, bytes, 1, bytes);
}
static inline void *cushim_mock_write(const cushim_mock_launch *launch, cushim_ptr ptr, size_t bytes) {
    return launch->access_(launch, CUSHIM_MOCK_WRITE, ptr, bytes, 1, bytes);
}
/* The general form: `height` rows of `width_bytes`, `pitch` bytes apart in the view too. */
static inline void *cushim_mock_access_2d(const cushim_mock_launch *launch, cushim_mock_access access,
                                          cushim_ptr ptr, size_t width_bytes, size_t height, size_t pitch) {
    return launch->access_(launch, access, ptr, width_bytes, height, pitch);
}

/* The address of a global in the kernel's module. An unknown name is a fault. */
static inline cushim_ptr cushim_mock_global(const cushim_mock_launch *launch, const char *name) {
    return launch->global_(launch, name);
}

/* Kills the context with this status, as a trap or a failed assertion would. Does not return. */
static inline void cushim_mock_fault(const cushim_mock_launch *launch, cushim_status status) {
    launch->fault_(launch, status);
}

typedef struct cushim_mock_kernel {
    const char *name;
    void (*run)(const cushim_mock_launch *launch);
    void *user;
    /* The size of each argument, ending with 0. Needed only for a compressed fatbin, from which the
     * mock cannot read them. */
    const size_t *argument_bytes;
} cushim_mock_kernel;

/* A library for `--kernels` defines this array, ending with a null name. */
#ifdef __GNUC__
__attribute__((visibility("default")))
#endif
extern const cushim_mock_kernel cushim_mock_kernels[];

/* Installing the mock */

typedef enum cushim_mock_schedule {
    CUSHIM_MOCK_EAGER, /* work runs as soon as it may */
    CUSHIM_MOCK_LAZY,  /* only once something waits or polls for it, so a missing wait gives stale data */
    CUSHIM_MOCK_RANDOM /* in a legal order that the seed picks */
} cushim_mock_schedule;

typedef struct cushim_mock_options {
    size_t struct_size;
    int devices;         /* default 1; at most 64 */
    int driver_version;  /* as 12020 for CUDA 12.2; default 13000 */
    size_t memory_bytes; /* of each device; default 80 GiB; at most 1 TiB */
    cushim_mock_schedule schedule;
    unsigned idle_milliseconds; /* work that is held back runs after this long; default 100 */
    uint64_t seed;
    const cushim_mock_kernel *kernels; /* ends with a null name; must outlive the mock */
    bool skip_kernels;                 /* a launch with no stand-in does nothing, instead of failing */
} cushim_mock_options;
#define CUSHIM_MOCK_OPTIONS(...) CUSHIM_SIZED(cushim_mock_options, __VA_ARGS__)

/* Creates a fresh mock and makes it the active table. `options` may be null. There is one mock at a
 * time. Of the environment it reads CUDA_VISIBLE_DEVICES alone. No other thread may be inside cushim
 * or the driver during this call or the next. */
CUSHIM_API cushim_status cushim_mock_install(const cushim_mock_options *options);

/* Drops the work that has not started, frees all that the mock holds, and installs the table that
 * was active before. Succeeds if there is no mock. */
CUSHIM_API cushim_status cushim_mock_remove(void);

/* The mock's table, in which a test may replace slots; null if there is no mock. The mock owns it. */
CUSHIM_API cushim_driver *cushim_mock_table(void);

/* Adds a stand-in, or replaces the one of that name. The struct and the name are copied. */
CUSHIM_API cushim_status cushim_mock_add_kernel(const cushim_mock_kernel *kernel);

/* cushim_mock_install(NULL) and cushim_mock_remove() in the shape of cmocka's fixtures. They leave
 * `state` alone, and return 0, or print the cause and return -1. */
CUSHIM_API int cushim_mock_setup(void **state);
CUSHIM_API int cushim_mock_teardown(void **state);

CUSHIM_END_DECLS

#endif
