#ifndef CUHITCH_GRAPH_H
#define CUHITCH_GRAPH_H
#include <cuhitch/types.h>
CUHITCH_BEGIN_DECLARATIONS
CUHITCH_API cuhitch_status cuhitch_graph_begin_capture(cuhitch_stream stream);
CUHITCH_API cuhitch_status cuhitch_graph_end_capture(cuhitch_stream stream, cuhitch_graph* graph);
CUHITCH_API cuhitch_status cuhitch_graph_launch(cuhitch_graph graph, cuhitch_stream stream);
CUHITCH_API cuhitch_status cuhitch_graph_get_native(cuhitch_graph graph, void** native);
CUHITCH_API cuhitch_status cuhitch_graph_destroy(cuhitch_graph graph);
CUHITCH_END_DECLARATIONS
#endif
