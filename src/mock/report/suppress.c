/* Matching findings with suppressions. */
#include "suppress.h"

#include "frames.h"

#include <string.h>

/* In a pattern '*' stands for any text, and '?' for any byte. */
static bool matches(const char *pattern, const char *name, size_t length) {
    const char *after_star = NULL;
    size_t star_covers_to = 0;
    for (size_t at = 0; at < length;) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_covers_to = at;
        } else if (*pattern == name[at] || *pattern == '?') {
            pattern++;
            at++;
        } else if (after_star) {
            pattern = after_star;
            at = ++star_covers_to;
        } else {
            return false;
        }
    }
    return length && !pattern[strspn(pattern, "*")];
}

static bool names_function(const char *pattern, const char *name) {
    char plain[PLAIN_NAME_SIZE];
    mock_plain_function_name(plain, name);
    return matches(pattern, name, strlen(name)) || matches(pattern, plain, strlen(plain));
}

/* "cuMemAlloc" also names "cuMemAlloc_v2". */
static bool names_call(const char *pattern, const char *name) {
    return matches(pattern, name, strlen(name)) || matches(pattern, name, strcspn(name, "_"));
}

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* "libm.so.6" is also named by "libm.so" and "libm", and a path by any of its ends. */
static bool names_file(const char *pattern, const char *path) {
    const char *name = last_part(path);
    for (const char *dot = strstr(name, ".so"); dot; dot = strchr(dot + 1, '.'))
        if (matches(pattern, name, (size_t)(dot - name)))
            return true;
    for (const char *start = path; start <= name; start++)
        if ((start == path || start[-1] == '/') && matches(pattern, start, strlen(start)))
            return true;
    return false;
}

static bool names_part_of(const char *pattern, const mock_described_call *call) {
    bool named = names_call(pattern, call->function) || names_function(pattern, call->kernel);
    for (unsigned i = 0; i < call->place.depth && !named; i++)
        named = names_file(pattern, call->place.lines[i].file);
    for (const mock_frame *frame = call->frames; frame < call->frames + call->depth && !named; frame++)
        named = names_function(pattern, frame->function) || names_file(pattern, frame->file) ||
                names_file(pattern, frame->binary);
    return named;
}

/* The call that made the memory is not to blame for what others do with it, unless the memory has leaked. */
static bool is_to_blame(const mock_finding *finding, unsigned call) {
    const char *action = finding->calls[call].action;
    return call == 0 || (finding->kind != CUSHIM_MOCK_FINDING_LEAK && strcmp(action, "allocated") != 0 &&
                         strcmp(action, "created") != 0);
}

bool mock_is_suppressed(const mock_suppressions *set, const mock_finding *finding) {
    for (const char *rule = set->rules; rule < set->rules + set->size; rule += strlen(rule + 1) + 2) {
        const char *pattern = rule + 1;
        if (*rule && *rule != (char)finding->kind)
            continue;
        if (strcmp(pattern, "*") == 0)
            return true;
        for (unsigned call = 0; call < finding->call_count; call++)
            if (is_to_blame(finding, call) && names_part_of(pattern, &finding->calls[call]))
                return true;
    }
    return false;
}

/* The kernel, or else the innermost function that has a name, or else the binary that made the call. */
static void choose_name(char out[PLAIN_NAME_SIZE], const mock_described_call *call) {
    mock_plain_function_name(out, call->kernel);
    for (unsigned i = 0;
         i < call->depth && !*out && strcmp(call->frames[i].binary, call->frames->binary) == 0; i++)
        mock_plain_function_name(out, call->frames[i].function);
    if (!*out)
        snprintf(out, PLAIN_NAME_SIZE, "%.*s", PLAIN_NAME_SIZE - 1,
                 call->depth ? call->frames->binary : call->function);
}

void mock_suggest_suppression(mock_finding *finding) {
    char name[PLAIN_NAME_SIZE] = "*";
    if (finding->call_count)
        choose_name(name, finding->calls);
    /* These would not come back from a file as they are. */
    for (char *at = name; *at; at++)
        if ((unsigned char)*at <= ' ' || strchr("#\"'\x7f", *at))
            *at = '?';
    snprintf(finding->suppression, sizeof finding->suppression, "%s:%s",
             mock_finding_kind_name(finding->kind), name);
}
