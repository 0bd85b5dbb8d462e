/* The libraries for file formats take longer to load than a short test takes to run. A program that
 * is linked with this file loads each of them at its first call. Since this is linked before them,
 * they are dropped as not needed; a call of a function that is missing here brings one back. */
#include <dlfcn.h>
#include <expat.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lzma.h>
#include <png.h>
#include <stdio.h>
#include <unistd.h>
#include <zip.h>

/* Without the library the program ends, as it would not have started. */
static void *find(const char *soname, const char *name)
{
    void *library = dlopen(soname, RTLD_LAZY);
    void *function = library ? dlsym(library, name) : NULL;
    if (function)
        return function;
    (void)fflush(stdout);
    fprintf(stderr, "lockstep: this needs %s: %s\n", soname, dlerror());
    _exit(3);
}

#define DEFER(library, type, name, parameters, ...)                                                \
    type name parameters                                                                           \
    {                                                                                              \
        static __typeof__(name) *_Atomic found;                                                    \
        if (!found)                                                                                \
            found = (__typeof__(name) *)find(SONAME_##library, #name);                             \
        return found(__VA_ARGS__);                                                                 \
    }

typedef struct libdeflate_decompressor inflater;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
/* clang-format off */
DEFER(expat, const XML_LChar *, XML_ErrorString, (enum XML_Error a), a)
DEFER(expat, enum XML_Error, XML_GetErrorCode, (XML_Parser a), a)
DEFER(expat, enum XML_Status, XML_Parse, (XML_Parser a, const char *b, int c, int d), a, b, c, d)
DEFER(expat, XML_Parser, XML_ParserCreate, (const XML_Char *a), a)
DEFER(expat, void, XML_ParserFree, (XML_Parser a), a)
DEFER(expat, void, XML_SetElementHandler,
      (XML_Parser a, XML_StartElementHandler b, XML_EndElementHandler c), a, b, c)
DEFER(expat, void, XML_SetUserData, (XML_Parser a, void *b), a, b)
DEFER(expat, enum XML_Status, XML_StopParser, (XML_Parser a, XML_Bool b), a, b)

DEFER(libdeflate, inflater *, libdeflate_alloc_decompressor, (void), )
DEFER(libdeflate, void, libdeflate_free_decompressor, (inflater *a), a)
DEFER(libdeflate, enum libdeflate_result, libdeflate_zlib_decompress,
      (inflater *a, const void *b, size_t c, void *d, size_t e, size_t *f), a, b, c, d, e, f)

DEFER(liblz4, int, LZ4_decompress_safe, (const char *a, char *b, int c, int d), a, b, c, d)

DEFER(liblzma, lzma_ret, lzma_stream_buffer_decode,
      (uint64_t *a, uint32_t b, const lzma_allocator *c, const uint8_t *d, size_t *e, size_t f,
       uint8_t *g, size_t *h, size_t i), a, b, c, d, e, f, g, h, i)

DEFER(libpng, int, png_image_write_to_memory,
      (png_imagep a, void *b, png_alloc_size_t *c, int d, const void *e, png_int_32 f,
       const void *g), a, b, c, d, e, f, g)

DEFER(libzip, int, zip_close, (zip_t *a), a)
DEFER(libzip, void, zip_discard, (zip_t *a), a)
DEFER(libzip, int, zip_error_code_zip, (const zip_error_t *a), a)
DEFER(libzip, void, zip_error_fini, (zip_error_t *a), a)
DEFER(libzip, void, zip_error_init_with_code, (zip_error_t *a, int b), a, b)
DEFER(libzip, void, zip_error_set, (zip_error_t *a, int b, int c), a, b, c)
DEFER(libzip, const char *, zip_error_strerror, (zip_error_t *a), a)
DEFER(libzip, int, zip_fclose, (zip_file_t *a), a)
DEFER(libzip, zip_int64_t, zip_file_add,
      (zip_t *a, const char *b, zip_source_t *c, zip_flags_t d), a, b, c, d)
DEFER(libzip, zip_error_t *, zip_file_get_error, (zip_file_t *a), a)
DEFER(libzip, int, zip_file_set_mtime,
      (zip_t *a, zip_uint64_t b, time_t c, zip_flags_t d), a, b, c, d)
DEFER(libzip, const char *, zip_file_strerror, (zip_file_t *a), a)
DEFER(libzip, zip_file_t *, zip_fopen_index, (zip_t *a, zip_uint64_t b, zip_flags_t c), a, b, c)
DEFER(libzip, zip_int64_t, zip_fread, (zip_file_t *a, void *b, zip_uint64_t c), a, b, c)
DEFER(libzip, zip_error_t *, zip_get_error, (zip_t *a), a)
DEFER(libzip, const char *, zip_get_name, (zip_t *a, zip_uint64_t b, zip_flags_t c), a, b, c)
DEFER(libzip, zip_int64_t, zip_get_num_entries, (zip_t *a, zip_flags_t b), a, b)
DEFER(libzip, zip_t *, zip_open, (const char *a, int b, int *c), a, b, c)
DEFER(libzip, int, zip_set_file_compression,
      (zip_t *a, zip_uint64_t b, zip_int32_t c, zip_uint32_t d), a, b, c, d)
DEFER(libzip, zip_source_t *, zip_source_buffer_fragment,
      (zip_t *a, const zip_buffer_fragment_t *b, zip_uint64_t c, int d), a, b, c, d)
DEFER(libzip, void, zip_source_free, (zip_source_t *a), a)
DEFER(libzip, int, zip_stat_index,
      (zip_t *a, zip_uint64_t b, zip_flags_t c, zip_stat_t *d), a, b, c, d)
DEFER(libzip, const char *, zip_strerror, (zip_t *a), a)
/* clang-format on */
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
