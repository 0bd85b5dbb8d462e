#include <lockstep/mock.h>
#include <lockstep/text.h>
#include <strings.h>

const char *lk_finding_kind_name(lk_finding_kind kind)
{
    static const char *const names[LK_FINDING_KINDS] = {"leak",          "handle-leak",
                                                        "double-free",   "use-after-free",
                                                        "out-of-bounds", "uninitialized",
                                                        "stream-race",   "host-race",
                                                        "shared-race",   "global-race",
                                                        "ignored-error", "contract",
                                                        "divergence",    "nan"};
    return (unsigned)kind < LK_FINDING_KINDS ? names[kind] : "unknown";
}

lk_status lk_finding_kind_parse(const char *name, lk_finding_kind *out, lk_error *err)
{
    for (lk_finding_kind kind = 0; kind < LK_FINDING_KINDS; kind++) {
        if (strcasecmp(name, lk_finding_kind_name(kind)) == 0) {
            *out = kind;
            return LK_OK;
        }
    }
    lk_text kinds = {0};
    for (lk_finding_kind kind = 0; kind < LK_FINDING_KINDS; kind++)
        lk_text_printf(&kinds, "%s%s", kind ? ", " : "", lk_finding_kind_name(kind));
    lk_error_set(err, LK_ERR_ARGUMENT, "'%.100s' is no kind of finding; the kinds are %s", name,
                 lk_text_string(&kinds));
    lk_text_free(&kinds);
    return LK_ERR_ARGUMENT;
}

const char *lk_call_class_name(lk_call_class type)
{
    static const char *const names[LK_CALL_CLASSES] = {"alloc",  "copy", "launch",
                                                       "create", "sync", "release"};
    return (unsigned)type < LK_CALL_CLASSES ? names[type] : "query";
}

bool lk_call_must_succeed(lk_call_class type)
{
    return type == LK_CALL_COPY || type == LK_CALL_LAUNCH || type == LK_CALL_SYNC;
}
