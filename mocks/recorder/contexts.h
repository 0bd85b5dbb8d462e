/* What the recorder keeps in each of the program's contexts, and how it waits for their work. */
#pragma once

#include "recorder/report.h"

enum { LK_STAGING_BYTES = 8 << 20 };

typedef struct {
    CUcontext context;
    CUstream stream; /* that waits for no other */
    CUfunction digest;
    unsigned char *staging; /* pinned */
} lk_toolbox;

CUcontext lk_current_context(void);

/* Of the current context's device, or else of the first. */
int lk_gpu_attribute(CUdevice_attribute attribute);
unsigned lk_gpu_capability(void);

/* Makes a context current until lk_toolbox_close; with NULL, that which is. False, with nothing to
 * close, if the driver refuses. */
bool lk_toolbox_open(CUcontext context, lk_toolbox *out);
void lk_toolbox_close(void);
void lk_toolbox_forget(CUcontext context);

/* The captures that are open, during which no context may be waited for. */
extern unsigned lk_open_captures;

bool lk_is_captured(CUstream stream);

/* Waits for all work. During a capture that is the stream's, as the rest has been waited for. */
CUresult lk_settle(CUstream stream);

const char *lk_gpu_error_name(CUresult result);
