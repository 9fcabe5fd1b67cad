/* Updates more data than the GPU may hold, in several passes, and checks every byte.
 *
 *     cc out_of_core.c $(pkg-config --cflags --libs cushim) -o out_of_core
 *     ./out_of_core [--data SIZE] [--budget SIZE]
 */
#include <cushim/cushim.h>
#include <cushim/memtable.h>

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define USAGE "usage: out_of_core [--data SIZE] [--budget SIZE]   (sizes such as 4096, 64M or 1.5GiB)\n"
enum { PASSES = 3, LARGEST_TILE = 64 << 20, GRAIN = 256 };

/* advance(bytes, length): each byte b becomes 5 * b + 1, so no lost or repeated pass goes unseen. */
static const char kernel_ptx[] = ".version 6.0\n"
                                 ".target sm_50\n"
                                 ".address_size 64\n"
                                 ".visible .entry advance(.param .u64 bytes, .param .u32 length) {\n"
                                 "    .reg .pred outside;\n"
                                 "    .reg .u32 at, thread, end, value;\n"
                                 "    .reg .u64 address;\n"
                                 "    mov.u32 at, %ctaid.x;\n"
                                 "    mov.u32 thread, %tid.x;\n"
                                 "    mad.lo.u32 at, at, 256, thread;\n"
                                 "    ld.param.u32 end, [length];\n"
                                 "    setp.ge.u32 outside, at, end;\n"
                                 "    @outside ret;\n"
                                 "    ld.param.u64 address, [bytes];\n"
                                 "    mad.wide.u32 address, at, 1, address;\n"
                                 "    ld.u8 value, [address];\n"
                                 "    mad.lo.u32 value, value, 5, 1;\n"
                                 "    st.u8 [address], value;\n"
                                 "    ret;\n"
                                 "}\n";

#define TRY(call)                                                                                            \
    do {                                                                                                     \
        if ((call) != CUSHIM_OK)                                                                             \
            return false;                                                                                    \
    } while (0)

struct job {
    unsigned char *data;
    size_t bytes;
    size_t budget;
    size_t tile_bytes;
    size_t tiles;
    cushim_memtable_entry **entries;
    cushim_memtable *table;
    cushim_module module;
    cushim_function kernel;
    cushim_stream stream;
};

static uint32_t length_of(const struct job *job, size_t tile) {
    size_t rest = job->bytes - tile * job->tile_bytes;
    return (uint32_t)(rest < job->tile_bytes ? rest : job->tile_bytes);
}

/* Loads the kernel first, since that takes device memory too. */
static bool open_gpu(struct job *job) {
    TRY(cushim_module_load(&job->module, kernel_ptx));
    TRY(cushim_module_get_function(job->module, &job->kernel, "advance"));
    TRY(cushim_stream_create(&job->stream, CUSHIM_STREAM_NON_BLOCKING));
    size_t available;
    TRY(cushim_memory_get_info(&available, NULL));
    if (!job->budget) {
        /* Most of what the device has, but never so much that all the data would fit. */
        size_t most = available - available / 8;
        job->budget = most < job->bytes / 2 + GRAIN ? most : job->bytes / 2 + GRAIN;
    }
    cushim_memtable_options options = CUSHIM_MEMTABLE_OPTIONS(.budget_bytes = job->budget);
    TRY(cushim_memtable_create(&job->table, &options));

    /* With several tiles resident, one can be on its way in while another is on its way out. */
    size_t tile = (job->budget < available ? job->budget : available) / 8 / GRAIN * GRAIN;
    job->tile_bytes = tile < GRAIN ? GRAIN : tile > LARGEST_TILE ? LARGEST_TILE : tile;
    job->tiles = (job->bytes + job->tile_bytes - 1) / job->tile_bytes;
    return true;
}

static bool update_tile(const struct job *job, size_t tile) {
    cushim_ptr device;
    uint32_t length = length_of(job, tile);
    void *arguments[] = {&device, &length};
    cushim_launch_options launch = CUSHIM_LAUNCH_OPTIONS(.grid = {.x = (length + 255) / 256},
                                                         .block = {.x = 256}, .arguments = arguments);
    TRY(cushim_memtable_acquire(job->entries[tile], &device, CUSHIM_ACCESS_READ_WRITE, job->stream));
    TRY(cushim_launch(job->kernel, &launch, job->stream));
    TRY(cushim_memtable_release(job->entries[tile], job->stream));
    return true;
}

static bool update(struct job *job) {
    for (size_t tile = 0; tile < job->tiles; tile++)
        TRY(cushim_memtable_add(job->table, &job->entries[tile], job->data + tile * job->tile_bytes,
                                length_of(job, tile)));
    bool terminal = isatty(STDERR_FILENO);
    bool updated = true;
    for (int pass = 1; pass <= PASSES && updated; pass++)
        for (size_t tile = 0, shown = 0; tile < job->tiles && (updated = update_tile(job, tile)); tile++) {
            size_t percent = 100 * (tile + 1) / job->tiles;
            if (terminal && percent != shown)
                fprintf(stderr, "\rpass %d of %d: %3zu%%", pass, PASSES, shown = percent);
        }
    if (terminal)
        fputs("\r\033[K", stderr);
    return updated && cushim_memtable_flush_all(job->table) == CUSHIM_OK;
}

static unsigned char first_value(size_t at) {
    uint64_t mixed = at * 0x9e3779b97f4a7c15U;
    return (unsigned char)(mixed >> 56 ^ mixed >> 29);
}

static size_t count_wrong(const struct job *job) {
    size_t wrong = 0;
    for (size_t at = 0; at < job->bytes; at++) {
        unsigned char value = first_value(at);
        for (int pass = 0; pass < PASSES; pass++)
            value = (unsigned char)(5 * value + 1);
        wrong += job->data[at] != value;
    }
    return wrong;
}

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void print_size(const char *before, uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        size /= 1024;
    printf("%s%.*f %s", before, unit ? 1 : 0, size, units[unit]);
}

static void print_stats(const struct job *job, const cushim_memtable_stats *stats, double seconds) {
    print_size("data:        ", job->bytes);
    printf(" in %zu tiles, %d passes in %.2f s\n", job->tiles, PASSES, seconds);
    print_size("budget:      ", stats->budget_bytes);
    print_size(", of which ", stats->peak_bytes);
    printf(" were used\n");
    printf("acquires:    %" PRIu64 " hits, %" PRIu64 " misses, %" PRIu64 " evictions\n", stats->hits,
           stats->misses, stats->evictions);
    printf("uploads:     %" PRIu64, stats->uploads);
    print_size(", ", stats->uploaded_bytes);
    printf("\nwrite-backs: %" PRIu64, stats->write_backs);
    print_size(", ", stats->written_back_bytes);
    printf("\n");
}

static int fail(const char *why) {
    fprintf(stderr, "out_of_core: %s\n", why);
    return EXIT_FAILURE;
}

static int run(struct job *job) {
    if (!open_gpu(job))
        return fail(cushim_last_error());
    /* malloc() may promise more than there is. */
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if ((double)job->bytes + 256.0 * (double)job->tiles > memory || !(job->data = malloc(job->bytes + 1)) ||
        !(job->entries = calloc(job->tiles + 1, sizeof(void *))))
        return fail("the host has not enough memory for --data");
    for (size_t at = 0; at < job->bytes; at++)
        job->data[at] = first_value(at);

    double start = now();
    cushim_memtable_stats stats = CUSHIM_MEMTABLE_STATS();
    if (!update(job) || cushim_memtable_get_stats(job->table, &stats) != CUSHIM_OK)
        return fail(cushim_last_error());
    print_stats(job, &stats, now() - start);
    size_t wrong = count_wrong(job);
    printf("verified:    %zu bytes, %zu wrong\n", job->bytes, wrong);
    if (fflush(stdout) != 0)
        return fail("cannot write the output");
    return wrong ? fail("the result is wrong") : EXIT_SUCCESS;
}

/* "4096", "64M", "1.5 GiB", "2gb": every unit is a power of 1024. */
static bool parse_size(size_t *out, const char *text) {
    text += strspn(text, " \t");
    char *end;
    double size = strtod(text, &end);
    if (end == text || (size_t)(end - text) != strspn(text, "0123456789."))
        return false;
    end += strspn(end, " \t");
    static const char units[] = "kmgt";
    const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;
    if (unit) {
        size *= (double)((uint64_t)1024 << 10 * (unit - units));
        end += tolower((unsigned char)end[1]) == 'i' ? 2 : 1;
    }
    end += tolower((unsigned char)*end) == 'b';
    if (end[strspn(end, " \t\r\n")] || size >= 0x1p62)
        return false;
    *out = (size_t)size;
    return unit || (double)*out == size;
}

/* Gives the value of "--name VALUE" or "--name=VALUE", or null if the argument is another. */
static const char *value_of(const char *name, char ***at) {
    size_t length = strlen(name);
    const char *argument = **at;
    if (strncmp(argument, name, length) != 0)
        return NULL;
    if (argument[length])
        return argument[length] == '=' ? argument + length + 1 : NULL;
    return (*at)[1] ? *++*at : "";
}

int main(int argc, char **argv) {
    struct job job = {.bytes = (size_t)1 << 30};
    for (char **at = argv + 1; at < argv + argc && *at; at++) {
        if (strcmp(*at, "--help") == 0 || strcmp(*at, "-h") == 0)
            return fputs(USAGE, stdout) < 0;
        const char *data = value_of("--data", &at);
        const char *budget = data ? NULL : value_of("--budget", &at);
        if (!data && !budget)
            fprintf(stderr, "out_of_core: unknown argument '%s'\n", *at);
        else if (!parse_size(data ? &job.bytes : &job.budget, data ? data : budget))
            fprintf(stderr, "out_of_core: %s: '%s' is no size\n", data ? "--data" : "--budget",
                    data ? data : budget);
        else if (budget && job.budget < GRAIN)
            fprintf(stderr, "out_of_core: --budget must be at least %d bytes\n", GRAIN);
        else
            continue;
        fputs(USAGE, stderr);
        return 2;
    }

    int status = run(&job);
    /* The table goes before its arrays. */
    if (cushim_memtable_destroy(job.table, true) != CUSHIM_OK)
        status = fail(cushim_last_error());
    free(job.entries);
    free(job.data);
    cushim_stream_destroy(job.stream);
    cushim_module_unload(job.module);
    return status;
}
