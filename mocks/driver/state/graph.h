/* Graphs and their nodes. An executable graph is a copy of one, with its nodes in running order. */
#pragma once

#include "driver/state/work.h"

typedef struct lk_graph_object lk_graph_object;

/* A resource of the program's, which graphs keep alive. */
typedef struct lk_user_object {
    lk_object object;
    CUhostFn destroy;
    void *data;
    uint64_t references, own_references; /* all, and of those the program's */
} lk_user_object;

/* With its last reference, its destructor is due at the end of the call. */
void lk_user_object_release(lk_user_object *object, uint64_t count);

typedef struct lk_node {
    lk_object object;
    lk_graph_object *graph;
    size_t index; /* in graph->nodes */
    LK_LIST(struct lk_node *) before;
    CUgraphNode original; /* that it was copied from */
    bool disabled;
    size_t sweep;        /* while sorting */
    uint64_t last_check; /* of a list that it was in */

    lk_work work;
    lk_graph_object *child;    /* of a child graph node */
    lk_buffer *memory;         /* that an allocation node holds */
    LK_LIST(void *) arguments; /* into the payload, once the program has asked for them */
} lk_node;

struct lk_graph_object {
    lk_object object; /* a child graph has no context and no number: its node owns it */
    LK_LIST(lk_node *) nodes;
    CUgraph original;
    CUgraphExec instance; /* the latest */
    size_t memory_nodes;
    LK_LIST(struct lk_user_object *) user_objects; /* once for each reference */
    bool is_chain; /* after sorting: each node follows the one before it */
    unsigned long long flags;
    lk_vclock last_launch;
};

/* Child graphs nest at most this deep. */
enum { LK_MAX_GRAPH_DEPTH = 64 };

lk_graph_object *lk_graph_create(lk_object_kind kind, lk_context *context);
lk_graph_object *lk_graph_clone(const lk_graph_object *graph, lk_object_kind kind,
                                lk_context *context);
void lk_graph_destroy(lk_graph_object *graph);

CUresult lk_graph_find(const void *handle, lk_object_kind kind, lk_graph_object **out);
CUresult lk_node_find(CUgraphNode handle, lk_node **out);

/* Refuses a list with a repeat, or with a node that is not in `graph`. */
CUresult lk_graph_check_nodes(const lk_graph_object *graph, const CUgraphNode *nodes, size_t count);

/* Refuses edges that are not plain dependencies. */
CUresult lk_graph_check_edges(const CUgraphEdgeData *edges, size_t count);

/* Appends a node with a copy of `work`, after nodes that have passed that check. */
lk_node *lk_graph_add(lk_graph_object *graph, const lk_work *work, const CUgraphNode *before,
                      size_t count);
void lk_graph_remove(lk_node *node);

/* The node of `copy` that was made from `original`, or NULL. */
lk_node *lk_graph_counterpart(const lk_graph_object *copy, CUgraphNode original);

/* Replaces what a node does with a copy of `work`, or of `child`. */
void lk_node_set_work(lk_node *node, const lk_work *work);
void lk_node_set_child(lk_node *node, const lk_graph_object *child);

/* Where `earlier` is among the node's dependencies; their count if it is not. */
size_t lk_node_dependency(const lk_node *node, const lk_node *earlier);

bool lk_graph_owns_memory(const lk_graph_object *graph);
unsigned lk_graph_depth(const lk_graph_object *graph);

/* Puts the nodes, and those of child graphs, after their dependencies and otherwise in order of
 * creation. False if there is a cycle. */
bool lk_graph_sort(lk_graph_object *graph);
