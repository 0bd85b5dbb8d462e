#include <lockstep/timeline.h>

#include <errno.h>
#include <internal/convert.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* Operations shown before a race, and after each of its two ends. */
enum { BEFORE = 3, AFTER = 24, MOST_OPS = 80, MOST_BUFFERS = 24 };

typedef struct {
    uint64_t first, second; /* the numbers of its operations; 0 for no race */
} race;

typedef struct {
    race focus;
    json_t *streams, *buffers, *ops, *waits;
    json_t *records; /* for each event, the position of its latest record */
} timeline;

static race race_of(const lk_mock_finding *finding)
{
    static const char mark[] = "(operation ";
    const char *one = strstr(finding->message, mark);
    if (!one || (finding->kind != LK_FINDING_STREAM_RACE && finding->kind != LK_FINDING_HOST_RACE))
        return (race){0, 0};
    const char *other = strstr(one + 1, mark);
    const uint64_t a = strtoull(one + strlen(mark), NULL, 10);
    const uint64_t b = other ? strtoull(other + strlen(mark), NULL, 10) : a;
    return (race){a < b ? a : b, a < b ? b : a};
}

static bool is_near(uint64_t number, uint64_t end)
{
    return number + BEFORE >= end && number <= end + AFTER;
}

static const char *value_of(const char *line, const char *key)
{
    const char *found = strstr(line, key);
    const char *comment = strstr(line, " # ");
    return found && (!comment || found < comment) ? found + strlen(key) : "";
}

static json_t *piece(const char *text, size_t length)
{
    char copy[128];
    snprintf(copy, sizeof copy, "%.*s", (int)length, text);
    return lk_result_string(copy);
}

static void add_lane(json_t *lanes, json_t *name)
{
    for (size_t i = 0; i < json_array_size(lanes); i++)
        if (json_equal(json_array_get(lanes, i), name))
            return;
    json_array_append(lanes, name);
}

/* The buffers in a value such as "b1,b2" or "b3+64"; "host" is none. */
static json_t *buffers_in(timeline *t, const char *value)
{
    json_t *names = json_array();
    while (*value && *value != ' ') {
        json_t *name = piece(value, strcspn(value, " ,+"));
        if (!lk_starts_with(value, "host") && json_array_append(names, name) == 0 &&
            json_array_size(t->buffers) < MOST_BUFFERS)
            add_lane(t->buffers, name);
        json_decref(name);
        value += strcspn(value, " ,");
        value += *value == ',';
    }
    return names;
}

/* A launch is known by its kernel without the parameters, and an event's operations by the event.
 */
static json_t *label_of(const char *line)
{
    const size_t verb = strcspn(line, " ");
    if (lk_starts_with(line, "launch ")) {
        const char *name = line + verb + 1, *end = strstr(name, " stream=");
        name += lk_starts_with(name, "void ") ? strlen("void ") : 0;
        return piece(name, strnlen(name, end && end > name ? (size_t)(end - name) : 0));
    }
    const size_t subject = line[verb] ? strcspn(line + verb + 1, " =") + 1 : 0;
    return piece(line, line[verb + subject] == '=' ? verb : verb + subject);
}

static void link_event(timeline *t, const char *line)
{
    char event[32];
    const json_int_t here = (json_int_t)json_array_size(t->ops);
    if (sscanf(line, "record %31s", event) == 1)
        json_object_set_new(t->records, event, json_integer(here));
    else if (sscanf(line, "wait %31s", event) == 1 || sscanf(line, "sync %31s", event) == 1)
        json_array_append_new(
            t->waits, json_pack("{sO sI}", "from", json_object_get(t->records, event), "to", here));
}

static void add_op(timeline *t, uint64_t number, const char *line)
{
    const bool is_launch = lk_starts_with(line, "launch ") || lk_starts_with(line, "call ");
    const char *stream = value_of(line, " stream="), *to = value_of(line, " to=");
    json_t *lane = *stream ? piece(stream, strcspn(stream, " ")) : json_string("host");
    add_lane(t->streams, lane);
    link_event(t, line);

    const char *read = value_of(line, is_launch ? " reads=" : " from=");
    const char *written = is_launch ? value_of(line, " writes=") : to;
    json_t *reads = buffers_in(t, read);
    json_t *writes =
        buffers_in(t, lk_starts_with(line, "free ") ? line + strlen("free ") : written);
    const char *transfer = *to ? "copy" : "other";
    json_array_append_new(t->ops, json_pack("{sI ss so so so so so}", "number", (json_int_t)number,
                                            "kind", is_launch ? "launch" : transfer, "label",
                                            label_of(line), "text", lk_result_string(line),
                                            "stream", lane, "reads", reads, "writes", writes));
}

static bool is_drawn(const timeline *t, uint64_t number, const char *line)
{
    static const char *const setting_up[] = {"create ", "destroy ", "alloc ", "profiler "};
    if (t->focus.first && !is_near(number, t->focus.first) && !is_near(number, t->focus.second))
        return false;
    for (size_t i = 0; i < LK_COUNT(setting_up); i++)
        if (lk_starts_with(line, setting_up[i]))
            return number == t->focus.first || number == t->focus.second;
    return true;
}

static void read_ops(timeline *t, FILE *file)
{
    char *line = NULL;
    size_t size = 0;
    /* Line 0 is the header. */
    for (uint64_t number = 0; getline(&line, &size, file) > 0; number++) {
        line[strcspn(line, "\n")] = '\0';
        if (lk_starts_with(line, "process ") || json_array_size(t->ops) == MOST_OPS ||
            (t->focus.second && number > t->focus.second + AFTER))
            break;
        if (number > 0 && is_drawn(t, number, line))
            add_op(t, number, line);
    }
    free(line);
}

static json_t *position_of(const timeline *t, uint64_t number)
{
    size_t index;
    const json_t *op;
    json_array_foreach (t->ops, index, op)
        if ((uint64_t)json_integer_value(json_object_get(op, "number")) == number)
            return json_integer((json_int_t)index);
    return NULL;
}

/* A finding says "buffer 3" and "variable x" for a trace's b3 and @x. */
static json_t *buffer_of(const char *message)
{
    const char *number = value_of(message, "buffer "), *name = value_of(message, "variable ");
    if (*number)
        return json_sprintf("b%.*s", (int)strspn(number, "0123456789"), number);
    return json_sprintf("@%.*s", (int)strcspn(name, " ,;:"), name);
}

/* Packing fails for a race with an end that is not drawn, and so leaves it out. */
static json_t *races_in(const timeline *t, const lk_mock_record *record)
{
    json_t *races = json_array();
    for (size_t i = 0; i < record->finding_count; i++) {
        const race r = race_of(&record->findings[i]);
        const char *message = record->findings[i].message;
        if (r.first && !record->findings[i].allowed)
            json_array_append_new(races,
                                  json_pack("{so so so so}", "from", position_of(t, r.first), "to",
                                            position_of(t, r.second), "buffer", buffer_of(message),
                                            "text", lk_result_string(message)));
    }
    return races;
}

lk_status lk_trace_timeline(const char *path, const lk_mock_record *record, lk_result *result,
                            lk_error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return lk_fail(err, LK_ERR_IO, "cannot read %s: %s", path, strerror(errno));
    timeline t = {{0, 0}, json_array(), json_array(), json_array(), json_array(), json_object()};
    for (size_t i = 0; i < record->finding_count && !t.focus.first; i++)
        if (!record->findings[i].allowed)
            t.focus = race_of(&record->findings[i]);
    read_ops(&t, file);
    fclose(file);

    const char *caption = t.focus.first ? "The operations around the first race, by their number."
                                        : "The first operations, by their number.";
    json_t *races = races_in(&t, record);
    const bool empty = json_array_size(t.ops) == 0;
    json_t *exhibit = json_pack("{so so so so so ss}", "streams", t.streams, "buffers", t.buffers,
                                "ops", t.ops, "waits", t.waits, "races", races, "caption", caption);
    json_decref(t.records);
    if (empty)
        json_decref(exhibit);
    else
        lk_result_exhibit(result, "timeline", "Streams and buffers", exhibit);
    return LK_OK;
}
