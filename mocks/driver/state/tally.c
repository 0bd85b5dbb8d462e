#include "driver/state/tally.h"

#include "driver/state/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

static struct {
    lk_path path; /* "" until the first counter */
    uint64_t file_bytes;
    char *next, *end; /* what is free of the last chunk */
    lk_table keys;
} tallies;

/* The file is the parent's. */
static void forget_in_child(void)
{
    lk_table_clear(&tallies.keys);
    memset(&tallies, 0, sizeof tallies);
}

static bool create_file(const char *folder)
{
    if (lk_path_format(&tallies.path, NULL, "%s/" LK_TALLY_FILES "XXXXXX", folder) != LK_OK)
        return false;
    pthread_atfork(NULL, NULL, forget_in_child);
    const int file = mkostemp(tallies.path.text, O_CLOEXEC);
    return file >= 0 && close(file) == 0;
}

static void add_chunk(void)
{
    const int kept = errno;
    const char *folder = getenv(LK_MOCK_ENV_REPORT);
    if (!folder || !*folder) /* nobody could read it */
        tallies.next = lk_zeroed(LK_TALLY_CHUNK_BYTES);
    else
        tallies.next = tallies.file_bytes || create_file(folder)
                           ? lk_journal_map(&tallies.path, tallies.file_bytes, LK_TALLY_CHUNK_BYTES)
                           : NULL;
    if (!tallies.next) {
        lk_mock_tell_launcher(tallies.path.text, strerror(errno));
        _exit(3);
    }
    tallies.file_bytes += LK_TALLY_CHUNK_BYTES;
    tallies.end = tallies.next + LK_TALLY_CHUNK_BYTES;
    errno = kept;
}

static uint64_t *add_record(const char *key, size_t count)
{
    const size_t key_at = sizeof(lk_tally_head) + count * sizeof(uint64_t),
                 length = strnlen(key, LK_TALLY_MOST_KEY_BYTES),
                 bytes = (key_at + length + 8) / 8 * 8;
    if (!tallies.next || bytes > (size_t)(tallies.end - tallies.next))
        add_chunk();
    lk_tally_head *head = (lk_tally_head *)tallies.next;
    memcpy(tallies.next + key_at, key, length);
    head->count = (uint32_t)count;
    atomic_signal_fence(memory_order_release);
    head->bytes = (uint32_t)bytes;
    tallies.next += bytes;
    return (uint64_t *)(head + 1);
}

uint64_t *lk_tally(size_t count, const char *format, ...)
{
    lk_text key = {0};
    va_list args;
    va_start(args, format);
    lk_text_vprintf(&key, format, args);
    va_end(args);
    lk_must(!key.failed);
    lk_table_entry *entry = lk_table_at(&tallies.keys, key.data);
    if (!entry->value)
        entry->value = (uintptr_t)add_record(key.data, count);
    lk_text_free(&key);
    return (uint64_t *)(uintptr_t)entry->value;
}
