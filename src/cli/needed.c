/* Reads which libraries a program is linked to, before it starts. The mock names a library that cannot run
 * when that library first calls it, but one that is not installed stops the program before then. */
#include "cli.h"
#include "mock/instance/instance.h"
#include "mock/report/toolkit.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DYNAMIC_ENTRY_LIMIT = 4096 };

static bool read_item(void *out, size_t size, int file, uint64_t table, uint64_t index) {
    return pread(file, out, size, (off_t)(table + index * size)) == (ssize_t)size;
}

static bool find_dynamic_section(Elf64_Shdr *out, Elf64_Shdr *out_names, int file) {
    Elf64_Ehdr header;
    if (!read_item(&header, sizeof header, file, 0, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (unsigned i = 0; i < header.e_shnum && read_item(out, sizeof *out, file, header.e_shoff, i); i++)
        if (out->sh_type == SHT_DYNAMIC)
            return read_item(out_names, sizeof *out_names, file, header.e_shoff, out->sh_link);
    return false;
}

static bool explain_first(mock_advice *out, const char *program, int file) {
    Elf64_Shdr dynamic;
    Elf64_Shdr names;
    if (!find_dynamic_section(&dynamic, &names, file))
        return false;
    for (unsigned i = 0; i < DYNAMIC_ENTRY_LIMIT; i++) {
        Elf64_Dyn entry;
        if (!read_item(&entry, sizeof entry, file, dynamic.sh_offset, i) || entry.d_tag == DT_NULL)
            break;
        char library[NAME_MAX + 1] = "";
        if (entry.d_tag == DT_NEEDED &&
            pread(file, library, NAME_MAX, (off_t)(names.sh_offset + entry.d_un.d_val)) > 0 &&
            mock_explain_library(out, program, library))
            return true;
    }
    return false;
}

void explain_needed_libraries(const char *program, const char *path) {
    unsetenv(MOCK_NAMED_LIBRARY_VARIABLE);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    mock_advice advice;
    if (explain_first(&advice, program, file)) {
        mock_print("%s", advice.text);
        setenv(MOCK_NAMED_LIBRARY_VARIABLE, "1", 1);
    }
    close(file);
}
