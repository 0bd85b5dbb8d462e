#include "places.h"

#include "control/short_name.h"
#include "environment.h"
#include "frames.h"

#include <dlfcn.h>
#include <internal/convert.h>
#include <lockstep/mock.h>
#include <unistd.h>

enum { MOST_PLACES = 3, MOST_INLINED = 64 };

typedef struct lk_host_file {
    char *path;
    lk_frame_file *opened; /* NULL if the file cannot be read */
} host_file;

/* The lines so far, of the user's frames and, in case there is none, of the others. */
typedef struct {
    lk_text own, others;
    size_t own_count, other_count;
    lk_text kernel; /* whose stub the last frame was in */
    bool interpreted, past_main, has_line;
    lk_error trouble; /* why no file can be read */
} walk;

void lk_places_close(lk_places *places)
{
    for (size_t i = 0; i < places->files.count; i++) {
        if (places->files.items[i].opened)
            places->reader->close(places->files.items[i].opened);
        free(places->files.items[i].path);
    }
    LK_LIST_FREE(places->files);
}

static lk_status load_reader(lk_places *places, lk_error *err)
{
    if (places->reader)
        return LK_OK;
    lk_path folder, path;
    int descriptor = -1;
    LK_TRY(lk_loader_folder(&folder, &descriptor, err));
    (void)lk_path_format(&path, NULL, "%s/" LK_FRAMES_MODULE, folder.text);
    void *module = dlopen(path.text, RTLD_LAZY);
    if (descriptor >= 0)
        close(descriptor);
    places->reader = module ? dlsym(module, LK_FRAMES_SYMBOL) : NULL;
    return places->reader ? LK_OK : lk_fail(err, LK_ERR_UNAVAILABLE, "%s", dlerror());
}

static const host_file *open_file(lk_places *places, const char *path)
{
    for (size_t i = 0; i < places->files.count; i++)
        if (strcmp(places->files.items[i].path, path) == 0)
            return &places->files.items[i];
    if (!LK_RESERVE(places->files.items, places->files.capacity, places->files.count + 1))
        return NULL;
    host_file *file = &places->files.items[places->files.count];
    *file = (host_file){.path = strdup(path)};
    if (!file->path)
        return NULL;
    places->files.count++;
    file->opened = places->reader->open(path);
    return file;
}

static bool starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && !lk_starts_with(text, *starts))
        starts++;
    return *starts;
}

static bool holds_any(const char *text, const char *const *parts)
{
    while (text && *parts && !strstr(text, *parts))
        parts++;
    return text && *parts;
}

/* Of ns::scale<float>, "scale". */
static void append_base(lk_text *base, const char *name)
{
    const char *end = strchrnul(name, '<'), *start = end;
    while (start > name && start[-1] != ':')
        start--;
    lk_text_append(base, start, (size_t)(end - start));
}

/* For <<<>>>, nvcc calls a host function that bears the kernel's name, and that calls a stub. */
static bool is_part_of_launch(walk *w, const char *name, const char *source)
{
    static const char wrapper[] = "__wrapper__device_stub_", stub[] = "__device_stub_";
    lk_text base = {0}, kernel = {0};
    append_base(&base, name);
    const char *own = lk_text_string(&base);
    bool generated = true;
    if (lk_starts_with(own, wrapper))
        lk_text_printf(&kernel, "%s", own + strlen(wrapper));
    else if (lk_starts_with(own, stub))
        lk_short_name(&kernel, own + strlen(stub));
    else
        generated = (*own && strcmp(own, lk_text_string(&w->kernel)) == 0) ||
                    (source && strstr(source, ".cudafe1.stub.c"));
    lk_text_free(&w->kernel);
    append_base(&w->kernel, lk_text_string(&kernel));
    lk_text_free(&base);
    lk_text_free(&kernel);
    return generated;
}

static bool is_library_code(const char *name, const char *source)
{
    static const char *const names[] = {
        "thrust::", "cub::",   "cuda::", "std::",  "__gnu_cxx::", "Kokkos::",         "testing::",
        "Catch::",  "amrex::", "RAJA::", "__cuda", "cudaMalloc<", "cudaLaunchKernel", NULL};
    static const char *const sources[] = {"/include/c++/",    "/cccl/",          "/include/thrust/",
                                          "/include/cub/",    "/cuda_runtime.h", "/include/crt/",
                                          "/core/src/Kokkos", "/AMReX_",         NULL};
    return starts_with_any(name, names) || holds_any(source, sources);
}

/* MPI and the transports below it, which copy device memory on the program's behalf. */
static bool is_message_passing(const char *path)
{
    static const char *const files[] = {
        "libmpi.",    "libmpi_mpifh", "libmpi_usempi", "libmpi_cxx", "libmpich",
        "libmpicxx.", "libmpifort.",  "mca_",          "libmca_",    "libopen-pal.",
        "libucp.",    "libucs.",      "libuct",        "libfabric.", NULL};
    return starts_with_any(basename(path), files);
}

static void add_frame(walk *w, const lk_frame *frame, const char *path, uint64_t offset)
{
    static const char *const interpreter[] = {"/python",         "/libpython", "/site-packages/",
                                              "/dist-packages/", "/libffi",    NULL};
    lk_text short_name = {0};
    lk_short_name(&short_name, frame->symbol ? frame->symbol : "");
    const char *name = lk_text_string(&short_name);
    const bool own = *name && !is_library_code(name, frame->source) && !is_message_passing(path);
    const bool shown = !is_part_of_launch(w, name, frame->source) && !w->past_main &&
                       strcmp(name, "_start") != 0 && !strstr(path, "/ld-linux") &&
                       !(w->interpreted && holds_any(path, interpreter));
    lk_text *lines = own ? &w->own : &w->others;
    /* However deep a library with no lines is, the line that called it is shown. */
    const bool is_first_line = shown && own && frame->source && !w->has_line;
    w->has_line |= is_first_line;
    if (shown && ((own ? w->own_count++ : w->other_count++) < MOST_PLACES || is_first_line)) {
        lk_text_printf(lines, "\n    %s%s%sat ", *name ? "in " : "", name, *name ? " " : "");
        if (frame->source)
            lk_text_printf(lines, "%s%s%s:%u", frame->folder ? frame->folder : "",
                           frame->folder ? "/" : "", frame->source, frame->line);
        else
            lk_text_printf(lines, "%s+0x%llx%s", basename(path), (unsigned long long)offset,
                           own && w->own_count == 1 ? " (compile with -g for the line)" : "");
    }
    w->past_main |= strcmp(name, "main") == 0;
    lk_text_free(&short_name);
}

static void add_address(walk *w, lk_places *places, char *place)
{
    char *plus = strrchr(place, '+');
    if (!plus)
        return;
    *plus = '\0';
    const uint64_t offset = strtoull(plus + 1, NULL, 16);
    const host_file *file =
        load_reader(places, &w->trouble) == LK_OK ? open_file(places, place) : NULL;
    lk_frame frames[MOST_INLINED] = {0};
    const size_t count = file && file->opened ? places->reader->frames_at(file->opened, offset,
                                                                          frames, LK_COUNT(frames))
                                              : 1;
    for (size_t i = 0; i < count; i++)
        add_frame(w, &frames[i], place, offset);
}

void lk_places_explain(lk_places *places, lk_text *lines, const char *stack)
{
    char *const copy = stack && *stack ? strdup(stack) : NULL;
    lk_text script = {0};
    walk w = {0};
    for (char *rest = copy; rest && (w.own_count < MOST_PLACES || !w.has_line);) {
        char *frame = strsep(&rest, LK_FRAME_SEPARATOR);
        if (*frame == '/')
            add_address(&w, places, frame);
        else
            lk_text_printf(&script, "\n    %s", frame);
        w.interpreted = script.length > 0;
    }
    lk_text_printf(lines, "%s%s", lk_text_string(w.own_count || w.interpreted ? &w.own : &w.others),
                   lk_text_string(&script));
    if (w.trouble.status != LK_OK)
        lk_text_printf(lines, "\n    (no names or lines: %s)", w.trouble.message);
    lk_text_free(&script);
    lk_text_free(&w.own);
    lk_text_free(&w.others);
    lk_text_free(&w.kernel);
    free(copy);
}
