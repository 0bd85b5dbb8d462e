#include "recorder/parity/elements.h"

#include "ptx/execute/store_watch.h"
#include "ptx/types.h"
#include "recorder/mirror.h"

#include <internal/convert.h>
#include <math.h>

enum { MOST_ELEMENTS = 1 << 26, WORD = 8 };

/* ---- Words that differ ---- */

typedef struct {
    lk_elements *found;
    lk_byte_set stored;
    const lk_region_use *use;
} search;

static unsigned byte_bits(const uint64_t *bitmap, uint64_t offset)
{
    const uint64_t bits = bitmap ? bitmap[offset % LK_PAGE_BYTES / 64] : UINT64_MAX;
    return (unsigned)(bits >> offset % 64) & 0xffU;
}

static uint64_t mask_of(unsigned bits)
{
    uint64_t mask = 0;
    for (unsigned byte = 0; byte < WORD; byte++)
        mask |= bits >> byte & 1 ? UINT64_C(0xff) << 8 * byte : 0;
    return mask;
}

static uint64_t load(const unsigned char *bytes, uint64_t available)
{
    uint64_t word = 0;
    memcpy(&word, bytes, available < WORD ? available : WORD);
    return word;
}

static void add_word(lk_elements *found, lk_element word)
{
    const lk_gpu_buffer *buffer = word.buffer;
    found->holds_addresses |= word.stored && word.cpu >> 48 == WINDOW_BASE >> 48;
    if (!((word.cpu ^ word.gpu) & mask_of(word.stored)) &&
        (buffer->is_shared || buffer->kind >= LK_MEMORY_PINNED))
        found->shared = buffer;
    else if (found->all.count < MOST_ELEMENTS)
        LK_PUSH(found->all, word);
    else
        found->is_cut_short = true;
}

/* Where the CPU has stored nothing the old bytes are due, and where it has copied bytes that
 * nothing wrote, any are. */
static void search_page(search *s, const lk_chunk *chunk, uint64_t start, uint64_t size)
{
    const uint64_t offset = chunk->offset + start, page = offset / LK_PAGE_BYTES;
    const unsigned char *cpu = chunk->buffer->region.data + offset, *old = chunk->known + start,
                        *gpu = chunk->present + start;
    const uint64_t *stored = lk_byte_set_page(&s->stored, page);
    const bool stores_nothing = lk_byte_set_next(&s->stored, offset, true) >= offset + size;
    if ((!stored || stores_nothing) && memcmp(stores_nothing ? old : cpu, gpu, size) == 0)
        return;
    const uint64_t *unwritten = lk_byte_set_page(&s->use->unwritten, page),
                   *atomic = lk_byte_set_page(&s->use->atomic, page);
    for (uint64_t at = 0; at < size; at += WORD) {
        const unsigned bits = byte_bits(stored, at);
        const uint64_t own = bits == 0xff ? UINT64_MAX : mask_of(bits);
        const uint64_t found = load(gpu + at, size - at);
        uint64_t due = (load(cpu + at, size - at) & own) | (load(old + at, size - at) & ~own);
        if (due != found)
            due ^= (due ^ found) & mask_of(byte_bits(unwritten, at));
        if (due != found)
            add_word(s->found, (lk_element){chunk->buffer, offset + at, due, found, LK_DTYPE_COUNT,
                                            (unsigned char)bits, byte_bits(atomic, at) != 0});
    }
}

static void search_chunk(void *context, const lk_chunk *chunk)
{
    for (uint64_t at = 0; at < chunk->size; at += LK_PAGE_BYTES)
        search_page(context, chunk, at,
                    chunk->size - at < LK_PAGE_BYTES ? chunk->size - at : LK_PAGE_BYTES);
}

static bool search_buffer(lk_replay *replay, lk_gpu_buffer *buffer, lk_elements *found)
{
    if (buffer->fetched_for != replay->serial) {
        if (lk_replay_digest(buffer) == buffer->digest_before || buffer->is_shared)
            return true;
        *(buffer->kind >= LK_MEMORY_MANAGED ? &found->shared : &found->untouched) = buffer;
        return true;
    }
    search s = {found, .use = lk_footprint_use(&replay->outcome.footprint, &buffer->region)};
    lk_must(s.use && lk_byte_set_unite(&s.stored, &s.use->written) &&
            lk_byte_set_unite(&s.stored, &s.use->atomic));
    const bool sound =
        lk_mirror_visit(buffer, &(lk_mirror_pass){search_chunk, &s, .also = &s.stored});
    lk_byte_set_clear(&s.stored);
    return sound;
}

/* ---- Their types ---- */

typedef struct {
    lk_dtype type;
    const char *place;
} store;

static LK_LIST(store) stores; /* the first is none */

static uint16_t number_store(const lk_ptx_kernel *kernel, lk_dtype type, const char *place)
{
    static lk_table numbers;
    (void)kernel;
    char key[300];
    (void)snprintf(key, sizeof key, "%c%s", 'A' + type, place);
    lk_table_entry *number = lk_table_at(&numbers, key);
    if (!number->value && stores.count <= UINT16_MAX) {
        number->value = stores.count;
        LK_PUSH(stores, (store){type, number->key + 1});
    }
    return (uint16_t)number->value;
}

static uint16_t *stores_of(lk_region *region)
{
    lk_gpu_buffer *buffer = lk_gpu_buffer_of(region);
    buffer->stores = buffer->stores ? buffer->stores : lk_gpu_pages(region->size);
    return buffer->stores;
}

static void watch_stores(lk_ptx_launch *launch)
{
    static lk_store_watch watch = {.number = number_store, .words_of = stores_of};
    if (!stores.count)
        LK_PUSH(stores, (store){LK_DTYPE_COUNT, ""});
    lk_store_watch_attach(&watch, launch);
}

static store store_at(const lk_element *element)
{
    const uint16_t *numbers = element->buffer->stores;
    return stores.items[numbers && element->stored ? numbers[element->offset / 4] : 0];
}

static lk_element part_of(lk_element word, uint64_t at, lk_dtype type)
{
    const size_t bytes = lk_dtype_size(type);
    const uint64_t mask = UINT64_MAX >> 8 * (WORD - bytes);
    return (lk_element){word.buffer,
                        word.offset + at,
                        word.cpu >> 8 * at & mask,
                        word.gpu >> 8 * at & mask,
                        type,
                        (unsigned char)((unsigned)word.stored >> at & ((1U << bytes) - 1)),
                        word.is_sum};
}

static bool is_whole(const lk_element *element)
{
    const size_t bytes = lk_dtype_size(element->type);
    return element->offset % bytes == 0 &&
           element->offset + bytes <= element->buffer->region.size &&
           (element->stored == 0 || element->stored == (1U << bytes) - 1);
}

/* Two NaNs that the kernel has computed are the same. Bits of no known type may be integers. */
static void split_word(lk_element word, lk_dtype common, lk_dtype usual, lk_elements *typed)
{
    for (uint64_t at = 0; at < WORD && word.offset + at < word.buffer->region.size;) {
        lk_element element = part_of(word, at, LK_UINT8);
        const lk_dtype known = common != LK_DTYPE_COUNT ? common : store_at(&element).type;
        element = part_of(word, at, known != LK_DTYPE_COUNT ? known : usual);
        if (!is_whole(&element))
            element = part_of(word, at, LK_INT32);
        if (!is_whole(&element))
            element = part_of(word, at, LK_UINT8);
        const size_t bytes = lk_dtype_size(element.type);
        at += bytes;
        if (isnan(lk_element_value(element.type, element.cpu)) &&
            isnan(lk_element_value(element.type, element.gpu))) {
            const bool differs_in_sign = (element.cpu ^ element.gpu) << (65 - 8 * bytes) == 0;
            if (element.stored && (known != LK_DTYPE_COUNT || differs_in_sign))
                continue;
            element.type = bytes == WORD ? LK_INT64 : bytes == 4 ? LK_INT32 : LK_INT16;
        }
        if (element.cpu != element.gpu)
            LK_PUSH(typed->all, element);
    }
}

/* Bits that are only copied are taken for the kernel's widest numbers. */
static void split_words(lk_replay *replay, const lk_survey *survey, lk_elements *found)
{
    const lk_dtype common = lk_ptx_stored_type(replay->launch->kernel->code);
    const lk_dtype usual = survey->has_double  ? LK_FLOAT64
                           : survey->has_float ? LK_FLOAT32
                                               : LK_INT32;
    if (common == LK_DTYPE_COUNT)
        lk_replay_again(replay, &(lk_variant){.prepare = watch_stores});
    lk_elements words = *found;
    memset(&found->all, 0, sizeof found->all);
    for (size_t i = 0; i < words.all.count; i++)
        split_word(words.all.items[i], common, usual, found);
    LK_LIST_FREE(words.all);
}

bool lk_elements_find(lk_replay *replay, const lk_survey *survey, lk_elements *found)
{
    *found = (lk_elements){0};
    bool sound = lk_mirror_digest(replay->watched.items, replay->watched.count);
    for (size_t i = 0; i < replay->watched.count && sound; i++)
        sound = search_buffer(replay, replay->watched.items[i], found);
    lk_replay_undo(&replay->outcome.footprint);
    if (sound && found->all.count)
        split_words(replay, survey, found);
    return sound;
}

/* ---- One element ---- */

double lk_element_value(lk_dtype type, uint64_t bits)
{
    const union {
        uint64_t bits;
        double real;
        float single;
    } value = {bits};
    const uint64_t sign = UINT64_C(1) << (8 * lk_dtype_size(type) - 1);
    if (type != LK_FLOAT16)
        return type == LK_FLOAT64   ? value.real
               : type == LK_FLOAT32 ? value.single
                                    : (double)(int64_t)((bits ^ sign) - sign);
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                        : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits & sign ? -size : size;
}

static uint64_t rank_of(const lk_element *element, uint64_t bits)
{
    const uint64_t sign = UINT64_C(1) << (8 * lk_dtype_size(element->type) - 1);
    return bits & sign ? ~bits & (sign - 1) : bits ^ sign;
}

bool lk_element_has_ulp(const lk_element *element)
{
    return lk_element_is_real(element) && isfinite(lk_element_value(element->type, element->cpu)) &&
           isfinite(lk_element_value(element->type, element->gpu));
}

uint64_t lk_element_distance(const lk_element *element)
{
    const uint64_t cpu = rank_of(element, element->cpu), gpu = rank_of(element, element->gpu);
    return cpu > gpu ? cpu - gpu : gpu - cpu;
}

uint64_t lk_element_now(const lk_element *element)
{
    const lk_gpu_buffer *buffer = element->buffer;
    const uint64_t at = element->offset;
    const bool is_blank = !buffer->known_digests[at / LK_CHUNK_BYTES] &&
                          lk_byte_set_next(&buffer->region.written, at, true) != at;
    return load(is_blank ? lk_mirror_known(buffer, at) : buffer->region.data + at,
                lk_dtype_size(element->type));
}

static void put_value(lk_text *words, const char *before, const lk_element *element, uint64_t bits)
{
    char value[LK_REAL_TEXT];
    lk_format_real(value, lk_element_value(element->type, bits), element->type < LK_FLOAT64);
    lk_text_printf(words, "%s%s (0x%0*" PRIx64 ")", before, value,
                   2 * (int)lk_dtype_size(element->type), bits);
}

void lk_element_describe(lk_replay *replay, const lk_element *element, lk_text *words)
{
    lk_text_printf(words, "%s element %" PRIu64 " of %s", lk_dtype_name(element->type),
                   element->offset / lk_dtype_size(element->type), element->buffer->region.name);
    put_value(words, " is ", element, element->gpu);
    put_value(words, " on the GPU and ", element, element->cpu);
    lk_text_printf(words, " on the CPU");
    if (lk_element_has_ulp(element))
        lk_text_printf(words, ", %" PRIu64 " ULP apart", lk_element_distance(element));
    lk_replay_again(replay, &(lk_variant){.prepare = watch_stores});
    if (!element->stored)
        lk_text_printf(words, ", which the CPU does not store");
    else if (*store_at(element).place)
        lk_text_printf(words, ", stored at %s", store_at(element).place);
}
