/* Counts of functions, branches and lines, and lcov's tracefile that holds them. */
#ifndef CUSHIM_MOCK_LCOV_H
#define CUSHIM_MOCK_LCOV_H

#include "util/map.h"

#include <stdio.h>

/* In the order of a tracefile. */
typedef enum { LCOV_FUNCTION, LCOV_BRANCH, LCOV_LINE } lcov_kind;

typedef struct {
    const char *file;
    lcov_kind kind;
    const char *function; /* of an LCOV_FUNCTION */
    uint32_t line;
    uint32_t condition,
        outcome; /* of a branch: which of its line's conditions it is, and which way it goes */
    uint64_t count;
} lcov_record;

/* Zero is the empty table. */
typedef struct {
    lcov_record *records;
    size_t count, capacity;
    hash_map names; /* the strings that the records point to */
    bool failed;    /* memory has run out, and records are missing */
} lcov_table;

/* Copies the record's strings. */
void mock_lcov_add(lcov_table *table, lcov_record record);
/* Sorts the records, and makes one of all those that count the same thing: with their sum, or their greatest.
 */
void mock_lcov_fold(lcov_table *table, bool takes_greatest);
void mock_lcov_clear(lcov_table *table);

/* Adds the counts of a tracefile. Lines that it does not know are left out. */
void mock_lcov_read(lcov_table *table, FILE *file);
/* Folds the table first. */
void mock_lcov_write(lcov_table *table, FILE *file);
/* Adds the table's counts to a tracefile's, and leaves the sums in both. Processes take turns by a lock on
 * the file. Gives 0, or an errno. */
int mock_lcov_add_to_file(lcov_table *table, const char *path);

#endif
