#include "lcov.h"

#include "util/array.h"
#include "util/numbers.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

void mock_lcov_add(lcov_table *table, lcov_record record) {
    record.file = cushim_map_intern(&table->names, record.file);
    record.function = cushim_map_intern(&table->names, record.function ? record.function : "");
    if (record.file && record.function && ARRAY_RESERVE(table->records, table->capacity, table->count + 1))
        table->records[table->count++] = record;
    else
        table->failed = true;
}

static int compare_names(const char *a, const char *b) {
    return a == b ? 0 : strcmp(a, b);
}

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* A function is known by its name alone. */
static int compare_records(const void *first, const void *second) {
    const lcov_record *a = first, *b = second;
    if (a->file != b->file || a->kind != b->kind)
        return a->file != b->file ? compare_names(a->file, b->file) : compare_numbers(a->kind, b->kind);
    if (a->kind == LCOV_FUNCTION)
        return compare_names(a->function, b->function);
    if (a->line != b->line)
        return compare_numbers(a->line, b->line);
    return a->condition != b->condition ? compare_numbers(a->condition, b->condition)
                                        : compare_numbers(a->outcome, b->outcome);
}

void mock_lcov_fold(lcov_table *table, bool takes_greatest) {
    if (!table->count)
        return;
    qsort(table->records, table->count, sizeof *table->records, compare_records);
    lcov_record *kept = table->records;
    for (const lcov_record *next = kept + 1; next < table->records + table->count; next++) {
        if (compare_records(kept, next) != 0) {
            *++kept = *next;
            continue;
        }
        kept->line = MAX(kept->line, next->line);
        kept->count = takes_greatest ? MAX(kept->count, next->count) : kept->count + next->count;
    }
    table->count = (size_t)(kept - table->records) + 1;
}

void mock_lcov_clear(lcov_table *table) {
    free(table->records);
    cushim_map_clear_interned(&table->names);
    *table = (lcov_table){0};
}

static char *after(char *line, const char *prefix) {
    return strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

/* Takes a number and the comma after it. A branch that was never reached has "-", which gives 0. */
static uint64_t take_number(char **at) {
    uint64_t number = strtoull(*at, at, 10);
    *at += **at == ',';
    return number;
}

static void read_record(lcov_table *table, const char *source, char *line) {
    lcov_record record = {.file = source};
    char *at;
    if ((at = after(line, "FN:"))) {
        record.line = (uint32_t)take_number(&at);
        record.function = at;
    } else if ((at = after(line, "FNDA:"))) {
        record.count = take_number(&at);
        record.function = at;
    } else if ((at = after(line, "BRDA:"))) {
        record.kind = LCOV_BRANCH;
        record.line = (uint32_t)take_number(&at);
        record.condition = (uint32_t)take_number(&at);
        record.outcome = (uint32_t)take_number(&at);
        record.count = take_number(&at);
    } else if ((at = after(line, "DA:"))) {
        record.kind = LCOV_LINE;
        record.line = (uint32_t)take_number(&at);
        record.count = take_number(&at);
    }
    if (at)
        mock_lcov_add(table, record);
}

void mock_lcov_read(lcov_table *table, FILE *file) {
    const char *source = NULL;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        line[strcspn(line, "\r\n")] = 0;
        if (after(line, "SF:")) {
            source = cushim_map_intern(&table->names, after(line, "SF:"));
            table->failed |= !source;
        } else if (source) {
            read_record(table, source, line);
        }
    }
    free(line);
}

/* The two outcomes of a condition lie side by side. */
static bool was_reached(const lcov_record *branch, const lcov_record *first, const lcov_record *end) {
    return branch->count ||
           (branch->outcome ? branch > first && branch[-1].count : branch + 1 < end && branch[1].count);
}

/* Writes the records of one kind and file, and their totals. Returns the record after them. */
static const lcov_record *write_group(FILE *file, const lcov_record *first, const lcov_record *limit) {
    static const char *const totals[] = {[LCOV_FUNCTION] = "FN", [LCOV_BRANCH] = "BR", [LCOV_LINE] = "L"};
    const lcov_record *end = first;
    while (end < limit && end->file == first->file && end->kind == first->kind)
        end++;
    for (const lcov_record *one = first; one < end && one->kind == LCOV_FUNCTION; one++)
        fprintf(file, "FN:%" PRIu32 ",%s\n", one->line, one->function);
    size_t hit = 0;
    for (const lcov_record *one = first; one < end; one++) {
        hit += one->count != 0;
        if (one->kind == LCOV_FUNCTION) {
            fprintf(file, "FNDA:%" PRIu64 ",%s\n", one->count, one->function);
        } else if (one->kind == LCOV_LINE) {
            fprintf(file, "DA:%" PRIu32 ",%" PRIu64 "\n", one->line, one->count);
        } else {
            fprintf(file, "BRDA:%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",", one->line, one->condition,
                    one->outcome);
            if (was_reached(one, first, end))
                fprintf(file, "%" PRIu64 "\n", one->count);
            else
                fputs("-\n", file);
        }
    }
    fprintf(file, "%sF:%td\n%sH:%zu\n", totals[first->kind], end - first, totals[first->kind], hit);
    return end;
}

void mock_lcov_write(lcov_table *table, FILE *file) {
    mock_lcov_fold(table, false);
    for (size_t at = 0; at < table->count;) {
        const char *source = table->records[at].file;
        fprintf(file, "TN:\nSF:%s\n", source);
        while (at < table->count && table->records[at].file == source)
            at = (size_t)(write_group(file, table->records + at, table->records + table->count) -
                          table->records);
        fputs("end_of_record\n", file);
    }
}

static bool merge_into(lcov_table *table, FILE *file) {
    while (flock(fileno(file), LOCK_EX) != 0)
        if (errno != EINTR)
            return false;
    mock_lcov_read(table, file);
    if (table->failed)
        errno = ENOMEM;
    if (table->failed || ftruncate(fileno(file), 0) != 0 || fseek(file, 0, SEEK_SET) != 0)
        return false;
    mock_lcov_write(table, file);
    return fflush(file) == 0 && !ferror(file);
}

int mock_lcov_add_to_file(lcov_table *table, const char *path) {
    FILE *file = fopen(path, "a+e");
    if (!file)
        return errno;
    int error = merge_into(table, file) ? 0 : errno;
    fclose(file);
    return error;
}
