/* Expat gets only the tags. What lies between them is data, which may be gigabytes or not XML. */
#include "vtk_index.h"

#include <internal/convert.h>
#include <lockstep/file.h>
#include <lockstep/text.h>

#include <expat.h>
#include <fnmatch.h>
#include <strings.h>

enum { MOST_DEPTH = 64, MOST_FILE_DEPTH = 8, MOST_FILES = 1000000, MOST_TAG_BYTES = 1 << 20 };

typedef struct {
    lk_array_file *file;
    vtk_index *index;
    size_t source;
    const char *prefix; /* of the names */
    int file_depth;
    XML_Parser parser;
    lk_error fault;
    char open[MOST_DEPTH][32]; /* the elements around the present one */
    size_t depth, pieces, parts, coordinates;
    size_t points, cells, sides[3]; /* of the present piece */
    size_t pending;                 /* 1 + the entry whose inline data has not been met yet */
    bool ended;
} scan;

static lk_status scan_file(scan s, const char *path, lk_error *err);

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static const char *attribute(const char **attributes, const char *name, const char *fallback)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return fallback;
}

static size_t count_in(const char **attributes, const char *name, size_t fallback)
{
    const char *text = attribute(attributes, name, "");
    return *text ? strtoull(text, NULL, 10) : fallback;
}

static lk_status add_entry(scan *s, const char *group, const char *name, vtk_entry entry)
{
    vtk_entry *added = LK_APPEND(s->index->entries, s->index->count);
    if (!added)
        return lk_fail(&s->fault, LK_ERR_MEMORY, "no memory to list it");
    *added = entry;
    added->source = s->source;
    lk_text full = {0};
    lk_text_printf(&full, "%s", s->prefix);
    if (s->pieces > 1)
        lk_text_printf(&full, "piece %zu/", s->pieces - 1);
    lk_text_printf(&full, "%s%s%s", group, *group && *name ? "/" : "", name);
    const lk_status status = lk_array_file_add(s->file, lk_text_string(&full), &s->fault);
    lk_text_free(&full);
    return status;
}

/* The numbers of an attribute, such as Origin, as an array. */
static lk_status add_given(scan *s, const char *name, const char *text, vtk_entry *entry)
{
    *entry = (vtk_entry){.is_given = true,
                         .stored = {.layout = {.dtype = LK_FLOAT64, .rank = 1},
                                    .describes = true,
                                    .is_structure = !matches("@(Origin|timestep)", name)}};
    size_t *count = &entry->stored.layout.shape[0];
    for (char *end; *(text += strspn(text, " ")); text = end) {
        const double value = lk_strtod(text, &end);
        if (end == text || *count == VTK_MOST_GIVEN)
            return lk_fail(&s->fault, LK_ERR_INPUT, "%s: expected a few numbers, found \"%.40s\"",
                           name, text);
        entry->given[(*count)++] = value;
    }
    return *count ? add_entry(s, "", name, *entry) : LK_OK;
}

static lk_status begin_file(scan *s, const char **attributes)
{
    static const char *const compressors[] = {"", "vtkZLibDataCompressor", "vtkLZ4DataCompressor",
                                              "vtkLZMADataCompressor"};
    vtk_packing *packing = &s->index->sources[s->source].packing;
    packing->wide_headers = strcmp(attribute(attributes, "header_type", ""), "UInt64") == 0;
    packing->swapped = (strcmp(attribute(attributes, "byte_order", ""), "BigEndian") == 0) !=
                       (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    const char *compressor = attribute(attributes, "compressor", "");
    for (packing->compressor = VTK_PLAIN; packing->compressor <= VTK_LZMA; packing->compressor++)
        if (strcmp(compressor, compressors[packing->compressor]) == 0)
            return LK_OK;
    return lk_fail(&s->fault, LK_ERR_INPUT, "unknown compressor \"%.40s\"", compressor);
}

static lk_status begin_image(scan *s, const char **attributes)
{
    static const char *const defaults[][2] = {
        {"Origin", "0 0 0"}, {"Spacing", "1 1 1"}, {"Direction", "1 0 0 0 1 0 0 0 1"}};
    vtk_entry entry;
    for (size_t i = 0; i < LK_COUNT(defaults); i++)
        LK_TRY(add_given(s, defaults[i][0], attribute(attributes, defaults[i][0], defaults[i][1]),
                         &entry));
    return LK_OK;
}

static lk_status begin_piece(scan *s, const char **attributes)
{
    s->pieces++;
    s->coordinates = 0;
    s->points = count_in(attributes, "NumberOfPoints", SIZE_MAX);
    s->cells = count_in(attributes, "NumberOfCells", SIZE_MAX);
    vtk_entry extent;
    LK_TRY(add_given(s, "Extent", attribute(attributes, "Extent", ""), &extent));
    for (size_t axis = 0; axis < 3; axis++) {
        const double side = extent.given[2 * axis + 1] - extent.given[2 * axis] + 1;
        s->sides[axis] =
            extent.stored.layout.shape[0] == 6 && side >= 1 && side < 0x1p32 ? (size_t)side : 0;
    }
    return LK_OK;
}

/* A block of a multiblock file, a step of a collection, or a piece of a parallel file. */
static lk_status add_part(scan *s, const char *relative, const char **attributes)
{
    const char *own = s->index->sources[s->source].path, *slash = strrchr(own, '/');
    lk_path path, prefix;
    LK_TRY(lk_path_format(&path, &s->fault, "%.*s%s",
                          slash && *relative != '/' ? (int)(slash + 1 - own) : 0, own, relative));
    const char *name = attribute(attributes, "name", "");
    LK_TRY(*name ? lk_path_format(&prefix, &s->fault, "%s%s/", s->prefix, name)
                 : lk_path_format(&prefix, &s->fault, "%spart %zu/", s->prefix, s->parts));
    s->parts++;
    scan part = {.file = s->file,
                 .index = s->index,
                 .source = s->source,
                 .prefix = prefix.text,
                 .file_depth = s->file_depth + 1};
    vtk_entry time;
    if (add_given(&part, "timestep", attribute(attributes, "timestep", ""), &time) != LK_OK)
        return (s->fault = part.fault).status;
    return scan_file(part, path.text, &s->fault);
}

static lk_status set_type(scan *s, const char *type, vtk_entry *entry)
{
    if (matches("@(String|Bit)", type)) {
        entry->stored.layout.dtype = LK_UINT8;
        entry->stored.is_structure = true;
        entry->tuples = SIZE_MAX;
        entry->components = 1;
        return LK_OK;
    }
    for (lk_dtype dtype = 0; dtype < LK_BOOL; dtype++)
        if (strcasecmp(type, lk_dtype_name(dtype)) == 0 && matches("@(Float[36]|*Int)*", type)) {
            entry->stored.layout.dtype = dtype;
            entry->widened &= dtype >= LK_INT8;
            return LK_OK;
        }
    return lk_fail(&s->fault, LK_ERR_INPUT, "unknown type \"%.40s\"", type);
}

static lk_status add_array(scan *s, const char *group, const char **attributes)
{
    const char *name = attribute(attributes, "Name", "");
    const char *format = attribute(attributes, "format", "ascii");
    const bool on_cells = strcmp(group, "CellData") == 0;
    vtk_entry entry = {.encoding = strcmp(format, "ascii") == 0 ? VTK_ASCII : VTK_BASE64,
                       .appended = strcmp(format, "appended") == 0,
                       .widened = matches("@(Cells|Verts|Lines|Strips|Polys)", group),
                       .offset = count_in(attributes, "offset", 0),
                       .components = count_in(attributes, "NumberOfComponents", 1) ?: 1,
                       .tuples = SIZE_MAX};
    entry.stored.describes = entry.stored.is_structure =
        entry.widened || strcmp(name, "vtkGhostType") == 0;
    entry.stored.describes |= strcmp(name, "TimeValue") == 0;
    if (on_cells || matches("Point@(s|Data)", group)) {
        for (size_t axis = 0; axis < 3; axis++)
            entry.sides[axis] = s->sides[axis] - (on_cells && s->sides[axis] > 1);
        entry.tuples = entry.sides[0] * entry.sides[1] * entry.sides[2]
                           ?: on_cells ? s->cells
                                       : s->points;
    }
    LK_TRY(set_type(s, attribute(attributes, "type", ""), &entry));
    /* Writers name these as they like. */
    if (strcmp(group, "Points") == 0)
        name = "";
    else if (strcmp(group, "Coordinates") == 0)
        name = (const char *[]){"x", "y", "z"}[s->coordinates++ % 3];
    s->pending = entry.appended ? 0 : s->index->count + 1;
    return add_entry(s, group, name, entry);
}

static lk_status take_element(scan *s, const char *name, const char **attributes)
{
    if (s->depth == MOST_DEPTH)
        return lk_fail(&s->fault, LK_ERR_INPUT, "elements nest more than %d deep", MOST_DEPTH);
    const char *parent = s->depth ? s->open[s->depth - 1] : "";
    snprintf(s->open[s->depth++], sizeof *s->open, "%s", name);
    const char *part = attribute(attributes, "file", attribute(attributes, "Source", ""));
    if (s->depth == 1)
        return strcmp(name, "VTKFile") == 0 ? begin_file(s, attributes)
                                            : lk_fail(&s->fault, LK_ERR_INPUT, "it is no VTK file");
    if (*part)
        return add_part(s, part, attributes);
    if (matches("?(Data)Array", name))
        return add_array(s, parent, attributes);
    if (strcmp(name, "Piece") == 0)
        return begin_piece(s, attributes);
    if (strcmp(name, "AppendedData") == 0) {
        const bool raw = strcmp(attribute(attributes, "encoding", ""), "raw") == 0;
        s->index->sources[s->source].appended_encoding = raw ? VTK_RAW : VTK_BASE64;
        s->ended = true;
    }
    return matches("?(P)ImageData", name) ? begin_image(s, attributes) : LK_OK;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    scan *s = context;
    if (take_element(s, name, attributes) != LK_OK)
        (void)XML_StopParser(s->parser, XML_FALSE);
}

static void on_end(void *context, const char *name)
{
    scan *s = context;
    s->depth -= s->depth > 0;
    if (matches("?(Data)Array", name))
        s->pending = 0;
}

/* Moves to the next tag. If an array's data comes first, notes where, and counts its words. */
static void pass_text(scan *s, vtk_stream *stream)
{
    const bool is_data = s->pending && matches("?(Data)Array", s->open[s->depth - 1]);
    vtk_entry *entry = is_data ? &s->index->entries[s->pending - 1] : NULL;
    while (lk_vtk_stream_fill(stream) && *stream->at <= ' ')
        stream->at++;
    if (entry && lk_vtk_stream_fill(stream) && *stream->at != '<') {
        entry->offset = lk_vtk_stream_position(stream);
        s->pending = 0;
    }
    for (bool in_word = false; lk_vtk_stream_fill(stream) && *stream->at != '<';) {
        unsigned char *stop =
            memchr(stream->at, '<', (size_t)(stream->end - stream->at)) ?: stream->end;
        if (entry && entry->encoding == VTK_ASCII) {
            size_t words = !in_word && *stream->at > ' ';
            for (const unsigned char *at = stream->at + 1; at < stop; at++)
                words += (size_t)((at[0] > ' ') & (at[-1] <= ' '));
            entry->words += words;
            in_word = stop[-1] > ' ';
        }
        stream->at = stop;
    }
}

static void read_tag(vtk_stream *stream, lk_text *tag)
{
    tag->length = 0;
    for (char quote = 0; lk_vtk_stream_fill(stream) && tag->length < MOST_TAG_BYTES;) {
        const char c = (char)*stream->at++;
        lk_text_append(tag, &c, 1);
        const bool comment = lk_starts_with(lk_text_string(tag), "<!--");
        if (c == '>' && (comment ? strcmp(tag->data + tag->length - 3, "-->") == 0 : !quote))
            return;
        if (!comment && (quote ? c == quote : c == '"' || c == '\''))
            quote = (char)(quote ? 0 : c);
    }
}

static lk_status parse(scan *s, vtk_stream *stream)
{
    lk_text tag = {0};
    bool fine = true;
    for (bool last = false; fine && !last && !s->ended;) {
        pass_text(s, stream);
        read_tag(stream, &tag);
        last = tag.length == 0;
        fine = !lk_starts_with(lk_text_string(&tag), "<![") &&
               XML_Parse(s->parser, lk_text_string(&tag), (int)tag.length, last) == XML_STATUS_OK;
    }
    lk_text_free(&tag);
    if (!fine && s->fault.status == LK_OK)
        return lk_fail(&s->fault, LK_ERR_INPUT, "it is truncated or malformed before byte %ju: %s",
                       (uintmax_t)lk_vtk_stream_position(stream),
                       XML_ErrorString(XML_GetErrorCode(s->parser)) ?: "CDATA is not read");
    while (s->ended && lk_vtk_stream_fill(stream) && *stream->at <= ' ')
        stream->at++;
    if (s->ended && lk_vtk_stream_fill(stream) && *stream->at == '_')
        s->index->sources[s->source].appended_at = lk_vtk_stream_position(stream) + 1;
    return s->fault.status;
}

static lk_status scan_file(scan s, const char *path, lk_error *err)
{
    if (s.file_depth > MOST_FILE_DEPTH || s.index->source_count == MOST_FILES)
        return lk_fail(err, LK_ERR_INPUT, "%s: files may be joined at most %d deep, and %d in all",
                       path, MOST_FILE_DEPTH, MOST_FILES);
    s.source = s.index->source_count;
    s.points = s.cells = SIZE_MAX;
    vtk_source *source = LK_APPEND(s.index->sources, s.index->source_count);
    if (source)
        source->path = strdup(path);
    if (!source || !source->path)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to read %s", path);
    vtk_stream *stream;
    LK_TRY(lk_vtk_stream_open(path, &stream, err));
    s.parser = XML_ParserCreate(NULL);
    if (!s.parser) {
        lk_error_set(&s.fault, LK_ERR_MEMORY, "no memory to read it");
    } else {
        XML_SetUserData(s.parser, &s);
        XML_SetElementHandler(s.parser, on_start, on_end);
        (void)parse(&s, stream);
        XML_ParserFree(s.parser);
    }
    lk_vtk_stream_close(stream);
    if (s.fault.status != LK_OK)
        return lk_fail(err, s.fault.status, "%s: %s", path, s.fault.message);
    return LK_OK;
}

lk_status lk_vtk_index(lk_array_file *file, vtk_index *index, lk_error *err)
{
    return scan_file((scan){.file = file, .index = index, .prefix = ""}, file->path, err);
}

void lk_vtk_index_free(vtk_index *index)
{
    for (size_t i = 0; i < index->source_count; i++)
        free(index->sources[i].path);
    free(index->sources);
    free(index->entries);
}
