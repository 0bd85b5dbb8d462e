#include "driver/state/mutant.h"

#include <errno.h>
#include <unistd.h>

enum { MOST_FIELDS = 7, EXIT_STOPPED = 124 };

static struct {
    bool looked;
    char *folder, *fields; /* NULL outside a run */
    lk_mutant_order order;
    lk_journal effects;
    pid_t writer;
    lk_table seen;          /* by the hash of a module's text: its place in `texts`, from 1 */
    LK_LIST(lk_text) texts; /* empty where it has no mutant */
} mutation;

static _Noreturn void give_up(const char *what, const char *why)
{
    lk_mock_tell_launcher(what, why);
    _exit(3);
}

static uint64_t number(const char *field)
{
    return strtoull(field, NULL, 10);
}

static void read_order(char *rest, lk_mutant_order *order)
{
    const char *fields[MOST_FIELDS];
    for (size_t i = 0; i < MOST_FIELDS; i++)
        fields[i] = rest ? strsep(&rest, "\t") : "";
    *order = (lk_mutant_order){.most_instructions = number(fields[0]),
                               .most_work = number(fields[1]),
                               .lists = strcmp(fields[2], "list") == 0};
    if (strcmp(fields[2], "instruction") == 0)
        order->code =
            (lk_alteration){fields[3], NULL, number(fields[4]), number(fields[5]), .to = fields[6]};
    else if (strcmp(fields[2], "text") == 0)
        order->code = (lk_alteration){fields[3], fields[4], .to = fields[5]};
    else if (strcmp(fields[2], "call") == 0)
        order->call = fields[3];
}

const lk_mutant_order *lk_mutant(void)
{
    if (!mutation.looked) {
        mutation.looked = true;
        const char *folder = getenv(LK_MOCK_ENV_EFFECTS), *order = getenv(LK_MOCK_ENV_MUTANT);
        if (folder && order) {
            mutation.folder = lk_duplicate(folder, strlen(folder) + 1);
            mutation.fields = lk_duplicate(order, strlen(order) + 1);
            read_order(mutation.fields, &mutation.order);
        }
    }
    return mutation.folder ? &mutation.order : NULL;
}

/* The child of a fork needs a file of its own. */
static void claim_file(void)
{
    lk_journal_close(&mutation.effects);
    lk_path path;
    lk_error err;
    for (unsigned process = 1;; process++) {
        if (lk_journal_path(&path, mutation.folder, process, LK_EFFECTS_EXTENSION, &err) != LK_OK)
            give_up(LK_MOCK_ENV_EFFECTS, err.message);
        if (lk_journal_create(&mutation.effects, &path))
            break;
        if (errno != EEXIST)
            give_up(path.text, strerror(errno));
    }
    mutation.writer = getpid();
}

void lk_mutant_tell(char letter, const char *format, ...)
{
    if (mutation.writer != getpid())
        claim_file();
    lk_text line = {0};
    lk_text_printf(&line, "%c\t", letter);
    va_list args;
    va_start(args, format);
    lk_text_vprintf(&line, format, args);
    va_end(args);
    lk_text_append(&line, "\n", 1);
    lk_must(!line.failed);
    for (char *end = line.data; (end = strchr(end, '\n'))[1];)
        *end = ' ';
    if (!lk_journal_append(&mutation.effects, line.data, line.length))
        give_up(mutation.effects.path.text, strerror(errno));
    lk_text_free(&line);
}

void lk_mutant_stop(const char *what, const char *why)
{
    lk_mutant_tell(LK_LINE_ENDLESS, "%s %s", what, why);
    _exit(EXIT_STOPPED);
}

const lk_text *lk_mutant_ptx(const lk_text *ptx)
{
    const lk_mutant_order *order = lk_mutant();
    if (!order || !order->code.function)
        return ptx;
    const uint64_t hash = lk_hash(ptx->data, ptx->length);
    lk_table_entry *place = lk_table_at_bytes(&mutation.seen, &hash, sizeof hash);
    if (!place->value) {
        lk_text altered = {0};
        lk_error err;
        if (lk_ptx_alter(ptx, &order->code, lk_driver.settings.compute_capability, &altered,
                         &err) != LK_OK) {
            lk_mutant_tell(LK_LINE_INVALID, "%s", err.message);
            _exit(EXIT_STOPPED);
        }
        if (altered.length)
            lk_mutant_tell(LK_LINE_ALTERED, "%s", order->code.function);
        LK_PUSH(mutation.texts, altered);
        place->value = mutation.texts.count;
    }
    const lk_text *altered = &mutation.texts.items[place->value - 1];
    return altered->length ? altered : ptx;
}
