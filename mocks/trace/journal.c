#include "trace/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WINDOW_BYTES = 128 << 10 };

lk_status lk_journal_path(lk_path *path, const char *folder, unsigned process,
                          const char *extension, lk_error *err)
{
    return lk_path_format(path, err, "%s/%u.%s", folder, process, extension);
}

bool lk_journal_create(lk_journal *journal, const lk_path *path)
{
    const int file = open(path->text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return false;
    close(file);
    *journal = (lk_journal){.path = *path};
    return true;
}

/* Reserves the blocks first: a full disk must be an error here, not a SIGBUS later. */
void *lk_journal_map(const lk_path *path, uint64_t offset, size_t bytes)
{
    const int file = open(path->text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return NULL;
    void *mapped = MAP_FAILED;
    int cause = posix_fallocate(file, (off_t)offset, (off_t)bytes);
    if (cause == 0) {
        mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
        cause = errno;
    }
    close(file);
    errno = cause;
    return mapped == MAP_FAILED ? NULL : mapped;
}

bool lk_journal_append(lk_journal *journal, const char *bytes, size_t count)
{
    while (count > 0) {
        const size_t used = journal->length % WINDOW_BYTES;
        if (used == 0) {
            if (journal->window)
                munmap(journal->window, WINDOW_BYTES);
            journal->window = lk_journal_map(&journal->path, journal->length, WINDOW_BYTES);
            if (!journal->window)
                return false;
        }
        const size_t part = count < WINDOW_BYTES - used ? count : WINDOW_BYTES - used;
        memcpy(journal->window + used, bytes, part);
        journal->length += part;
        bytes += part;
        count -= part;
    }
    return true;
}

void lk_journal_close(lk_journal *journal)
{
    if (journal->window)
        munmap(journal->window, WINDOW_BYTES);
    *journal = (lk_journal){0};
}

lk_status lk_journal_read(const lk_path *path, lk_status (*visit)(char *, void *, lk_error *),
                          void *state, lk_error *err)
{
    FILE *file = fopen(path->text, "re");
    if (!file)
        return lk_fail(err, LK_ERR_IO, "cannot open %s: %s", path->text, strerror(errno));
    lk_status status = LK_OK;
    char *line = NULL;
    size_t capacity = 0;
    while (status == LK_OK && getline(&line, &capacity, file) > 0) {
        char *end = strchr(line, '\n');
        if (!end) /* the padding, or a line that the writer did not live to finish */
            break;
        *end = '\0';
        status = visit(line, state, err);
    }
    if (status == LK_OK && ferror(file))
        status = lk_fail(err, LK_ERR_IO, "cannot read %s", path->text);
    free(line);
    (void)fclose(file);
    return status;
}
