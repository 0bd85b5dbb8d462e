/* What all the driver's objects share: a handle that can be checked, a number and an owner. */
#pragma once

#include "driver/state/call.h"
#include "driver/state/handle.h"

extern const char *const lk_object_kind_names[LK_OBJECT_KINDS];

typedef struct lk_context lk_context;

/* The first member of each object. */
typedef struct lk_object {
    lk_object_kind kind;
    void *handle;        /* not its address: a destroyed object's handle is never valid again */
    lk_context *context; /* whose end is its end; may be NULL */
    void (*destroy)(struct lk_object *);
    TAILQ_ENTRY(lk_object) link;

    /* The rest is set when the program becomes its owner. */
    unsigned number;
    bool owed; /* it is a leak unless the program releases it */
    const char *call;
    uint64_t nth;
    lk_call_stack stack;
    const char *label; /* what the program or a library calls it; interned, or NULL */
} lk_object;

/* A zeroed object of `bytes` bytes. Give `destroy` if a context's end should release it. */
void *lk_object_create(lk_object_kind kind, size_t bytes, lk_context *context,
                       void (*destroy)(lk_object *));

/* Gives it the next number of its kind. */
void lk_object_number(lk_object *object);

/* Numbers it and makes the program responsible for releasing it; the second also records that. */
void lk_object_entrust(lk_object *object);
void lk_object_hand_over(lk_object *object);
void lk_object_owe(lk_object *object, bool owed);

/* Whether it may outlive the program, unless the run is strict. */
bool lk_object_may_be_kept(const lk_object *object);

/* Ends its handle; the second also frees it. */
void lk_object_retire(lk_object *object);
void lk_object_free(lk_object *object);

/* Records that the program destroys it, and does so. */
void lk_object_release(lk_object *object);

/* NULL unless the handle is that of a living object of this kind. */
static inline void *lk_object_peek(const void *handle, lk_object_kind kind)
{
    if (!lk_is_handle(handle, kind))
        return NULL;
    lk_object *object =
        lk_driver.objects.slots.items[lk_handle_field(handle, HANDLE_KIND_BITS, HANDLE_SLOT_BITS)]
            .object;
    return object && object->handle == handle ? object : NULL;
}
lk_object *lk_object_of_any_kind(const void *handle);

/* Likewise, but the handle of a destroyed object is a double-free or a use-after-free. */
void *lk_object_find(const void *handle, lk_object_kind kind);

/* In order of creation; NULL after the last. */
void *lk_object_first(lk_object_kind kind);
#define lk_object_next(item) ((void *)TAILQ_NEXT(&(item)->object, link))

/* Releases all that a context owns. */
void lk_objects_end_with(const lk_context *context);

/* Reports what the program still owes, once, and returns how many objects that is. */
size_t lk_objects_check_leaks(void);
bool lk_object_check_leak(lk_object *object);

/* Forgives every living object and lets numbering go on after them. */
void lk_objects_reset(void);
