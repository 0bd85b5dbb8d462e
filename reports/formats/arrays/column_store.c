#include "column_store.h"

#include <lockstep/scratch.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_CELLS = 1 << 18, LEAST_BLOCK_ROWS = 32 };

static lk_status create_file(lk_column_store *store, lk_error *err)
{
    lk_path folder, path;
    LK_TRY(lk_scratch_create(&folder, err));
    store->descriptor = lk_path_format(&path, err, "%s/columns", folder.text) == LK_OK
                            ? open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600)
                            : -1;
    lk_scratch_remove(&folder);
    store->has_file = store->descriptor >= 0;
    return store->has_file ? LK_OK : lk_fail(err, LK_ERR_IO, "cannot write in %s", folder.text);
}

/* A block of zeros stays a hole in the file. */
static lk_status spill(lk_column_store *store, lk_error *err)
{
    const size_t bytes = store->block_rows * store->columns * sizeof *store->block;
    if (!store->has_file)
        LK_TRY(create_file(store, err));
    errno = ENOSPC;
    if (pwrite(store->descriptor, store->block, bytes,
               (off_t)((store->rows / store->block_rows - 1) * bytes)) != (ssize_t)bytes)
        return lk_fail(err, LK_ERR_IO,
                       "cannot write a temporary file (set TMPDIR to another folder): %s",
                       strerror(errno));
    memset(store->block, 0, bytes);
    store->block_is_set = false;
    return LK_OK;
}

lk_status lk_column_store_add_row(lk_column_store *store, lk_error *err)
{
    if (!store->block) {
        for (store->block_rows = LEAST_BLOCK_ROWS;
             store->block_rows * store->columns < BLOCK_CELLS;)
            store->block_rows *= 2;
        store->block = calloc(store->block_rows * store->columns, sizeof *store->block);
        if (!store->block)
            return lk_fail(err, LK_ERR_MEMORY, "no memory for %zu columns", store->columns);
    }
    if (store->block_is_set && (store->rows & (store->block_rows - 1)) == 0)
        LK_TRY(spill(store, err));
    store->rows++;
    return LK_OK;
}

lk_status lk_column_store_read(const lk_column_store *store, size_t column, size_t first,
                               size_t count, uint64_t *values, lk_error *err)
{
    for (size_t taken; count > 0; first += taken, values += taken, count -= taken) {
        const size_t block = first / store->block_rows, row = first % store->block_rows;
        const size_t cell = column * store->block_rows + row;
        taken = store->block_rows - row < count ? store->block_rows - row : count;
        const size_t bytes = taken * sizeof *values;
        if (block == (store->rows - 1) / store->block_rows) {
            memcpy(values, store->block + cell, bytes);
            continue;
        }
        const size_t at = (block * store->block_rows * store->columns + cell) * sizeof *values;
        const ssize_t got =
            store->has_file ? pread(store->descriptor, values, bytes, (off_t)at) : 0;
        if (got < 0)
            return lk_fail(err, LK_ERR_IO, "cannot read a temporary file: %s", strerror(errno));
        memset((char *)values + got, 0, bytes - (size_t)got);
    }
    return LK_OK;
}

void lk_column_store_free(lk_column_store *store)
{
    if (store->has_file)
        close(store->descriptor);
    free(store->block);
}
