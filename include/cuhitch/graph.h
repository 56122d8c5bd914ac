/** @file
 * Graphs: a stream's work, recorded once and replayed with one call. */
#ifndef CUHITCH_GRAPH_H
#define CUHITCH_GRAPH_H

#include <cuhitch/types.h>

CUHITCH_BEGIN_DECLARATIONS

/** Records, instead of running, what is queued on the stream from now on. The default stream cannot
 * be recorded (CUHITCH_ERROR_INVALID_ARGUMENT), nor one that is capturing already
 * (CUHITCH_ERROR_INVALID_STATE). Never blocks. */
CUHITCH_API cuhitch_status cuhitch_graph_begin_capture(cuhitch_stream stream);

/** Ends the recording, even when it fails, and makes a graph of it. The graph keeps its code and
 * its buffers; the caller keeps host memory and bare addresses alive. CUHITCH_ERROR_INVALID_STATE
 * if the stream is not capturing. May block. */
CUHITCH_API cuhitch_status cuhitch_graph_end_capture(cuhitch_stream stream, cuhitch_graph* graph);

/** Queues the recorded work on a stream of the graph's context. Blocks only if the queue is
 * full. */
CUHITCH_API cuhitch_status cuhitch_graph_launch(cuhitch_graph graph, cuhitch_stream stream);

/** The executable graph as NVIDIA's driver knows it. The handle keeps owning it. Never blocks. */
CUHITCH_API cuhitch_status cuhitch_graph_get_native(cuhitch_graph graph, void** native);

/** Launches already queued still run. This may unload code: see cuhitch_module_destroy. May
 * block. */
CUHITCH_API cuhitch_status cuhitch_graph_destroy(cuhitch_graph graph);

CUHITCH_END_DECLARATIONS

#endif
