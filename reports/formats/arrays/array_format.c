/* Tells a file's format from its content. Only what is none of those known may be taken as raw. */
#include "npy_header.h"

#include <lockstep/array_file.h>

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { HEAD_BYTES = 4096 };

typedef struct {
    const char *path;
    char bytes[HEAD_BYTES + 1];
    size_t length;
    bool gzipped, hdf5;
} file_head;

#define MAGIC(text) text, sizeof(text) - 1

static const char classic[] = "classic netCDF; convert it with nccopy -k nc4";
static const char compressed[] = "compressed; unpack it first";
static const char picture[] = "a picture or a document";

static const struct {
    const char *magic;
    size_t length;
    const char *what;
} unread[] = {{MAGIC("CDF\1"), classic},
              {MAGIC("CDF\2"), classic},
              {MAGIC("CDF\5"), classic},
              {MAGIC("# vtk DataFile"), "legacy VTK; save it in one of VTK's XML formats"},
              {MAGIC("\x0e\x03\x13\x01"), "HDF4; convert it with h4toh5"},
              {MAGIC("MATLAB 5.0"), "an older MATLAB file; save it with -v7.3"},
              {MAGIC("\x28\xb5\x2f\xfd"), compressed},
              {MAGIC("\xfd\x37zXZ"), compressed},
              {MAGIC("BZh91AY"), compressed},
              {MAGIC("\x04\x22\x4d\x18"), compressed},
              {MAGIC("\x89PNG"), picture},
              {MAGIC("\xff\xd8\xff\xe0"), picture},
              {MAGIC("%PDF-"), picture},
              {MAGIC("II*\0\10\0\0\0"), picture},
              {MAGIC("PAR1\x15"), "Parquet; export it as CSV"},
              {MAGIC("ARROW1"), "Arrow; export it as CSV"},
              {MAGIC("SQLite format"), "an SQLite database; export it as CSV"},
              {MAGIC("\xd0\xcf\x11\xe0"), "a spreadsheet; save it as CSV"},
              {MAGIC("SIMPLE  ="), "FITS, which is not read"},
              {MAGIC("GRIB\0"), "GRIB, which is not read"},
              {MAGIC("\x7f"
                     "ELF"),
               "a program"},
              {MAGIC("\x80\x04\x95"), "a Python pickle, which is never read"},
              {MAGIC("\x80\x05\x95"), "a Python pickle, which is never read"}};

static bool begins(const file_head *head, const char *magic, size_t length)
{
    return head->length >= length && memcmp(head->bytes, magic, length) == 0;
}

static bool is_named(const file_head *head, const char *pattern)
{
    return fnmatch(pattern, head->path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* The signature may follow a user block of 512 bytes times a power of two. */
static bool has_hdf5_signature(int descriptor)
{
    char found[8];
    for (off_t at = 0; pread(descriptor, found, sizeof found, at) == sizeof found;
         at = at ? 2 * at : 512)
        if (memcmp(found, "\x89HDF\r\n\x1a\n", sizeof found) == 0)
            return true;
    return false;
}

static lk_status read_head(file_head *head, lk_error *err)
{
    struct stat about;
    if (stat(head->path, &about) == 0 && !S_ISREG(about.st_mode))
        return lk_fail(err, LK_ERR_INPUT, "%s is not a regular file", head->path);
    const int descriptor = open(head->path, O_RDONLY | O_CLOEXEC);
    const ssize_t got = descriptor < 0 ? -1 : read(descriptor, head->bytes, HEAD_BYTES);
    const int cause = errno;
    head->hdf5 = got > 0 && has_hdf5_signature(descriptor);
    if (descriptor >= 0)
        close(descriptor);
    if (got < 0)
        return lk_fail(err, LK_ERR_IO, "cannot open %s: %s", head->path, strerror(cause));
    if (got == 0)
        return lk_fail(err, LK_ERR_INPUT, "%s is empty", head->path);
    head->length = (size_t)got;
    gzFile packed = begins(head, MAGIC("\x1f\x8b\x08")) ? gzopen(head->path, "rbe") : NULL;
    if (packed) {
        head->gzipped = true;
        head->length = gzfread(head->bytes, 1, HEAD_BYTES, packed);
        (void)gzclose(packed);
    }
    head->bytes[head->length] = '\0';
    return LK_OK;
}

/* A few raw values can happen to be printable, but hardly lines with digits as well. */
static bool is_text(const file_head *head, const char *text)
{
    size_t high = 0, length = 0;
    for (; text + length < head->bytes + head->length; length++) {
        const unsigned char byte = (unsigned char)text[length];
        if (byte < ' ' && (byte < '\t' || byte > '\r'))
            return false;
        high += byte > '~';
    }
    const bool digits = strpbrk(text, "0123456789") != NULL;
    return is_named(head, "*.@(csv|tsv|txt)?(.gz)") ||
           (digits && strpbrk(text, "\r\n") && (length >= 64 || high <= length / 8)) ||
           (digits && strchr(text, '.') && !text[strspn(text, "0123456789+-.eE,; \t")]);
}

static bool is_utf16(const file_head *head)
{
    return head->length >= 8 && ((begins(head, MAGIC("\xff\xfe")) && !head->bytes[3] &&
                                  !head->bytes[5] && head->bytes[2]) ||
                                 (begins(head, MAGIC("\xfe\xff")) && !head->bytes[2] &&
                                  !head->bytes[4] && head->bytes[3]));
}

/* NULL if the file is in `format`, or else what it is. */
static const char *identify(const file_head *head, lk_array_format *format)
{
    const char *text = head->bytes + (begins(head, MAGIC("\xef\xbb\xbf")) ? 3 : 0);
    const char *word = text + strspn(text, " \t\r\n");
    *format = LK_ARRAYS_RAW;
    if (head->hdf5)
        *format = LK_ARRAYS_HDF5;
    else if (begins(head, MAGIC(LK_NPY_MAGIC)))
        *format = LK_ARRAYS_NPY;
    else if (begins(head, MAGIC("PK\3\4")) || begins(head, MAGIC("PK\5\6")))
        *format = LK_ARRAYS_NPZ;
    else if (*word == '<' && strstr(word, "<VTKFile"))
        *format = LK_ARRAYS_VTK;
    if (*format != LK_ARRAYS_RAW)
        return head->gzipped ? compressed : NULL;
    for (size_t i = 0; i < LK_COUNT(unread); i++)
        if (begins(head, unread[i].magic, unread[i].length))
            return unread[i].what;
    if (is_utf16(head))
        return "UTF-16 text; save it as UTF-8";
    if (is_named(head, "*.@(npy|npz|h5|hdf5|nc|nc4|?(p)vt[iuprs]|vtm|pvd)"))
        return head->bytes[0] == '\x80' ? "a Python pickle, which is never read"
                                        : "damaged: it does not begin as its name says";
    if (is_named(head, "*.@(json|yaml|yml|toml|xml|html|safetensors|pkl)"))
        return "in a format that is not read; write the numbers as columns";
    if (!is_text(head, text))
        return head->gzipped                        ? compressed
               : is_named(head, "*.@(csv|tsv|txt)") ? "not text: it has control characters"
                                                    : NULL;
    *format = LK_ARRAYS_COLUMNS;
    if (*word == '{' || strncmp(word, "<?xml", 5) == 0)
        return "JSON or XML, which is not read; write the numbers as columns";
    return NULL;
}

lk_status lk_array_format_of(const char *path, bool may_be_raw, lk_array_format *format,
                             lk_error *err)
{
    file_head head = {.path = path};
    LK_TRY(read_head(&head, err));
    const char *what = identify(&head, format);
    if (what)
        return lk_fail(err, LK_ERR_INPUT, "%s is %s", path, what);
    if (*format != LK_ARRAYS_RAW || may_be_raw)
        return LK_OK;
    if (head.bytes[0] == '\x80' && head.bytes[1] >= 2 && head.bytes[1] <= 5)
        return lk_fail(err, LK_ERR_INPUT, "%s is a Python pickle, which is never read", path);
    return lk_fail(err, LK_ERR_INPUT,
                   "%s is not NumPy, HDF5, VTK XML or text; raw binary needs --dtype", path);
}
