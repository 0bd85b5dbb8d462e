/* A file of lines that survives the death of its writer at any moment, at the price of a memcpy for
 * each line: it is written through a shared mapping, a window at a time. It ends in NUL bytes. */
#pragma once

#include <lockstep/file.h>
#include <stdbool.h>
#include <stdint.h>

/* Holds no descriptor, since programs close those that they do not know. Zeroed means closed. */
typedef struct {
    lk_path path;
    char *window;
    uint64_t length;
} lk_journal;

/* FOLDER/PROCESS.EXTENSION, a file of a report folder. */
lk_status lk_journal_path(lk_path *path, const char *folder, unsigned process,
                          const char *extension, lk_error *err);

/* These return false or NULL and set errno. Creating fails if the file exists. */
bool lk_journal_create(lk_journal *journal, const lk_path *path);
bool lk_journal_append(lk_journal *journal, const char *bytes, size_t count);
void *lk_journal_map(const lk_path *path, uint64_t offset, size_t bytes);

void lk_journal_close(lk_journal *journal);

/* Calls `visit` with each complete line, less its newline, until that fails. */
lk_status lk_journal_read(const lk_path *path, lk_status (*visit)(char *, void *, lk_error *),
                          void *state, lk_error *err);
