/* printf in a kernel. Its format and arguments are read through the same checks as any load. */
#include "ptx/execute/access.h"

#include <stdio.h>

enum {
    MOST_ARGUMENTS = 32,
    WIDEST_FIELD = 1 << 16,
    MOST_OUTPUT = 256 << 20 /* of one launch; the rest is dropped, as a GPU does far sooner */
};

typedef struct {
    const lk_step *step;
    unsigned lane;
    uint64_t next; /* the address after the last argument */
    int count;
} argument_list;

static uint64_t load(const lk_step *step, unsigned lane, uint64_t address, unsigned size)
{
    const lk_request request = {step, LK_READ, size, NULL};
    const unsigned char *data =
        step->worker->stop == STOP_NONE ? lk_reach(&request, address, lane, 1) : NULL;
    uint64_t value = 0;
    if (data)
        memcpy(&value, data, size);
    return value;
}

void lk_read_device_string(const lk_step *step, unsigned lane, uint64_t address, size_t limit,
                           lk_text *text)
{
    for (size_t i = 0; i < limit; i++) {
        const char letter = (char)load(step, lane, address + i, 1);
        if (!letter)
            return;
        lk_text_append(text, &letter, 1);
    }
}

static uint64_t next_argument(argument_list *list, unsigned size)
{
    list->next = round_up(list->next, size) + size;
    list->count++;
    return load(list->step, list->lane, list->next - size, size);
}

static int read_field(const char **format, argument_list *list)
{
    int value = 0;
    if (**format == '*') {
        ++*format;
        value = (int32_t)next_argument(list, 4);
        return value < -WIDEST_FIELD ? -WIDEST_FIELD : value > WIDEST_FIELD ? WIDEST_FIELD : value;
    }
    for (; **format >= '0' && **format <= '9'; ++*format)
        value = value < WIDEST_FIELD ? 10 * value + (**format - '0') : value;
    return value;
}

static void print_string(lk_text *out, const char *host_format, int width, int precision,
                         argument_list *list)
{
    lk_text string = {0};
    const uint64_t address = next_argument(list, 8);
    if (address)
        lk_read_device_string(list->step, list->lane, address,
                              precision < 0 ? SIZE_MAX : (size_t)precision, &string);
    lk_text_printf(out, host_format, width, precision,
                   address ? lk_text_string(&string) : "(null)");
    out->failed |= string.failed;
    lk_text_free(&string);
}

/* Prints the conversion that starts at `percent`, and returns what follows it. The host gets a
 * format rebuilt from known parts, never the kernel's own text. */
static const char *convert(lk_text *out, const char *percent, argument_list *list)
{
    const size_t flags = strspn(percent + 1, "-+ #0");
    const char *at = percent + 1 + flags;
    const int width = read_field(&at, list);
    int precision = -1;
    if (*at == '.') {
        at++;
        precision = read_field(&at, list);
    }
    const size_t halvings = strspn(at, "h"), longs = strspn(at + halvings, "lzjt");
    const char letter = at[halvings + longs];
    if (!letter || !strchr("diouxXcpsaAeEfFgG", letter)) {
        lk_text_append(out, "%", 1);
        return percent + 1 + (percent[1] == '%');
    }
    const bool integer = strchr("diouxX", letter) != NULL;
    char host_format[24];
    (void)snprintf(host_format, sizeof host_format, "%%%.*s*.*%s%c", flags < 8 ? (int)flags : 8,
                   percent + 1, integer ? "ll" : "", letter);
    if (integer) {
        const unsigned bits = longs ? 64 : halvings == 0 ? 32 : halvings == 1 ? 16 : 8;
        const uint64_t value = next_argument(list, longs ? 8 : 4) & low_bits(bits);
        lk_text_printf(out, host_format, width, precision,
                       (unsigned long long)(letter == 'd' || letter == 'i'
                                                ? sign_extend(value, bits)
                                                : value));
    } else if (letter == 'c') {
        lk_text_printf(out, host_format, width, -1, (int)(next_argument(list, 4) & 0xff));
    } else if (letter == 'p') {
        lk_text_printf(out, host_format, width, -1, (void *)(uintptr_t)next_argument(list, 8));
    } else if (letter == 's') {
        print_string(out, host_format, width, precision, list);
    } else {
        lk_text_printf(out, host_format, width, precision, f64_from_bits(next_argument(list, 8)));
    }
    return at + halvings + longs + 1;
}

int lk_device_printf(const lk_step *step, unsigned lane, uint64_t format, uint64_t arguments)
{
    lk_text *out = &step->worker->output;
    if (!format || out->length > MOST_OUTPUT)
        return -1;
    lk_text text = {0};
    argument_list list = {step, lane, arguments, 0};
    lk_read_device_string(step, lane, format, SIZE_MAX, &text);
    for (const char *at = lk_text_string(&text); *at;) {
        const size_t plain = list.count < MOST_ARGUMENTS ? strcspn(at, "%") : strlen(at);
        lk_text_append(out, at, plain);
        at = at[plain] ? convert(out, at + plain, &list) : at + plain;
    }
    out->failed |= text.failed;
    lk_text_free(&text);
    return list.count;
}
