#include "ptx/execute/store_watch.h"

#include "ptx/execute/observer.h"

#include <pthread.h>

enum { KNOWN_STORES = 61, LONGEST_SEARCH = 4096 };

typedef struct {
    const lk_store_watch *watch;
    struct {
        const lk_operand *key; /* the instruction's operand whose number is the element's */
        uint16_t number;
    } known[KNOWN_STORES];
    lk_region *region;
    uint16_t *words;
} watcher;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool may_store_globally(const lk_op *op)
{
    return (op->kind == OP_STORE || op->kind == OP_ATOMIC) && op->space <= SPACE_GLOBAL;
}

static lk_dtype real_type(unsigned type)
{
    return type == TYPE_F64                         ? LK_FLOAT64
           : type == TYPE_F32 || type == TYPE_F32X2 ? LK_FLOAT32
           : type == TYPE_F16 || type == TYPE_F16X2 ? LK_FLOAT16
                                                    : LK_DTYPE_COUNT;
}

static lk_dtype integer_type(unsigned bytes)
{
    return bytes == 8 ? LK_INT64 : bytes == 4 ? LK_INT32 : bytes == 2 ? LK_INT16 : LK_UINT8;
}

static unsigned element_count(const lk_op *store)
{
    return store->elements ? store->elements : 1;
}

static bool sets(const lk_op *op, int32_t at)
{
    for (unsigned i = 0; i < op->results; i++)
        if (op->operand[i].at == at)
            return true;
    return false;
}

/* Compilers store floating-point values as plain bits too, so what made the value tells more.
 * One vector may hold members of several types. */
static lk_dtype type_stored_by(const lk_code *code, const lk_op *store, unsigned element)
{
    if (type_is_float(store->type))
        return real_type(store->type);
    if (store->kind == OP_ATOMIC)
        return store->mode == MODE_CAS || store->mode == MODE_EXCH
                   ? LK_DTYPE_COUNT
                   : integer_type(type_bytes(store->type));
    int32_t at = store->operand[store->results + 1 + element].at;
    for (const lk_op *op = store; at >= 0 && op > code->ops && store - op < LONGEST_SEARCH;) {
        if (!sets(--op, at))
            continue;
        const unsigned made = op->operand[0].type;
        if (type_is_float(made))
            return real_type(made);
        if (op->kind > OP_SCALAR || op->linearity == LINEAR_SELECT)
            break;
        if (op->linearity != LINEAR_MOVE)
            return made >= TYPE_U8 ? integer_type(type_bytes(store->type)) : LK_DTYPE_COUNT;
        at = op->operand[1].at;
    }
    return LK_DTYPE_COUNT;
}

lk_dtype lk_ptx_stored_type(const lk_ptx_kernel *kernel)
{
    const lk_code *code = &kernel->code;
    lk_dtype common = LK_DTYPE_COUNT;
    for (const lk_op *op = code->ops; op < code->ops + code->op_count; op++) {
        for (unsigned i = 0; may_store_globally(op) && i < element_count(op); i++) {
            const lk_dtype type = type_stored_by(code, op, i);
            if (type == LK_DTYPE_COUNT || (common != LK_DTYPE_COUNT && type != common))
                return LK_DTYPE_COUNT;
            common = type;
        }
    }
    return kernel->traits & TRAIT_CALLEE_WRITES ? LK_DTYPE_COUNT : common;
}

static uint16_t number_of(watcher *self, const lk_step *step, unsigned element)
{
    const lk_operand *value = &step->op->operand[element];
    const size_t slot = (uintptr_t)value / sizeof *value % KNOWN_STORES;
    if (self->known[slot].key != value) {
        const lk_ptx_function *function = step->frame->function;
        char place[256];
        pthread_mutex_lock(&lock);
        lk_module_place(function->module, step->op->site, place, sizeof place);
        self->known[slot].key = value;
        self->known[slot].number =
            self->watch->number(step->worker->attempt->kernel,
                                type_stored_by(&function->code, step->op, element), place);
        pthread_mutex_unlock(&lock);
    }
    return self->known[slot].number;
}

static bool enter_region(watcher *self, const lk_memory *memory, uint64_t address)
{
    if (self->region && address - self->region->address < self->region->size)
        return true;
    lk_region *region = address < WINDOW_BASE ? lk_memory_find(memory, address) : NULL;
    if (!region || region->freed)
        return false;
    pthread_mutex_lock(&lock);
    self->region = region;
    self->words = self->watch->words_of(region);
    pthread_mutex_unlock(&lock);
    return true;
}

static void note_store(void *state, const lk_step *step)
{
    if (!may_store_globally(step->op))
        return;
    watcher *self = state;
    uint16_t numbers[MAX_ELEMENTS] = {0};
    for (unsigned i = 0; i < element_count(step->op); i++)
        numbers[i] = number_of(self, step, i);
    const uint64_t size = type_bytes(step->op->type), bytes = size * element_count(step->op);
    uint64_t addresses[WARP_SIZE];
    lk_lane_addresses(step, addresses);
    EACH_LANE (lane, step->mask) {
        if (!enter_region(self, step->worker->attempt->memory, addresses[lane]))
            continue;
        const uint64_t offset = addresses[lane] - self->region->address;
        for (uint64_t at = offset; at < offset + bytes && at < self->region->size; at += 4)
            __atomic_store_n(&self->words[at / 4], numbers[(at - offset) / size], __ATOMIC_RELAXED);
    }
}

static void start(void *watch, void *state, lk_arena *arena)
{
    (void)arena;
    ((watcher *)state)->watch = watch;
}

void lk_store_watch_attach(lk_store_watch *watch, lk_ptx_launch *launch)
{
    static _Thread_local lk_observer observer;
    observer = (lk_observer){.next = launch->observers,
                             .context = watch,
                             .state_bytes = sizeof(watcher),
                             .start = start,
                             .before = note_store};
    launch->observers = &observer;
}
