#include <internal/baseline.h>

#include "transcript.h"

#include <dirent.h>
#include <lockstep/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Results are looked for in the working folder and the arguments, and in the folders in those. */
enum { DEPTH = 2, MOST_FILES = 20000, SHOWN_BYTES = 200 };

struct lk_written_file {
    char *path;
    uint64_t content;
    bool is_stable;
};

/* Our own output may be going to one of them. */
static bool is_our_output(const struct stat *about)
{
    struct stat ours;
    for (int file = STDOUT_FILENO; file <= STDERR_FILENO; file++)
        if (fstat(file, &ours) == 0 && ours.st_ino == about->st_ino && ours.st_dev == about->st_dev)
            return true;
    return false;
}

static uint64_t stamp_of(const struct stat *about)
{
    const uint64_t parts[] = {(uint64_t)about->st_ctim.tv_sec, (uint64_t)about->st_ctim.tv_nsec,
                              (uint64_t)about->st_size};
    return lk_hash(parts, sizeof parts);
}

static void list(const char *path, int depth, lk_table *files, bool *failed)
{
    struct stat about;
    if (files->count >= MOST_FILES || stat(path, &about) != 0)
        return;
    if (S_ISREG(about.st_mode) && !is_our_output(&about)) {
        lk_table_entry *entry = lk_table_add(files, path, strlen(path));
        *failed |= !entry;
        if (entry)
            entry->value = stamp_of(&about);
    }
    DIR *folder = S_ISDIR(about.st_mode) && depth > 0 ? opendir(path) : NULL;
    if (!folder)
        return;
    for (const struct dirent *each; (each = readdir(folder)) != NULL;) {
        lk_path inner;
        if (each->d_name[0] != '.' &&
            lk_path_format(&inner, NULL, "%s/%s", path, each->d_name) == LK_OK)
            list(inner.text, depth - 1, files, failed);
    }
    closedir(folder);
}

static lk_table list_all(lk_baseline *baseline)
{
    lk_table files = {0};
    for (const char *const *word = baseline->argv + 1; *word; word++)
        list(strchr(*word, '=') ? strchr(*word, '=') + 1 : *word, 1, &files, &baseline->failed);
    list(".", DEPTH, &files, &baseline->failed);
    return files;
}

void lk_baseline_look_around(lk_baseline *baseline)
{
    lk_table_clear(&baseline->files_before);
    if (!baseline->output[0])
        baseline->files_before = list_all(baseline);
    for (size_t i = 0; i < baseline->files.count; i++)
        list(baseline->files.items[i].path, 0, &baseline->files_before, &baseline->failed);
}

static bool was_written(const lk_baseline *baseline, const char *path)
{
    struct stat about;
    const lk_table_entry *before = lk_table_find(&baseline->files_before, path, strlen(path));
    return stat(path, &about) == 0 && (!before || before->value != stamp_of(&about));
}

static uint64_t content_of(const char *path)
{
    uint64_t hashes[2] = {0};
    char block[1 << 14];
    FILE *file = fopen(path, "rbe");
    if (!file)
        return 0;
    for (size_t got = sizeof block; got == sizeof block;) {
        got = fread(block, 1, sizeof block, file);
        hashes[1] = lk_hash(block, got);
        hashes[0] = lk_hash(hashes, sizeof hashes);
    }
    (void)fclose(file);
    return hashes[0];
}

static void learn_files(lk_baseline *baseline)
{
    lk_table now = list_all(baseline);
    for (size_t i = 0; i < now.capacity && !baseline->failed; i++) {
        const char *path = now.slots[i].key;
        if (!path || !was_written(baseline, path))
            continue;
        char *kept =
            LK_RESERVE(baseline->files.items, baseline->files.capacity, baseline->files.count + 1)
                ? strdup(path)
                : NULL;
        baseline->failed = !kept;
        if (kept)
            baseline->files.items[baseline->files.count++] =
                (struct lk_written_file){kept, content_of(path), false};
    }
    lk_table_clear(&now);
}

void lk_baseline_learn(lk_baseline *baseline, const lk_process_outcome *ended)
{
    const bool again = baseline->output[0] != NULL;
    if (!again) {
        learn_files(baseline);
        baseline->errors = strdup(ended->err);
    }
    baseline->output[again] = strdup(ended->out);
    baseline->failed |= !baseline->output[again] || !baseline->errors;
    for (size_t i = baseline->files.count; again && i-- > 0;) {
        struct lk_written_file *file = &baseline->files.items[i];
        file->is_stable = content_of(file->path) == file->content;
        if (!was_written(baseline, file->path)) {
            free(file->path);
            LK_REMOVE(baseline->files, i);
        }
    }
}

static lk_likeness differs(lk_text *why, const char *how, const char *line)
{
    const size_t length = strcspn(line, "\n");
    lk_text_printf(why, "%s \"%.*s\"", how, (int)(length < SHOWN_BYTES ? length : SHOWN_BYTES),
                   line);
    return LK_RESULT_DIFFERS;
}

/* Whether a message, and what follows it, says that the work was done elsewhere. */
static bool announces_fall_back(const char *news)
{
    static const char *const phrases[] = {"falling back",  "fall back",  "falls back",
                                          "fallback",      "on the cpu", "on cpu",
                                          "using the cpu", "using cpu"};
    for (size_t i = 0; i < LK_COUNT(phrases); i++)
        if (strcasestr(news, phrases[i]))
            return !strcasestr(news, "no fall") && !strcasestr(news, "no cpu");
    return false;
}

lk_likeness lk_baseline_compare(lk_baseline *baseline, const lk_process_outcome *ended,
                                bool launched_less, lk_text *why)
{
    const lk_transcript_match output =
        lk_transcript_compare(baseline->output[0], baseline->output[1], ended->out);
    baseline->failed |= output.failed;
    if (output.missing)
        return differs(why, "it did not print", output.missing);
    bool has_files = false;
    for (size_t i = 0; i < baseline->files.count; i++) {
        const struct lk_written_file *file = &baseline->files.items[i];
        if (!file->is_stable) /* a log, or perhaps another program's */
            continue;
        if (!was_written(baseline, file->path))
            return differs(why, "it did not write", file->path);
        if (content_of(file->path) != file->content)
            return differs(why, "it wrote other bytes to", file->path);
        has_files = true;
    }
    if (launched_less && !has_files) {
        const char *complaint =
            lk_transcript_compare(baseline->errors, baseline->errors, ended->err).news;
        const bool fell_back = (output.news && announces_fall_back(output.news)) ||
                               (complaint && announces_fall_back(complaint));
        const char *last = output.news_came_last    ? output.news
                           : baseline->output[0][0] ? NULL
                                                    : complaint;
        if (last && !fell_back)
            return differs(why, "it launched fewer kernels, and showed no result after", last);
    }
    return has_files || output.has_numbers ? LK_RESULT_IS_SAME : LK_RESULT_UNSEEN;
}

void lk_baseline_free(lk_baseline *baseline)
{
    for (size_t i = 0; i < baseline->files.count; i++)
        free(baseline->files.items[i].path);
    LK_LIST_FREE(baseline->files);
    lk_table_clear(&baseline->files_before);
    free(baseline->output[0]);
    free(baseline->output[1]);
    free(baseline->errors);
}
