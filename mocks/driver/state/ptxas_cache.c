#include "driver/state/ptxas_cache.h"

#include <internal/table.h>
#include <lockstep/file.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The file is a fixed number of these, and a key has one place in it, so it never needs pruning. */
typedef struct {
    uint64_t key;
    lk_ptxas_answer answer;
    uint64_t check; /* of the above */
} slot;

enum { SLOTS = 1 << 16, VERSION = 1 };

static uint64_t check_of(const slot *kept)
{
    return lk_hash(kept, offsetof(slot, check));
}

static int open_cache(void)
{
    const char *off = getenv("CUDA_CACHE_DISABLE"), *caches = getenv("XDG_CACHE_HOME");
    const bool named = caches && *caches == '/';
    const char *base = named ? caches : getenv("HOME");
    lk_path folder, file;
    if ((off && strcmp(off, "1") == 0) || !base || *base != '/' ||
        lk_path_format(&folder, NULL, "%s%s/lockstep", base, named ? "" : "/.cache") != LK_OK ||
        lk_path_format(&file, NULL, "%s/ptxas-%d", folder.text, VERSION) != LK_OK ||
        lk_folder_create(folder.text, NULL) != LK_OK)
        return -1;
    return open(file.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
}

lk_ptxas_answer lk_ptxas_cached(uint64_t key, lk_ptxas_answer (*ask)(const void *question),
                                const void *question)
{
    const int file = open_cache();
    if (file < 0)
        return ask(question);
    slot kept = {0};
    const off_t at = (off_t)(key % SLOTS * sizeof kept);
    const struct flock lock = {.l_type = F_WRLCK, .l_start = at, .l_len = sizeof kept};
    while (fcntl(file, F_SETLKW, &lock) < 0 && errno == EINTR) {
    }
    if (pread(file, &kept, sizeof kept, at) != sizeof kept || kept.key != key ||
        kept.check != check_of(&kept)) {
        kept = (slot){key, ask(question), 0};
        kept.check = check_of(&kept);
        if (kept.answer.registers)
            (void)!pwrite(file, &kept, sizeof kept, at);
    }
    close(file);
    return kept.answer;
}
