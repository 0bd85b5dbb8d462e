#include <lockstep/file.h>

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

lk_status lk_path_format(lk_path *path, lk_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const int length = vsnprintf(path->text, sizeof path->text, format, args);
    va_end(args);
    if (length < 0 || (size_t)length >= sizeof path->text)
        return lk_fail(err, LK_ERR_ARGUMENT, "the path %.80s... is longer than %zu bytes",
                       path->text, sizeof path->text - 1);
    return LK_OK;
}

/* The program or shared library that holds this code. */
static const char *own_binary(void)
{
    static const char marker = 0;
    Dl_info own, program;
    if (dladdr(&marker, &own) && dladdr((void *)getauxval(AT_PHDR), &program) &&
        own.dli_fbase != program.dli_fbase)
        return own.dli_fname;
    return "/proc/self/exe";
}

lk_status lk_path_installed(lk_path *path, const char *relative, lk_error *err)
{
    const char *prefix = getenv("LOCKSTEP_PREFIX");
    if (prefix && *prefix)
        return lk_path_format(path, err, "%s/%s", prefix, relative);

    lk_path folder;
    if (realpath(own_binary(), folder.text))
        for (char *end = strrchr(folder.text, '/'); end; end = strrchr(folder.text, '/')) {
            *end = '\0';
            LK_TRY(lk_path_format(path, err, "%s/share/lockstep", folder.text));
            if (access(path->text, F_OK) == 0)
                return lk_path_format(path, err, "%s/%s", folder.text, relative);
        }
    return lk_fail(err, LK_ERR_UNAVAILABLE,
                   "cannot find Lockstep's %s; set LOCKSTEP_PREFIX to where Lockstep is installed",
                   relative);
}

lk_status lk_folder_create(const char *path, lk_error *err)
{
    if (!*path)
        return lk_fail(err, LK_ERR_ARGUMENT, "the name of the folder is empty");
    lk_path part;
    LK_TRY(lk_path_format(&part, err, "%s/", path));
    for (char *end = strchr(part.text + 1, '/'); end; end = strchr(end + 1, '/')) {
        *end = '\0';
        const int cause = mkdir(part.text, 0777) == 0 ? 0 : errno;
        struct stat found;
        if (cause && !(stat(part.text, &found) == 0 && S_ISDIR(found.st_mode)))
            return lk_fail(err, LK_ERR_IO, "cannot create the folder %s: %s", part.text,
                           strerror(cause == EEXIST ? ENOTDIR : cause));
        *end = '/';
    }
    return LK_OK;
}

lk_status lk_output_open(lk_output *output, const char *path, lk_error *err)
{
    output->stream = NULL;
    output->temporary.text[0] = '\0';
    LK_TRY(lk_path_format(&output->path, err, "%s", path));
    struct stat found;
    const bool direct = lstat(path, &found) == 0 && !S_ISREG(found.st_mode);
    if (!direct)
        LK_TRY(lk_path_format(&output->temporary, err, "%s.%ld.tmp", path, (long)getpid()));
    output->stream = fopen(direct ? path : output->temporary.text, "wbe");
    if (!output->stream)
        return lk_fail(err, LK_ERR_IO, "cannot write %s: %s", path, strerror(errno));
    return LK_OK;
}

lk_status lk_output_commit(lk_output *output, lk_error *err)
{
    const bool direct = !output->temporary.text[0];
    bool written = fflush(output->stream) == 0 && !ferror(output->stream);
    written = fclose(output->stream) == 0 && written;
    output->stream = NULL;
    if (written && (direct || rename(output->temporary.text, output->path.text) == 0))
        return LK_OK;
    lk_error_set(err, LK_ERR_IO, "cannot write %s: %s", output->path.text, strerror(errno));
    if (!direct)
        unlink(output->temporary.text);
    return LK_ERR_IO;
}

void lk_output_discard(lk_output *output)
{
    if (!output->stream)
        return;
    fclose(output->stream);
    output->stream = NULL;
    if (output->temporary.text[0])
        unlink(output->temporary.text);
}

lk_status lk_file_write(const char *path, const void *bytes, size_t count, lk_error *err)
{
    lk_output output;
    LK_TRY(lk_output_open(&output, path, err));
    fwrite(bytes, 1, count, output.stream);
    return lk_output_commit(&output, err);
}

lk_status lk_stdout_flush(lk_error *err)
{
    if (fflush(stdout) != 0)
        return lk_fail(err, LK_ERR_IO, "cannot write to standard output: %s", strerror(errno));
    return ferror(stdout) ? lk_fail(err, LK_ERR_IO, "cannot write to standard output") : LK_OK;
}
