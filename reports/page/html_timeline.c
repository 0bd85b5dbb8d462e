/* A timeline: operations from left to right in the order of the calls, a lane for each stream, and
 * below them a lane for each buffer that shows who read and wrote it. */
#include "html.h"

#include <string.h>

enum { LABELS = 84, TOP = 22, STREAM_LANE = 36, BUFFER_LANE = 22, GAP = 10 };
enum { MOST_OPS = 400, LETTER = 7, LONGEST_LABEL = 18, PADDING = 14, SPACE = 5 };

typedef struct {
    const json_t *ops, *streams, *buffers;
    size_t count;
    int left[MOST_OPS + 1];
    int height;
} layout;

static int label_length(const json_t *op)
{
    const char *label = lk_json_text(op, "label");
    size_t length = strnlen(label, LONGEST_LABEL);
    while (((unsigned char)label[length] & 0xc0) == 0x80)
        length++;
    return (int)length;
}

static int middle(const layout *l, size_t op)
{
    return (l->left[op] + l->left[op + 1] - SPACE) / 2;
}

static int lane_of(const json_t *lanes, const json_t *name)
{
    for (size_t i = 0; i < json_array_size(lanes); i++)
        if (json_equal(json_array_get(lanes, i), name))
            return (int)i;
    return -1;
}

static int stream_y(int lane)
{
    return TOP + lane * STREAM_LANE + STREAM_LANE / 2;
}

static int op_y(const layout *l, size_t op)
{
    return stream_y(lane_of(l->streams, json_object_get(json_array_get(l->ops, op), "stream")));
}

static int buffer_y(const layout *l, int lane)
{
    return TOP + (int)json_array_size(l->streams) * STREAM_LANE + GAP + lane * BUFFER_LANE +
           BUFFER_LANE / 2;
}

static void put_lanes(lk_text *page, const layout *l, bool names)
{
    const int streams = (int)json_array_size(l->streams);
    for (int i = 0; i < streams + (int)json_array_size(l->buffers); i++) {
        const int y = i < streams ? stream_y(i) : buffer_y(l, i - streams);
        const char *name =
            json_string_value(i < streams ? json_array_get(l->streams, (size_t)i)
                                          : json_array_get(l->buffers, (size_t)(i - streams)));
        if (names) {
            lk_text_printf(page, "<text class=\"%s\" y=\"%d\">", i < streams ? "name" : "", y + 4);
            lk_html(page, "%s</text>", name ? name : "");
        } else {
            lk_text_printf(page, "<path class=\"grid\" d=\"M0 %dH%d\"/>", y, l->left[l->count]);
        }
    }
}

static void put_accesses(lk_text *page, const layout *l, size_t op, const char *kind, int radius)
{
    size_t index;
    const json_t *buffer;
    json_array_foreach (json_object_get(json_array_get(l->ops, op), kind), index, buffer)
        if (lane_of(l->buffers, buffer) >= 0)
            lk_text_printf(page, "<circle class=\"%s\" cx=\"%d\" cy=\"%d\" r=\"%d\"/>", kind,
                           middle(l, op), buffer_y(l, lane_of(l->buffers, buffer)), radius);
}

static void put_op(lk_text *page, const layout *l, size_t index)
{
    const json_t *op = json_array_get(l->ops, index);
    const int y = op_y(l, index), length = label_length(op);
    const char *label = lk_json_text(op, "label");
    char shown[LONGEST_LABEL + 8];
    snprintf(shown, sizeof shown, "%.*s%s", length, label, label[length] ? "\xe2\x80\xa6" : "");

    lk_html(page, "<g class=\"op op-%s\"><title>%s</title>", lk_json_text(op, "kind"),
            lk_json_text(op, "text"));
    lk_text_printf(page,
                   "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"24\" rx=\"5\"/>"
                   "<text class=\"count\" x=\"%d\" y=\"13\">%lld</text><text x=\"%d\" y=\"%d\">",
                   l->left[index], y - 12, l->left[index + 1] - l->left[index] - SPACE,
                   middle(l, index), json_integer_value(json_object_get(op, "number")),
                   middle(l, index), y + 4);
    lk_html(page, "%s</text>", shown);
    put_accesses(page, l, index, "reads", 6);
    put_accesses(page, l, index, "writes", 4);
    lk_html(page, "</g>\n");
}

static bool find_ends(const layout *l, const json_t *link, size_t *from, size_t *to)
{
    *from = (size_t)json_integer_value(json_object_get(link, "from"));
    *to = (size_t)json_integer_value(json_object_get(link, "to"));
    return *from < l->count && *to < l->count;
}

static void put_wait(lk_text *page, const layout *l, const json_t *wait)
{
    size_t from, to;
    if (!find_ends(l, wait, &from, &to))
        return;
    const int half = (op_y(l, from) + op_y(l, to)) / 2;
    lk_text_printf(page, "<path class=\"wait\" d=\"M%d %dV%dH%dV%d\"/>", middle(l, from),
                   op_y(l, from), half, middle(l, to), op_y(l, to));
}

/* Races of another pair than the first tend to be its repeats, and are marked lightly. */
static void put_race(lk_text *page, const layout *l, const json_t *race, const json_t *first)
{
    size_t ends[2], from, to;
    if (!find_ends(l, race, &ends[0], &ends[1]))
        return;
    const int lane = lane_of(l->buffers, json_object_get(race, "buffer"));
    const int y = lane < 0 ? buffer_y(l, 0) - GAP - BUFFER_LANE / 2 : buffer_y(l, lane);
    const bool later = find_ends(l, first, &from, &to) && (from != ends[0] || to != ends[1]);
    lk_html(page, "<g class=\"race%s\"><title>%s</title>", later ? " later" : "",
            lk_json_text(race, "text"));
    for (size_t i = 0; i < 2; i++)
        lk_text_printf(page,
                       "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"28\" rx=\"7\"/>"
                       "<path d=\"M%d %dV%d\"/><circle cx=\"%d\" cy=\"%d\" r=\"9\"/>",
                       l->left[ends[i]] - 2, op_y(l, ends[i]) - 14,
                       l->left[ends[i] + 1] - l->left[ends[i]] - SPACE + 4, middle(l, ends[i]),
                       op_y(l, ends[i]) + 14, y - 9, middle(l, ends[i]), y);
    lk_text_printf(page, "<path class=\"span\" d=\"M%d %dH%d\"/></g>\n", middle(l, ends[0]), y,
                   middle(l, ends[1]));
}

void lk_html_timeline(lk_text *page, const json_t *timeline)
{
    layout l = {.ops = json_object_get(timeline, "ops"),
                .streams = json_object_get(timeline, "streams"),
                .buffers = json_object_get(timeline, "buffers"),
                .left = {SPACE}};
    l.count = json_array_size(l.ops) < MOST_OPS ? json_array_size(l.ops) : MOST_OPS;
    for (size_t i = 0; i < l.count; i++)
        l.left[i + 1] =
            l.left[i] + label_length(json_array_get(l.ops, i)) * LETTER + PADDING + SPACE;
    l.height = buffer_y(&l, (int)json_array_size(l.buffers));

    /* The names of the lanes stay in place while the operations scroll. */
    lk_text_printf(page, "<div class=\"lanes\"><svg width=\"%d\" height=\"%d\">", LABELS, l.height);
    put_lanes(page, &l, true);
    lk_text_printf(page, "</svg><div><svg role=\"img\" width=\"%d\" height=\"%d\">",
                   l.left[l.count], l.height);
    put_lanes(page, &l, false);
    size_t index;
    const json_t *link;
    json_array_foreach (json_object_get(timeline, "waits"), index, link)
        put_wait(page, &l, link);
    for (size_t i = 0; i < l.count; i++)
        put_op(page, &l, i);
    const json_t *races = json_object_get(timeline, "races");
    json_array_foreach (races, index, link)
        put_race(page, &l, link, json_array_get(races, 0));
    lk_html(page, "</svg></div></div><p class=\"note key\"><i class=\"reads\"></i>read"
                  "<i class=\"writes\"></i>written<i class=\"wait\"></i>waits for an event"
                  "<i class=\"race\"></i>race: nothing orders the two</p>");
}
