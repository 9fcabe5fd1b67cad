#include "settings.h"

#include "attributes.h"
#include "os/file.h"
#include "os/process.h"
#include "util/numbers.h"
#include "util/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MEMORY_LIMIT ((uint64_t)1 << 40)
#define TIME_TEXT "a time from 1ms to 1h, such as 5s, 100ms or a number of milliseconds"
enum { DEFAULT_CAPABILITY = 90, THREAD_LIMIT = 1024 };
enum { OLDEST_VERSION = 9000, NEWEST_VERSION = 99990, DEFAULT_VERSION = 13000, TIME_LIMIT = 3600000 };

static bool parse_devices(mock_settings *settings, const char *text) {
    uint64_t count;
    bool good = cushim_parse_count(&count, text) && count >= 1 && count <= MOCK_DEVICE_LIMIT;
    settings->options.devices = (int)count;
    return good;
}

static bool parse_memory(mock_settings *settings, const char *text) {
    uint64_t bytes;
    bool good = cushim_parse_size(&bytes, text) && bytes >= 1 && bytes <= MEMORY_LIMIT;
    settings->options.memory_bytes = bytes;
    return good;
}

/* "12", "12.2", "v12.2.1", "CUDA 12.2" or 12020. */
static bool parse_driver_version(mock_settings *settings, const char *text) {
    size_t rest;
    text = cushim_text_trim(text, &rest);
    if (rest > 4 && cushim_text_means(text, 4, "cuda"))
        text += 4 + (text[4] == '-');
    text += text_lower(*text) == 'v';
    uint64_t parts[3] = {0};
    for (size_t i = 0;; i++) {
        char part[16] = "";
        size_t length = strcspn(text, ".");
        if (i == 3 || length >= sizeof part || !cushim_parse_count(&parts[i], memcpy(part, text, length)))
            return false;
        if (!text[length])
            break;
        text += length + 1;
    }
    bool numeric = parts[0] >= 1000;
    if (parts[0] > NEWEST_VERSION || parts[1] > (numeric ? 0 : 99))
        return false;
    uint64_t version = numeric ? parts[0] : parts[0] * 1000 + parts[1] * 10;
    settings->options.driver_version = (int)version;
    return version >= OLDEST_VERSION && version <= NEWEST_VERSION;
}

/* "7.5", "8", "75", "sm_75" or "compute_75". The targets "sm_90a" and "sm_100f" name the GPUs of their
 * numbers; nvcc has those suffixes from 9.0 and from 10.0 on. */
static bool parse_capability(mock_settings *settings, const char *text) {
    char name[16] = "";
    size_t length;
    text = cushim_text_trim(text, &length);
    if (!length || length >= sizeof name)
        return false;
    int suffix = text_lower(text[length - 1]);
    unsigned first = suffix == 'f' ? 100 : suffix == 'a' ? 90 : 0;
    memcpy(name, text, first ? length - 1 : length);
    for (unsigned capability = first; capability < 200; capability++) {
        char spellings[5][16];
        snprintf(spellings[0], sizeof *spellings, "%u.%u", capability / 10, capability % 10);
        snprintf(spellings[1], sizeof *spellings, "%u", capability);
        snprintf(spellings[2], sizeof *spellings, "sm_%u", capability);
        snprintf(spellings[3], sizeof *spellings, "compute_%u", capability);
        snprintf(spellings[4], sizeof *spellings, "%u", capability % 10 ? capability : capability / 10);
        for (size_t i = 0; i < COUNT_OF(spellings) && mock_capability_exists(capability); i++)
            if (cushim_text_is(name, spellings[i])) {
                settings->options.capability = capability;
                return true;
            }
    }
    return false;
}

static bool parse_threads(mock_settings *settings, const char *text) {
    uint64_t count;
    bool good = cushim_parse_count(&count, text) && count >= 1 && count <= THREAD_LIMIT;
    settings->options.threads = (unsigned)count;
    return good;
}

static bool parse_schedule(mock_settings *settings, const char *text) {
    static const char *const names[] = {"eager", "lazy", "random"};
    for (int i = 0; i < 3; i++)
        if (cushim_text_is(text, names[i])) {
            settings->options.schedule = (cushim_mock_schedule)i;
            return true;
        }
    return false;
}

static bool parse_seed(mock_settings *settings, const char *text) {
    return cushim_parse_count(&settings->options.seed, text);
}

static bool parse_milliseconds(unsigned *out, const char *text) {
    uint64_t milliseconds;
    bool good =
        cushim_parse_milliseconds(&milliseconds, text) && milliseconds >= 1 && milliseconds <= TIME_LIMIT;
    *out = (unsigned)milliseconds;
    return good;
}

static bool parse_idle(mock_settings *settings, const char *text) {
    return parse_milliseconds(&settings->options.idle_milliseconds, text);
}

static bool parse_hang(mock_settings *settings, const char *text) {
    return parse_milliseconds(&settings->options.hang_milliseconds, text);
}

static bool parse_checks(mock_settings *settings, const char *text) {
#define X(name, bit) {name, CUSHIM_MOCK_CHECK_##bit},
    static const text_flag checks[] = {MOCK_CHECK_GROUPS(X){0}};
#undef X
    unsigned chosen;
    bool good = cushim_parse_flags(&chosen, text, checks, CUSHIM_MOCK_CHECK_ALL);
    settings->options.skip_checks = CUSHIM_MOCK_CHECK_ALL & ~chosen;
    return good;
}

static bool parse_failures(mock_settings *settings, const char *text) {
    settings->expected = mock_failures_parse(&settings->failures, text);
    return !settings->expected;
}

static bool parse_kernels(mock_settings *settings, const char *text) {
    settings->kernel_library = text;
    return *text;
}

static bool parse_coverage(mock_settings *settings, const char *text) {
    settings->coverage_file = text;
    return !cushim_text_is(text, "") && !cushim_text_is(text, "-");
}

static bool parse_skip_kernels(mock_settings *settings, const char *text) {
    return cushim_parse_boolean(&settings->options.skip_kernels, text);
}

static bool parse_strict(mock_settings *settings, const char *text) {
    return cushim_parse_boolean(&settings->options.strict, text);
}

static bool parse_suppress(mock_settings *settings, const char *text) {
    settings->options.suppress = text;
    return *text;
}

#define AND_COMMA(name, bit) name ", "

const mock_setting mock_setting_list[] = {
    {"--devices", "CUSHIM_MOCK_DEVICES", "a number from 1 to 64", parse_devices},
    {"--memory", "CUSHIM_MOCK_MEMORY", "a size of up to 1 TiB, such as 64M or 1.5GiB", parse_memory},
    {"--driver-version", "CUSHIM_MOCK_DRIVER_VERSION", "a CUDA version from 9.0 on, such as 12.2",
     parse_driver_version},
    {"--capability", "CUSHIM_MOCK_CAPABILITY",
     "the compute capability of a GPU: 5.0, 5.2, 5.3, 6.0, 6.1, 6.2, 7.0, 7.2, 7.5, 8.0, 8.6, 8.7, 8.9, 9.0, "
     "10.0, 10.3, 11.0, 12.0 or 12.1",
     parse_capability},
    {"--threads", "CUSHIM_MOCK_THREADS", "a number from 1 to 1024", parse_threads},
    {"--schedule", "CUSHIM_MOCK_SCHEDULE", "eager, lazy or random", parse_schedule},
    {"--seed", "CUSHIM_MOCK_SEED", "a whole number below 2^64", parse_seed},
    {"--idle", "CUSHIM_MOCK_IDLE", TIME_TEXT, parse_idle},
    {"--kernels", "CUSHIM_MOCK_KERNELS", "the path of a library", parse_kernels},
    {"--skip-kernels", "CUSHIM_MOCK_SKIP_KERNELS", NULL, parse_skip_kernels},
    {"--check", "CUSHIM_MOCK_CHECK", "all, none, some of " MOCK_CHECK_GROUPS(AND_COMMA) "or as in all,-leaks",
     parse_checks},
    {"--strict", "CUSHIM_MOCK_STRICT", NULL, parse_strict},
    {"--suppress", MOCK_SUPPRESS_VARIABLE, "the path of a file", parse_suppress},
    {"--coverage", MOCK_COVERAGE_VARIABLE, "the path of a regular file", parse_coverage},
    {"--hang", "CUSHIM_MOCK_HANG", TIME_TEXT, parse_hang},
    {"--fail", MOCK_FAIL_VARIABLE, "FUNCTION:N:ERROR, such as cudaMalloc:3:OUT_OF_MEMORY", parse_failures},
    {0},
};

const mock_setting *mock_settings_read(mock_settings *settings) {
    for (const mock_setting *setting = mock_setting_list; setting->option; setting++) {
        const char *text = cushim_os_setting(setting->variable);
        if (text && !cushim_text_is(text, "") && !setting->parse(settings, text))
            return setting;
    }
    return NULL;
}

/* In release 0.1 "races" was the only group about order, and a program whose order the mock cannot see was
 * told to leave it out. So whoever takes it away from all the checks also loses the groups that have joined
 * it. The highest bit tells that case from a list of the checks to keep, which skips every unknown bit. */
static unsigned with_relatives(unsigned skipped) {
    enum {
        RELATIVES_OF_RACES = CUSHIM_MOCK_CHECK_HOST | CUSHIM_MOCK_CHECK_KERNEL_RACES,
        HIGHEST = (CUSHIM_MOCK_CHECK_ALL + 1) / 2
    };
    return skipped & CUSHIM_MOCK_CHECK_RACES && !(skipped & HIGHEST) ? skipped | RELATIVES_OF_RACES : skipped;
}

const char *mock_options_complete(cushim_mock_options *options) {
    options->skip_checks = with_relatives(options->skip_checks);
    if (!options->devices)
        options->devices = 1;
    if (!options->memory_bytes)
        options->memory_bytes = (size_t)80 << 30;
    if (!options->driver_version)
        options->driver_version = DEFAULT_VERSION;
    if (!options->capability)
        options->capability = DEFAULT_CAPABILITY;
    if (!options->idle_milliseconds)
        options->idle_milliseconds = 100;
    if (!options->hang_milliseconds)
        options->hang_milliseconds = 5000;
    if (options->skip_checks > CUSHIM_MOCK_CHECK_ALL)
        return "`skip_checks` has unknown bits";
    if (options->devices < 0 || options->devices > MOCK_DEVICE_LIMIT)
        return "`devices` is not from 1 to 64";
    if (options->memory_bytes > MEMORY_LIMIT)
        return "`memory_bytes` is above 1 TiB";
    if (options->driver_version < OLDEST_VERSION || options->driver_version > NEWEST_VERSION)
        return "`driver_version` is not from 9000 to 99990; CUDA 12.2 is 12020";
    if (!mock_capability_exists(options->capability))
        return "`capability` is not that of a GPU from 50 to 121; 7.5 is 75";
    if (options->threads > THREAD_LIMIT)
        return "`threads` is above 1024";
    if ((unsigned)options->schedule > CUSHIM_MOCK_SCHEDULE_RANDOM)
        return "`schedule` is unknown";
    for (const cushim_mock_kernel *kernel = options->kernels; kernel && kernel->name; kernel++)
        if (mock_kernel_problem(kernel))
            return mock_kernel_problem(kernel);
    return NULL;
}

const char *mock_kernel_problem(const cushim_mock_kernel *kernel) {
    for (size_t i = 0; i < sizeof kernel->reserved_ / sizeof *kernel->reserved_; i++)
        if (kernel->reserved_[i])
            return "a kernel's `reserved_` is not null; zero the struct before setting its fields";
    return kernel->run ? NULL : "a kernel has no `run` function";
}

const char *mock_path_as_meant(char trimmed[PATH_SIZE], const char *path) {
    size_t length;
    const char *start = cushim_text_trim(path, &length);
    if (!length || length >= PATH_SIZE || cushim_os_path_exists(path))
        return path;
    trimmed[length] = '\0';
    return memcpy(trimmed, start, length);
}

bool mock_next_path(char path[PATH_SIZE], const char **list) {
    while (*list && **list) {
        size_t length = strcspn(*list, "\n");
        snprintf(path, PATH_SIZE, "%.*s", (int)length, *list);
        *list += length + ((*list)[length] == '\n');
        if (!cushim_text_is(path, ""))
            return true;
    }
    return false;
}

const cushim_mock_kernel *mock_open_kernels(const char *path, const char **error) {
    static _Thread_local os_library library;
    char trimmed[PATH_SIZE];
    cushim_os_library_open(&library, mock_path_as_meant(trimmed, path));
    const cushim_mock_kernel *kernels =
        library.handle ? cushim_os_library_symbol(library.handle, "cushim_mock_kernels") : NULL;
    if (!kernels)
        *error = library.handle ? "the library must define the array cushim_mock_kernels; see <cushim/mock.h>"
                                : library.error;
    return kernels;
}
