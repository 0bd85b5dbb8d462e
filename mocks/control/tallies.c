#include "control/tallies.h"

#include <dirent.h>
#include <errno.h>
#include <internal/convert.h>
#include <lockstep/file.h>
#include <stdlib.h>

typedef struct {
    lk_tally_visitor *visit;
    void *state;
    lk_path path;
    uint64_t chunk[LK_TALLY_CHUNK_BYTES / sizeof(uint64_t)];
} reader;

static lk_status read_chunk(reader *r, lk_error *err)
{
    for (size_t at = 0; at < LK_TALLY_CHUNK_BYTES;) {
        char *start = (char *)r->chunk + at;
        lk_tally_head head;
        memcpy(&head, start, sizeof head);
        if (head.bytes == 0)
            break;
        const size_t key_at = sizeof head + head.count * sizeof(uint64_t);
        if (head.bytes % sizeof(uint64_t) || head.bytes > LK_TALLY_CHUNK_BYTES - at ||
            head.count == 0 || key_at >= head.bytes || start[head.bytes - 1])
            return lk_fail(err, LK_ERR_INPUT, "%s: the mock's counts are damaged", r->path.text);
        char *rest = start + key_at;
        lk_tally_record record = {.kind = (lk_tally_kind)*strsep(&rest, "\n"),
                                  .counts = &r->chunk[(at + sizeof head) / sizeof(uint64_t)],
                                  .count = head.count};
        for (size_t i = 0; i < LK_TALLY_FIELDS; i++)
            record.fields[i] = strsep(&rest, "\n") ?: "";
        LK_TRY(r->visit(r->state, &record, err));
        at += head.bytes;
    }
    return LK_OK;
}

static lk_status read_process(reader *r, const char *folder, const char *name, lk_error *err)
{
    LK_TRY(lk_path_format(&r->path, err, "%s/%s", folder, name));
    FILE *file = fopen(r->path.text, "re");
    if (!file)
        return lk_fail(err, LK_ERR_IO, "cannot open %s: %s", r->path.text, strerror(errno));
    lk_status status = LK_OK;
    while (status == LK_OK && fread(r->chunk, sizeof r->chunk, 1, file) == 1)
        status = read_chunk(r, err);
    if (status == LK_OK && ferror(file))
        status = lk_fail(err, LK_ERR_IO, "cannot read %s", r->path.text);
    (void)fclose(file);
    return status;
}

lk_status lk_tallies_read(const char *report_folder, lk_tally_visitor *visit, void *state,
                          lk_error *err)
{
    DIR *folder = opendir(report_folder);
    if (!folder)
        return lk_fail(err, LK_ERR_IO, "the mock's report folder %s is gone", report_folder);
    reader *r = malloc(sizeof *r);
    lk_status status = r ? LK_OK : lk_fail(err, LK_ERR_MEMORY, "no memory for the mock's counts");
    for (const struct dirent *entry; r && status == LK_OK && (entry = readdir(folder));) {
        r->visit = visit;
        r->state = state;
        if (lk_starts_with(entry->d_name, LK_TALLY_FILES))
            status = read_process(r, report_folder, entry->d_name, err);
    }
    free(r);
    closedir(folder);
    return status;
}
