#include "summary.h"

#include "os/process.h"
#include "os/shared_memory.h"
#include "util/json.h"

#include <inttypes.h>
#include <unistd.h>

enum { NAMES_PRINTED = 8 };

static mock_tally_entry *find_or_add(mock_tally *tally, uint64_t key, const char *name, const char *what) {
    for (unsigned i = 0; i < tally->entry_count; i++)
        if (tally->entries[i].key == key)
            return &tally->entries[i];
    if (tally->entry_count == TALLY_LIMIT)
        return NULL;
    mock_tally_entry *entry = &tally->entries[tally->entry_count];
    entry->key = key;
    snprintf(entry->name, sizeof entry->name, "%s", name);
    snprintf(entry->what, sizeof entry->what, "%s", what);
    tally->entry_count++;
    return entry;
}

/* The shared state's lock costs two system calls, so it is taken only for a name that is new. */
void mock_tally_add(mock_tally *tally, const char *name, const char *what) {
    uint64_t key = cushim_key_string(name).hash * 31 + cushim_key_string(what).hash;
    tally->total++;
    for (unsigned i = 0; i < tally->entry_count; i++)
        if (tally->entries[i].key == key) {
            tally->entries[i].count++;
            return;
        }
    mock_shared_state_lock(mock.shared_state);
    mock_tally_entry *entry = find_or_add(tally, key, name, what);
    if (entry)
        entry->count++;
    mock_shared_state_unlock(mock.shared_state);
}

void mock_give_advice(const mock_advice *advice) {
    if (!cushim_os_setting(MOCK_NAMED_LIBRARY_VARIABLE))
        mock_print("%s", advice->text);
    mock_shared_state_lock(mock.shared_state);
    mock_shared()->advice = *advice;
    mock_shared()->advice_file = cushim_os_shared_identity(STDERR_FILENO);
    mock_shared_state_unlock(mock.shared_state);
}

static void merge_tally(mock_tally *to, const mock_tally *from) {
    to->total += from->total;
    for (const mock_tally_entry *one = from->entries; one < from->entries + from->entry_count; one++) {
        mock_tally_entry *entry = find_or_add(to, one->key, one->name, one->what);
        if (entry)
            entry->count += one->count;
    }
}

static void merge_finding(mock_shared_data *to, const mock_finding *finding) {
    unsigned index = 0;
    while (index < to->finding_count && to->findings[index].key != finding->key)
        index++;
    if (index < to->finding_count)
        to->findings[index].count += finding->count;
    else if (index < FINDING_LIMIT)
        to->findings[to->finding_count++] = *finding;
    else
        to->findings_left_out += finding->count;
}

static uint64_t count_with_repeats(const mock_shared_data *run) {
    uint64_t total = run->findings_left_out;
    for (unsigned i = 0; i < run->finding_count; i++)
        total += run->findings[i].count;
    return total;
}

bool mock_run_has_own_findings(const mock_shared_data *run) {
    return count_with_repeats(run) > run->nested_findings;
}

void mock_summary_merge(mock_shared_data *outer, const mock_shared_data *inner) {
    outer->nested_findings += count_with_repeats(inner);
    for (unsigned i = 0; i < inner->finding_count; i++)
        merge_finding(outer, &inner->findings[i]);
    outer->findings_left_out += inner->findings_left_out;
    outer->suppressed_count += inner->suppressed_count;
    for (unsigned slot = 0; slot < COUNTED_FUNCTIONS; slot++)
        outer->calls[slot] += inner->calls[slot];
    merge_tally(&outer->refused_calls, &inner->refused_calls);
    merge_tally(&outer->skipped_kernels, &inner->skipped_kernels);
    outer->modules_without_lines += inner->modules_without_lines;
    if (inner->coverage_error)
        outer->coverage_error = inner->coverage_error;
    if (*inner->advice.text) {
        outer->advice = inner->advice;
        /* The inner run's own summary has shown it there. */
        outer->advice_file = cushim_os_shared_identity(STDERR_FILENO);
    }
}

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static void print_tally(const mock_tally *tally, const char *noun, const char *fate) {
    uint64_t total = tally->total;
    if (!total)
        return;
    byte_buffer names = {0};
    for (unsigned i = 0; i < MIN(tally->entry_count, NAMES_PRINTED); i++)
        cushim_buffer_printf(&names, "%s%.100s (%" PRIu64 ")", i ? ", " : "", tally->entries[i].name,
                             (uint64_t)tally->entries[i].count);
    mock_print("%" PRIu64 " %s%s %s: %s%s", total, noun, total == 1 ? " was" : "s were", fate,
               names.bytes ? names.bytes : "", tally->entry_count > NAMES_PRINTED ? ", and others" : "");
    free(names.bytes);
}

bool mock_print_tallies(const mock_shared_data *run) {
    if (*run->advice.text && run->advice_file != cushim_os_shared_identity(STDERR_FILENO))
        mock_print("%s", run->advice.text);
    /* Advice follows a refused cuGetExportTable, and says all that there is to say about that call. */
    bool has_refusals = run->refused_calls.entry_count > (*run->advice.text ? 1 : 0);
    if (has_refusals)
        print_tally(&run->refused_calls, "call", "refused as not modelled");
    print_tally(&run->skipped_kernels, "kernel", "skipped");
    return has_refusals || run->skipped_kernels.total;
}

/* A test runner may have swallowed the reports, and a process that fails does not print its leaks. */
static void print_unseen(const mock_shared_data *run) {
    uint64_t here = cushim_os_shared_identity(fileno(stderr));
    unsigned leaks = 0;
    unsigned named = 0;
    for (const mock_finding *finding = run->findings; finding < run->findings + run->finding_count; finding++)
        if (finding->kind == CUSHIM_MOCK_FINDING_LEAK && !finding->printed_to)
            leaks++;
        else if (finding->printed_to != here && named++ < NAMES_PRINTED)
            mock_print("reported on another standard error: %s: %s", mock_finding_kind_name(finding->kind),
                       finding->summary);
    if (leaks)
        mock_print("%u leak%s of a process that failed %s not shown; --report lists %s", leaks, plural(leaks),
                   leaks == 1 ? "is" : "are", leaks == 1 ? "it" : "them");
}

static void print_coverage_problems(const mock_shared_data *run) {
    uint64_t modules = run->modules_without_lines;
    if (modules)
        mock_print("the coverage leaves out %" PRIu64
                   " module%s whose PTX has no source lines; compile with -lineinfo",
                   modules, plural(modules));
    if (run->coverage_error)
        mock_print("the coverage of a process was not written: %s", strerror(run->coverage_error));
}

void mock_print_summary(const mock_shared_data *run, mock_program_end end) {
    bool has_failed = end.exit_status || end.signal;
    print_unseen(run);
    print_coverage_problems(run);
    bool has_printed = mock_print_tallies(run);
    if (!run->finding_count && !(has_printed && has_failed))
        return;
    uint64_t total = count_with_repeats(run);
    char repeats[80] = "";
    char status[80] = "";
    if (total > run->finding_count)
        snprintf(repeats, sizeof repeats, ", %" PRIu64 " with %s", total,
                 run->findings_left_out ? "repeats and those past the limit" : "repeats");
    if (end.signal)
        snprintf(status, sizeof status, "; the program itself was killed by signal %d (%s)", end.signal,
                 end.signal_name);
    else if (end.exit_status)
        snprintf(status, sizeof status, "; the program itself exited with status %d", end.exit_status);
    mock_print("%u finding%s%s%s%s", run->finding_count, plural(run->finding_count), repeats,
               run->finding_count && !mock_run_has_own_findings(run) ? ", only under nested commands" : "",
               status);
}

static void tally_json(FILE *out, const char *member, const char *name_member, const mock_tally *tally) {
    uint64_t unnamed = tally->total;
    fprintf(out, ",\n \"%s\": [", member);
    for (unsigned i = 0; i < tally->entry_count; i++) {
        const mock_tally_entry *entry = &tally->entries[i];
        uint64_t count = entry->count;
        fprintf(out, "%s{\"%s\": ", i ? ",\n  " : "", name_member);
        cushim_json_string(out, entry->name);
        if (*entry->what) {
            fputs(", \"what\": ", out);
            cushim_json_string(out, entry->what);
        }
        fprintf(out, ", \"count\": %" PRIu64 "}", count);
        unnamed -= MIN(unnamed, count);
    }
    if (unnamed && tally->entry_count == TALLY_LIMIT)
        fprintf(out, ",\n  {\"%s\": null, \"count\": %" PRIu64 "}", name_member, unnamed);
    fputc(']', out);
}

void mock_summary_json(FILE *out, const mock_shared_data *run, mock_program_end end) {
    fputs("{\"findings\": [", out);
    for (unsigned i = 0; i < run->finding_count; i++) {
        fputs(i ? ",\n  " : "\n  ", out);
        mock_finding_json(out, &run->findings[i]);
    }
    fprintf(out, "],\n \"left_out\": %" PRIu64 ", \"suppressed\": %" PRIu64, run->findings_left_out,
            run->suppressed_count);
    fprintf(out,
            end.signal ? ",\n \"exit_status\": null, \"signal\": %d"
                       : ",\n \"exit_status\": %d, \"signal\": null",
            end.signal ? end.signal : end.exit_status);
    tally_json(out, "refused_calls", "function", &run->refused_calls);
    tally_json(out, "skipped_kernels", "kernel", &run->skipped_kernels);
    fputs(",\n \"calls\": {", out);
    const char *separator = "";
    for (unsigned slot = 0; slot < COUNTED_FUNCTIONS; slot++)
        if (run->calls[slot]) {
            fprintf(out, "%s\"%s\": %" PRIu64, separator, mock_counted_name(slot),
                    (uint64_t)run->calls[slot]);
            separator = ", ";
        }
    fputs("}}\n", out);
}
